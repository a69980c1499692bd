//! No label or register in the library's asm collides with a user's symbol.

use super::{Target, U32, merging};
use crate::machine::{Launch, Machine, Module};
use crate::scratch;
use anyhow::{Result, ensure};

/// Declares a static for each name in the asm, with and without its prefixes, and adds to each. A
/// static's name can end up as an operand of any asm block in a kernel that uses the static.
#[test]
fn statics_named_like_asm_labels_assemble_and_work() -> Result<()> {
    let build = Target::SM_90;
    let text =
        std::fs::read_to_string(scratch::compile("merging", build, &merging::source(build))?)?;
    let mut names = Vec::from(["DONE", "MATCH", "PARTIAL"]);
    for name in scratch::names_in_asm(&text) {
        names
            .extend([name.trim_start_matches(['%', '$']), name.rsplit('_').next().unwrap_or(name)]);
    }
    names.retain(|name| name.starts_with(char::is_alphabetic));
    names.sort_unstable();
    names.dedup();
    ensure!(names.len() > 6, "the asm declares only {names:?}");

    let (mut statics, mut adds, mut loads) = <(String, String, String)>::default();
    for name in &names {
        statics += &format!(
            "#[unsafe(no_mangle)] pub static r#{name}: super::DeviceAtomic<u32> = super::DeviceAtomic::new(0);"
        );
        adds += &format!("user::r#{name}.contended().store_add(1);");
        loads += &format!("user::r#{name}.load(Relaxed),");
    }
    let parameters = format!("out: *mut [u32; {}]", names.len());
    let kernel = scratch::kernel(
        "k",
        &parameters,
        &format!("{adds} launch::barrier(); if thread() == 0 {{ *out = [{loads}] }}"),
    );
    let file = scratch::compile("names", build, &format!("mod user {{ {statics} }} {kernel}"))?;
    scratch::machine_code(&file, build.sm)?;

    let module = Module::read(&file)?;
    let mut machine = Machine::new(&module, Launch::new(1, 40));
    let out = machine.output(U32, names.len());
    machine.run("k", &[out.address])?;
    ensure!(machine.values(out) == vec![40; names.len()], "{names:?} did not all count to 40");
    Ok(())
}
