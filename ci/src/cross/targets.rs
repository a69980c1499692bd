//! Other processors and systems.

use super::build::{isolated, target_variable};
use super::{header, windows};
use crate::dependant::{self, Probed};
use crate::toolchain::Rust;
use crate::{builder, suites, target_dir};
use anyhow::{Result, ensure};
use std::path::Path;
use xshell::cmd;

/// The host suite and the header on a 64-bit Arm, a big-endian and a 32-bit processor.
pub fn under_qemu() -> Result<()> {
    let rust = Rust::device()?;
    for (arch, qemu, cxx_flags) in [
        ("aarch64", "aarch64", ""),
        ("s390x", "s390x", ""),
        ("i686", "i386", "-msse2 -mfpmath=sse"),
    ] {
        let (sh, cargo) = (isolated(rust.shell()?), rust.tool("cargo"));
        let (target, gnu) = (format!("{arch}-unknown-linux-gnu"), format!("{arch}-linux-gnu"));
        sh.set_var(target_variable(&target, "LINKER"), format!("{gnu}-gcc"));
        sh.set_var(target_variable(&target, "RUNNER"), format!("qemu-{qemu} -L /usr/{gnu}"));
        sh.set_var("CXXFLAGS", cxx_flags);
        // An emulator is slow at calls, so inlining saves more time than it takes.
        sh.set_var("CARGO_PROFILE_DEV_OPT_LEVEL", "1");
        let flags = &rust.target_flags(&target)?;
        let features = "--features=half,kernel,portable-atomic,sim";
        cmd!(sh, "{cargo} test --quiet --package device-atomic {features} {flags...}")
            .args(suites::HOST_TESTS)
            // An emulator takes minutes over the first two, and does not reorder as the processor
            // would in the third. The `simulator` tests still run: they cover the parts of the
            // simulator that depend on the processor.
            .args(["--", "--skip=past_2_to_the_64", "--skip=sim::", "--skip=store_buffering"])
            .run()?;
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
