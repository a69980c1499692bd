//! Building for AMD GPUs, and reading their assembly. Nothing built here is ever run.

use crate::cache::installed;
use crate::toolchain::Rust;
use crate::{builder, target_dir};
use anyhow::Result;
use xshell::{Cmd, Shell, cmd};

/// The target triple.
pub const TARGET: &str = "amdgcn-amd-amdhsa";
/// The GPUs whose instructions are checked.
pub const GPUS: [&str; 5] = ["gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"];
/// The one that [`cargo`] builds for, as each takes a `core` of its own.
pub const GPU: &str = "gfx942";
/// What the platform needs of the linker.
pub const LINK_FLAGS: [&str; 2] = ["-Clinker-plugin-lto", "-Clink-arg=--undefined-version"];

/// Whether [`cargo`] has its `core` already.
pub fn has_core() -> Result<bool> {
    Ok(installed(&builder::sysroot_name(GPU))?.is_some())
}

/// `cargo SUBCOMMAND` for a library, on [`GPU`], with more rustflags. This is how the manual
/// says to build by hand, and it lets a test leave out a flag that the builder would give. `sh` is [`Rust::shell`].
pub fn cargo<'a>(sh: &'a Shell, subcommand: &str, flags: &[&str]) -> Result<Cmd<'a>> {
    let (cargo, cpu) = (Rust::device()?.tool("cargo"), format!("-Ctarget-cpu={GPU}"));
    let core = format!("--sysroot={}", builder::sysroot(GPU)?.display());
    Ok(cmd!(sh, "{cargo} {subcommand} --release --lib --target {TARGET}")
        .env("CARGO_TARGET_DIR", target_dir().join("device"))
        .env("CARGO_ENCODED_RUSTFLAGS", [&[&*core, &cpu], flags].concat().join("\x1f"))
        .env("CARGO_PROFILE_RELEASE_LTO", "fat"))
}

/// The labels that start with `prefix`, and all accesses, cache controls and waits, without their
/// registers.
pub fn memory_instructions(assembly: &str, prefix: &str) -> Vec<String> {
    let heads = [prefix, "global_", "flat_", "ds_", "scratch_", "buffer_", "s_waitcnt", "s_wait_"];
    let is_register = |word: &str| {
        word.strip_prefix(['v', 's'])
            .is_some_and(|rest| rest.starts_with(|c: char| c == '[' || c.is_ascii_digit()))
    };
    let words = |line: &str| {
        let words = line.split([' ', ',']).filter(|word| !word.is_empty() && !is_register(word));
        words.collect::<Vec<_>>().join(" ")
    };
    let lines = assembly.lines().map(str::trim);
    lines.filter(|line| heads.iter().any(|head| line.starts_with(head))).map(words).collect()
}
