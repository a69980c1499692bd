//! Builds by Windows' own Cargo, under wine, in a path with a space and an accent.

use super::build::target_variable;
use super::windows::{TARGET, WINE, libraries, on_wine, set_up_wine};
use crate::cache::{cached, micromamba};
use crate::{capture, dependant, files_in, root, shell};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};
use xshell::{Cmd, Shell, cmd};

/// The Windows build of Rust that runs under wine, and NVIDIA's wheel with nvcc.exe.
const RUST_EXE: &str = "1.93.1";
const NVCC_EXE: &str = "13.0.88";

/// The library, with nvcc.exe on `PATH` and no cl.exe.
pub fn library() -> Result<()> {
    let sh = in_empty_folder("a b/é")?;
    sh.change_dir(dependant::copy_to(&sh.current_dir())?);
    sh.write_file(".cargo/config.toml", capture(cmd!(sh, "cargo vendor"))?)?;

    let nvcc = [nvcc_exe()?];
    capture(wine(&sh, &nvcc, "nvcc.exe --version")?)?;
    let report = capture(wine(&sh, &nvcc, "cargo.exe run --features cxx")?)?;
    print!("{report}");
    for expected in [
        "backend: intrinsic (the target is a host)",
        "C++: __atomic_* builtins: could not ask",
        "nvcc, host pass: __atomic_* builtins: could not ask",
    ] {
        ensure!(
            report.lines().any(|line| line == expected),
            "the build should report `{expected}`"
        );
    }
    Ok(())
}

/// The README's commands with nothing but Rust, and then a library's kernels.
pub fn demo_and_kernels() -> Result<()> {
    let sh = in_empty_folder("user é")?;
    copy_files(root(), &sh.current_dir().join("checkout"))?;
    let vendor = cmd!(sh, "cargo vendor --manifest-path checkout/Cargo.toml");
    sh.write_file(".cargo/config.toml", capture(vendor)?)?;
    sh.change_dir("checkout");
    let says = |command: &str, words: &str| {
        let output = wine(&sh, &[], command)?.ignore_status().output()?;
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        ensure!(output.status.success() && text.contains(words), "`{command}` printed:\n{text}");
        Ok(text)
    };
    says("cargo.exe xtask demo", "equals the serial one")?;
    says("cargo.exe xtask test tsan emitted", "0 passed, 2 skipped")?;

    let source = cached(&format!("rust-src-{RUST_EXE}"), |prefix| {
        micromamba(prefix, &["--no-deps", &format!("rust-src={RUST_EXE}")])
    })?;
    copy_files(&source.join("lib/rustlib/src"), &rust_exe()?.join("lib/rustlib/src"))?;
    let build = "cargo.exe build --package examples --lib --no-default-features";
    // No later Rust for Windows is on conda-forge, and this one needs a feature gate for `#[kernel]`.
    let refused = wine(&sh, &[], build)?.ignore_status().read_stderr()?;
    ensure!(refused.contains("needs 1.94 or later"), refused);
    let gate =
        "#![no_std]\n#![cfg_attr(target_arch = \"nvptx64\", feature(asm_experimental_arch))]";
    let library = sh.read_file("examples/src/lib.rs")?;
    sh.write_file("examples/src/lib.rs", library.replace("#![no_std]", gate))?;
    says(&format!("{build} -vv"), "sm_75.ptx")?;
    let again = says(build, "Finished")?;
    ensure!(!again.contains("Compiling"), "the second build was not idle:\n{again}");
    Ok(())
}

/// A shell in a folder of wine's `C:`. rustc.exe can crash on what an earlier run left there.
fn in_empty_folder(name: &str) -> Result<Shell> {
    let sh = shell()?;
    let folder = set_up_wine(&sh)?.join(name);
    sh.remove_path(&folder)?;
    sh.change_dir(sh.create_dir(folder)?);
    Ok(sh)
}

fn copy_files(from: &Path, to: &Path) -> Result<()> {
    let sh = shell()?;
    let copy = |file: &PathBuf| sh.write_file(to.join(file), sh.read_binary_file(from.join(file))?);
    Ok(files_in(from)?.iter().try_for_each(copy)?)
}

/// A command of space-separated words, with Rust and `more` on `PATH`, and none of our settings.
fn wine<'a>(sh: &'a Shell, more: &[PathBuf], command: &str) -> Result<Cmd<'a>> {
    let folders = [rust_exe()?.join("bin"), libraries()?];
    let path: Vec<_> = folders.iter().chain(more).map(|folder| on_wine(folder)).collect();
    let foreign = std::env::vars().map(|(name, _)| name).filter(|name| {
        ["CARGO", "CI", "RUST", "CXX", "NVCC", "CUDA", "DEVICE_ATOMIC"]
            .iter()
            .any(|start| name.starts_with(start))
    });
    Ok(foreign
        .fold(cmd!(sh, "timeout {WINE...}"), Cmd::env_remove)
        .args(command.split(' '))
        .env("WINEPATH", path.join(";"))
        .env("LIB", on_wine(&libraries()?))
        .env(target_variable(TARGET, "LINKER"), "rust-lld")
        .env("CARGO_NET_OFFLINE", "true")
        // wine reads file names as the locale says.
        .env("LC_ALL", "C.UTF-8"))
}

/// The folder of `bin/cargo.exe`.
fn rust_exe() -> Result<PathBuf> {
    let prefix = cached(&format!("rust-exe-{RUST_EXE}"), |prefix| {
        micromamba(prefix, &["--platform", "win-64", &format!("rust={RUST_EXE}")])
    })?;
    Ok(prefix.join("Library"))
}

/// The folder of nvcc.exe.
fn nvcc_exe() -> Result<PathBuf> {
    cached(&format!("nvcc-exe-{NVCC_EXE}"), |folder| {
        let sh = shell()?;
        let flags = ["--no-deps", "--only-binary=:all:", "--platform=win_amd64"];
        capture(cmd!(
            sh,
            "pip3 install {flags...} --target {folder} nvidia-cuda-nvcc=={NVCC_EXE}"
        ))?;
        Ok(folder.join("nvidia/cu13/bin"))
    })
}
