//! What `cargo xtask demo` fetches on a machine that has a GPU. The driver is a mock.

use crate::project::Project;
use anyhow::{Context, Result, ensure};
use std::os::unix::fs::symlink;
use xshell::cmd;
use xtask::toolchain::{VERSION, device_sysroot};
use xtask::{cache::cache, capture, shell, target_dir};

#[test]
fn with_a_gpu_the_demo_fetches_only_rust_and_says_how_much() -> Result<()> {
    let (project, sh) = (Project::empty("demo")?, shell()?);
    let (driver, own_cache) = (project.path("libcuda.so"), project.path("cache"));
    let source = "tests/projects/mock/driver.rs";
    capture(cmd!(sh, "rustc --edition=2024 --crate-type=cdylib {source} -o {driver}"))?;
    sh.copy_file(&driver, project.path("libcuda.so.1"))?;
    capture(cmd!(sh, "cargo build --package xtask"))?;
    let demo = |path| {
        let demo = sh.cmd(target_dir().join("debug/xtask")).arg("demo").ignore_status();
        let demo = demo.env("LD_LIBRARY_PATH", project.path(".")).env("PATH", path);
        let output = demo.env("DEVICE_ATOMIC_CACHE", &own_cache).output()?;
        anyhow::Ok(String::from_utf8([output.stdout, output.stderr].concat())?)
    };

    // With no rustup on `PATH`, it stops at the download.
    let printed = demo("".into())?;
    ensure!(printed.contains("GB of disk") && printed.contains("Install rustup"), printed);

    // The cache has Rust for kernels, and nothing else that is fetched. Its `core` saves time.
    let core = device_sysroot()?.parent().context("a sysroot is in the cache")?.to_owned();
    symlink(&core, own_cache.join(core.strip_prefix(cache()?)?))?;
    sh.copy_file(cache()?.join(format!("rust-{VERSION}.path")), &own_cache)?;
    let printed = demo(sh.var("PATH")?)?;
    ensure!(printed.contains("its kernels for Mock"), printed);
    // The example must report the card's error, and not fall back to the CPU.
    ensure!(printed.contains("cannot open CUDA card 0"), printed);
    ensure!(!printed.contains("Setting up"), printed);
    Ok(())
}
