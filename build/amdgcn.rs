//! Assembles the LLVM bitcode that gives an AMD GPU its scopes, and checks that this build can link
//! it.

#[path = "amdgcn/ir.rs"]
mod ir;

use crate::report::Facts;
use crate::rustc::{Rustc, cargo_cfg};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

const LIBRARY: &str = "device_atomic_amdgcn";

/// The reason for falling back to core's atomics, which are correct but only have System scope.
macro_rules! fallback {
    ($fix:literal) => {
        concat!("every scope is System on this AMD GPU, and there are no blocks; ", $fix)
    };
}

/// Links the platform's bitcode into the crate, or returns the reason why that is not possible.
pub fn probe(rustc: &Rustc, out_dir: &Path, facts: &mut Facts) -> Result<(), &'static str> {
    println!("cargo::rerun-if-changed=src/platform/amdgcn/block.ll");
    if env::var("OPT_LEVEL").is_ok_and(|level| level == "0") {
        return Err(fallback!("build with optimization, which the bitcode needs to be inlined"));
    }
    // From gfx10 on, a shuffle cannot reach across the two halves of a 64-lane wave.
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    if flags.contains("+wavefrontsize64") && !flags.contains("target-cpu=gfx9") {
        return Err(fallback!("remove `+wavefrontsize64`"));
    }

    let assembled = assemble(rustc, out_dir).is_some();
    facts.record("llvm-as and llvm-ar make bitcode", Some(assembled));
    if !assembled {
        return Err(fallback!("run `rustup component add llvm-tools`, then `cargo clean`"));
    }
    let links = |rustc: &Rustc| rustc.links("amdgcn", out_dir, LIBRARY);
    let linked = links(rustc) || links(&rustc.without_core());
    facts.record("a kernel links with that bitcode", Some(linked));
    if !linked {
        return Err(fallback!(
            "use a nightly, and add `-Clinker-plugin-lto -Clink-arg=--undefined-version` to the rustflags"
        ));
    }
    if flags.contains("target-cpu=gfx9") {
        println!("cargo::rustc-cfg=device_atomic_wide_warp");
    }
    println!("cargo::rustc-link-search=native={}", out_dir.display());
    println!("cargo::rustc-link-lib=static={LIBRARY}");
    Ok(())
}

pub fn is_target() -> bool {
    cargo_cfg("target_arch") == ["amdgpu"]
}

/// Writes the archive of bitcode. It uses the toolchain's own LLVM, because the linker cannot read
/// bitcode from a later version.
fn assemble(rustc: &Rustc, out_dir: &Path) -> Option<()> {
    let tools = rustc.tools()?;
    let run = |tool: &str, arguments: &[&str]| {
        let output = Command::new(tools.join(tool)).args(arguments).current_dir(out_dir).output();
        output.ok()?.status.success().then_some(())
    };
    let header = format!(
        "target datalayout = {:?}\ntarget triple = {:?}\n",
        rustc.data_layout()?,
        env::var("TARGET").ok()?
    );
    let archive = format!("lib{LIBRARY}.a");
    // Each part is a separate member of the archive, so the linker reads only those that a kernel
    // uses.
    for (name, code) in [
        ("atomics", ir::atomics()),
        ("block", fs::read_to_string("src/platform/amdgcn/block.ll").ok()?),
        ("shared", ir::shared_arrays()),
    ] {
        let (source, bitcode) = (format!("{name}.ll"), format!("{name}.bc"));
        fs::write(out_dir.join(&source), format!("{header}{code}")).ok()?;
        run("llvm-as", &[&source, "-o", &bitcode])?;
        run("llvm-ar", &["rcs", &archive, &bitcode])?;
    }
    fs::write(out_dir.join("shared_arrays.rs"), ir::shared_constants()).ok()
}
