//! Links every example's kernels for AMD GPUs, from unchanged source.

use super::scratch::Scratch;
use anyhow::Result;
use xtask::{amd, capture, root, standalone};

const DEPENDENCIES: &str = "bytemuck = { version = '1', features = ['derive'] }\n\
    half = { version = '2', default-features = false, features = ['bytemuck'] }\n";

/// The examples as the modules of one crate, and how the mangled name of each entry ends.
fn examples(scratch: &Scratch) -> Result<(String, Vec<String>)> {
    let (mut code, mut kernels) = (String::new(), Vec::new());
    for file in scratch.sh.read_dir(root().join("examples/src"))? {
        let module = file.file_stem().unwrap_or_default().display().to_string();
        if file.is_dir() || module == "lib" {
            continue;
        }
        let text = scratch.sh.read_file(&file)?;
        let functions =
            text.split("\n#[kernel").skip(1).filter_map(|rest| rest.split("fn ").nth(1));
        let names = functions.filter_map(|function| function.split('(').next());
        kernels.extend(names.map(|name| format!("{}{name}5entry", name.len())));
        code += &format!("#[path = {file:?}] pub mod {module};\n");
    }
    assert!(kernels.len() >= 8, "{kernels:?}");
    Ok((code, kernels))
}

fn assert_linked(scratch: &Scratch, file: &str, gpu: &str, kernels: &[String]) -> Result<()> {
    let flags = ["--notes", "--dyn-symbols"];
    let notes = capture(scratch.llvm("llvm-readobj")?.args(flags).arg(file))?;
    assert!(notes.contains(&format!("amdgcn-amd-amdhsa--{gpu}")), "{notes}");
    assert!(!notes.contains("device_atomic."), "a function of the bitcode is left: {notes}");
    for kernel in kernels {
        assert!(notes.contains(&format!("{kernel}.kd")), "{gpu} lacks {kernel}: {notes}");
    }
    let code = scratch.disassemble(file.into())?;
    assert!(["s_barrier", "ds_add_", "global_atomic_"].iter().all(|word| code.contains(word)));
    Ok(())
}

#[test]
fn they_link_for_waves_of_64() -> Result<()> {
    let scratch = Scratch::new("wave64", &["half", "kernel"], DEPENDENCIES)?;
    let (code, kernels) = examples(&scratch)?;
    let file = scratch.link(&code, &amd::LINK_FLAGS, &[])?;
    assert_linked(&scratch, &file.to_string_lossy(), amd::GPU, &kernels)
}

#[test]
fn they_link_for_waves_of_32_through_the_build_crate() -> Result<()> {
    let tables = format!(
        "{DEPENDENCIES}[build-dependencies]\ndevice-atomic-build.path = {:?}",
        root().join("device-atomic-build")
    );
    let scratch = Scratch::new("wave32", &["half", "kernel"], &tables)?;
    let ((code, kernels), sh) = (examples(&scratch)?, &scratch.sh);
    sh.write_file("src/lib.rs", format!("#![no_std]\n{code}"))?;
    sh.write_file(
        "build.rs",
        r#"fn main() { device_atomic_build::Kernels::new().architectures(["gfx1100"]).build() }"#,
    )?;
    sh.write_file(
        "src/main.rs",
        r#"include!(env!("KERNEL_LOOKUP"));
        fn main() {
            assert!(code_object_for("gfx942").unwrap_err().contains("gfx1100") && ptx_for(90).is_err());
            std::fs::write("kernels.elf", code_object_for("gfx1100:xnack-").unwrap()).unwrap();
        }"#,
    )?;
    sh.remove_path("kernels.elf")?;
    capture(standalone::cargo(sh)?.args(["run", "--release"]))?;
    assert_linked(&scratch, "kernels.elf", "gfx1100", &kernels)
}
