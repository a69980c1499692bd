//! `#[kernel]` gives each kernel of the GPU suite an entry point for an AMD GPU.

use super::scratch::Scratch;
use anyhow::Result;
use xtask::{amd, capture, root};

#[test]
fn each_entry_is_exported_and_takes_its_parameters() -> Result<()> {
    let scratch = Scratch::new(
        "entries",
        &["half", "kernel"],
        "bytemuck = '1'\nhalf = { version = '2', default-features = false, features = ['bytemuck'] }\n",
    )?;
    let suite = root().join("tests/gpu/kernels/launch/mod.rs");
    let file =
        scratch.link(&format!("#[path = {suite:?}] pub mod suite;"), &amd::LINK_FLAGS, &[])?;
    let notes =
        capture(scratch.llvm("llvm-readobj")?.args(["--notes", "--dyn-symbols"]).arg(file))?;
    // The numbers of pointers and of values that the one kernel with this part of a name takes.
    let parameters = |part: &str| {
        let symbols = notes.lines().filter_map(|line| line.trim().strip_prefix(".symbol:"));
        let [symbol] = symbols.filter(|symbol| symbol.contains(part)).collect::<Vec<_>>()[..]
        else {
            panic!("there is not one kernel `{part}`: {notes}");
        };
        assert!(notes.contains(&format!("Name: {}", symbol.trim())), "{symbol} is not exported");
        let kernel = notes.split(".args:").find(|kernel| kernel.contains(symbol)).unwrap();
        ["global_buffer", "by_value"].map(|kind| kernel.matches(kind).count())
    };
    assert_eq!(parameters("9add_twice"), [2, 2]);
    // rustc passes the array and the two structs by address.
    assert_eq!(parameters("6values"), [4, 9]);
    assert_eq!([parameters("5first"), parameters("6second")], [[1, 1]; 2]);
    assert_eq!(parameters(" exported_fill.kd"), [1, 2]);
    Ok(())
}
