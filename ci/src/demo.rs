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
    let (sh, program) = (shell()?, Program::named("histogram")?);
    let (Program { name, package, .. }, folder) = (program, target_dir().join("debug"));

    if let Some(Gpu { sm, name: card, .. }) = Gpu::open()? {
        let build = program.builds.iter().rfind(|build| build.sm <= sm);
        let build =
            build.with_context(|| format!("the demo needs sm_70, and {card} is sm_{sm}"))?;
        eprintln!("Building the kernels for {card}");
        let ptx = build.compile(&builder::shell()?, package, None)?;
        sh.copy_file(ptx, program.empty_kernels(&folder)?)?;
    }
    // The dev profile reuses the dependencies of xtask itself. The example is still optimized.
    let settings = ["opt-level=3", "debug-assertions=false", "overflow-checks=false"];
    let settings =
        settings.map(|setting| format!("--config=profile.dev.package.{package}.{setting}"));
    eprintln!("Building {name}");
    sh.set_var(builder::SKIP, "1");
    cmd!(sh, "cargo build --quiet --package {package} --bin {name} {settings...}").quiet().run()?;
    Ok(Shell::new()?
        .cmd(executable(&folder, name))
        .args(["--scale=1", "--"])
        .args(file)
        .quiet()
        .run()?)
}
