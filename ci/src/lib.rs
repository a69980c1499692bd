//! What `cargo xtask` does. It is a library so that test packages can build device code too.

pub mod amd;
pub mod builder;
pub mod bundle;
pub mod cache;
pub mod checker;
pub mod cross;
pub mod cuda;
pub mod demo;
pub mod dependant;
pub mod doctor;
pub mod lint;
pub mod manual;
pub mod need;
pub mod nvrtc;
pub mod peer;
pub mod program;
pub mod ptx;
pub mod runner;
pub mod standalone;
pub mod steps;
pub mod suites;
pub mod toolchain;

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use xshell::{Cmd, Shell};

/// The repository's top folder.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("`ci` is inside the repository")
}

/// Where builds go.
pub fn target_dir() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// A shell in the repository's top folder.
pub fn shell() -> Result<Shell> {
    let sh = Shell::new()?;
    sh.change_dir(root());
    Ok(sh)
}

/// Runs a command in silence and returns its output. A failure carries all that it printed.
pub fn capture(command: Cmd) -> Result<String> {
    let command = command.ignore_status();
    let output = command.output()?;
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    ensure!(output.status.success(), "`{command}` failed:\n{stdout}{stderr}");
    Ok(stdout.into_owned())
}

/// Runs a slow command that shows its own progress, on stderr, which no caller parses.
pub fn run_aloud(command: Cmd) -> Result<()> {
    let name = command.to_string();
    let status = std::process::Command::from(command).stdout(std::io::stderr()).status();
    let status = status.with_context(|| format!("cannot start `{name}`"))?;
    ensure!(status.success(), "`{name}` failed");
    Ok(())
}

/// The files in and below `top`, relative to it, without Cargo's and git's own folders.
pub fn files_in(top: &Path) -> Result<Vec<PathBuf>> {
    let (sh, mut files, mut pending) = (Shell::new()?, Vec::new(), vec![top.to_owned()]);
    while let Some(path) = pending.pop() {
        if path.is_file() {
            files.push(path.strip_prefix(top)?.to_owned());
        } else if path == top || !(path.ends_with("target") || path.ends_with(".git")) {
            pending.extend(sh.read_dir(path)?);
        }
    }
    Ok(files)
}

/// The path of the program `name` in `folder`, with `.exe` on Windows.
pub fn executable(folder: &Path, name: &str) -> PathBuf {
    folder.join(name).with_added_extension(std::env::consts::EXE_EXTENSION)
}
