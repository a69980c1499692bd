//! Other processors and systems.

use super::build::{UNOPTIMIZED_SIMULATOR, isolated, target_variable};
use super::{header, windows};
use crate::dependant::{self, Probed};
use crate::toolchain::Rust;
use crate::{builder, target_dir};
use anyhow::{Result, ensure};
use std::path::Path;
use xshell::cmd;

/// An emulator does not reorder accesses as the processor would, so the first two could not fail.
/// The third takes the longest, and the other races test the same loops.
const TOO_SLOW_OR_BLIND: [&str; 3] =
    ["store_buffering", "acquiring_a_released_flag", "float_sums_lose_no_update"];

/// The building blocks that work on bytes or words, or that switch stacks. The others are portable
/// code over cells.
const DEPEND_ON_THE_PROCESSOR: [&str; 4] =
    ["fill::", "simulator::", "sum::fixed::", "sum::exact::"];

/// The host suite and the header on a 64-bit Arm, a big-endian and a 32-bit processor.
pub fn under_qemu() -> Result<()> {
    let rust = Rust::device()?;
    for (arch, qemu, cxx_flags, opt_level) in [
        ("aarch64", "aarch64", "", "0"),
        ("s390x", "s390x", "", "0"),
        // An i686 function returns a float through x87, which quiets a signalling NaN unless the
        // call is inlined.
        ("i686", "i386", "-msse2 -mfpmath=sse", "1"),
    ] {
        let (sh, cargo) = (isolated(rust.shell()?), rust.tool("cargo"));
        let (target, gnu) = (format!("{arch}-unknown-linux-gnu"), format!("{arch}-linux-gnu"));
        sh.set_var(target_variable(&target, "LINKER"), format!("{gnu}-gcc"));
        sh.set_var(target_variable(&target, "RUNNER"), format!("qemu-{qemu} -L /usr/{gnu}"));
        sh.set_var("CXXFLAGS", cxx_flags);
        sh.set_var(header::OPT_LEVEL, opt_level);
        let flags = &rust.target_flags(&target)?;
        let test = |suite| {
            let features = "--features=bytemuck,half,portable-atomic,sim";
            cmd!(
                sh,
                "{cargo} test --quiet --package device-atomic {features} {UNOPTIMIZED_SIMULATOR} {flags...} --test {suite} --"
            )
        };
        test("host").args(TOO_SLOW_OR_BLIND.map(|name| format!("--skip={name}"))).run()?;
        let blocks = test("building_blocks").args(DEPEND_ON_THE_PROCESSOR);
        // The carries take millions of adds. They test a workaround for s390x alone.
        blocks.args((arch != "s390x").then_some("--skip=::carries")).run()?;
        header::test(&sh, "clang++-19", "builtin", flags)?;
    }
    Ok(())
}

/// What a processor has works, and what it lacks is an error in our words. The answers are the same
/// under `-Zbuild-std`, where they come from Cargo's cfgs, as from probes against a prebuilt `core`.
pub fn small_processors() -> Result<()> {
    let rust = Rust::device()?;
    let (sh, cargo) = (isolated(rust.shell()?), rust.tool("cargo"));
    sh.change_dir(dependant::copy_to(&target_dir().join("small"))?);
    for (target, has, lacks, complaint) in [
        ("thumbv7m-none-eabi", "add", "wide", "no atomics of this width"),
        ("thumbv6m-none-eabi", "", "add", "no compare-exchange"),
    ] {
        eprintln!("{target}: `{lacks}` must not build");
        let build = |feature| {
            cmd!(
                sh,
                "{cargo} build --package dependant --lib --features={feature} --target={target}"
            )
        };
        let built = Path::new(&sh.var("CARGO_TARGET_DIR")?).join(target);
        sh.remove_path(&built)?;
        let from_source = Probed::by(build(has).arg("-Zbuild-std=core"))?;

        let sysroot = built.join("sysroot");
        let libraries = sh.create_dir(sysroot.join("lib/rustlib").join(target).join("lib"))?;
        for file in sh.read_dir(built.join("debug/deps"))? {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with("libcore-") || name.starts_with("libcompiler_builtins-") {
                sh.copy_file(&file, &libraries)?;
            }
        }
        let flag = format!("--sysroot={}", sysroot.display());
        let on_stable = |feature| {
            Probed::by(
                build(feature).env("CARGO_ENCODED_RUSTFLAGS", &flag).env("RUSTC_BOOTSTRAP", ""),
            )
        };
        let prebuilt = on_stable(has)?;
        ensure!(prebuilt.field("reason") == "the target is a host", "rustc was not asked");
        let (probed, looked_up) = (prebuilt.probes(), from_source.probes());
        ensure!(probed == looked_up, "the probes say {probed:#?}\nand the cfgs {looked_up:#?}");

        let error = on_stable(lacks).err().map(|error| error.to_string()).unwrap_or_default();
        let ours = |line: &str| line.contains("device-atomic: ") && line.contains(complaint);
        ensure!(error.lines().any(ours), "no error of ours says `{complaint}`:\n{error}");
    }
    Ok(())
}

/// The programs behind the README's commands, and the build crate, pass the compiler's checks for
/// macOS and Windows.
pub fn desktops() -> Result<()> {
    let rust = Rust::device()?;
    rust.add_target(windows::TARGET)?;
    let (sh, cargo) = (isolated(rust.shell()?), rust.tool("cargo"));
    sh.set_var(builder::SKIP, "1");
    let packages = ["xtask", "examples", "device-atomic-build"].map(|name| format!("-p{name}"));
    for flags in [rust.target_flags("aarch64-apple-darwin")?, vec!["--target", windows::TARGET]] {
        let packages = &packages;
        cmd!(sh, "{cargo} check --quiet {packages...} {flags...}").run()?;
    }
    Ok(())
}
