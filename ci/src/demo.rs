//! `cargo xtask demo`. With no GPU it fetches nothing, and with one, only Rust for the device.

use crate::program::Program;
use crate::{builder, executable, shell, target_dir};
use anyhow::{Context, Result, ensure};
use harness::Gpu;
use std::fs::File;
use std::path::PathBuf;
use xshell::{Shell, cmd};

/// Runs the histogram example once, on `file` or else on its own program.
pub fn run(file: Option<PathBuf>) -> Result<()> {
    // A mistyped name should not have to wait for the build.
    if let Some(file) = &file {
        File::open(file).with_context(|| format!("cannot read {}", file.display()))?;
        ensure!(!file.is_dir(), "{} is a folder; name a file", file.display());
    }
    let Program { name, package, .. } = Program::named("histogram")?;
    let mut sh = shell()?;
    if let Some(gpu) = Gpu::open()? {
        sh = builder::with_kernels(sh)?;
        eprintln!("Building {name}, and its kernels for {}", gpu.name);
    } else {
        sh.set_var(builder::SKIP, "1");
        eprintln!("Building {name} for the CPU, as there is no NVIDIA driver or card");
    }
    // The dev profile reuses most dependencies of xtask itself. The example is still optimized.
    let settings = ["opt-level=3", "debug-assertions=false", "overflow-checks=false"];
    let settings =
        settings.map(|setting| format!("--config=profile.dev.package.{package}.{setting}"));
    cmd!(sh, "cargo build --quiet --package {package} --bin {name} {settings...}").quiet().run()?;
    let binary = executable(&target_dir().join("debug"), name);
    Ok(Shell::new()?.cmd(binary).args(file).quiet().run()?)
}
