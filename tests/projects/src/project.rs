//! A user's project, in a path with a space and an accent.

use anyhow::{Result, ensure};
use std::fs::File;
use std::path::{Path, PathBuf};
use xshell::{Cmd, Shell};
use xtask::cache::{cache, lock};
use xtask::toolchain::Rust;
use xtask::{capture, root, standalone};

pub const PRINT_PTX: &str = r#"fn main() { print!("{}", include_str!(env!("KERNEL_PTX"))) }"#;

/// A library whose kernel `NAME` stores the `u32` that `value` computes.
pub fn library(name: &str, value: &str) -> String {
    format!(
        r#"#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]
#[cfg(target_arch = "nvptx64")]
#[unsafe(no_mangle)]
extern "ptx-kernel" fn {name}(out: &mut u32) {{ *out = {value}; }}
"#
    )
}

/// Whether a kernel stores this constant.
pub fn stores(ptx: &str, value: u32) -> bool {
    ptx.contains(&format!(", {value};"))
}

pub struct Project {
    pub sh: Shell,
    _lock: File,
}

impl Project {
    /// An empty folder.
    pub fn empty(name: &str) -> Result<Self> {
        let folder = cache()?.join("projects/a b é").join(name);
        let (_lock, sh) = (lock(&folder)?, Rust::device()?.shell()?);
        sh.remove_path(&folder)?;
        sh.change_dir(sh.create_dir(folder)?);
        Ok(Self { sh, _lock })
    }

    /// A package with the one-line script, whose kernel stores `value`, and whose program prints
    /// the PTX. `more` ends its manifest.
    pub fn new(name: &str, value: &str, more: &str) -> Result<Self> {
        let project = Self::empty(name)?;
        project.package(".", name, value, &format!("{more}\n[workspace]"))?;
        project.write("src/main.rs", PRINT_PTX)?;
        project.sh.copy_file(root().join("Cargo.lock"), ".")?;
        Ok(project)
    }

    /// Adds a library with the one-line script, and a kernel that is named as the package.
    pub fn package(&self, folder: &str, name: &str, value: &str, more: &str) -> Result<()> {
        let build = root().join("device-atomic-build");
        let more = format!("build-dependencies.device-atomic-build.path = {build:?}\n{more}");
        self.plain_package(folder, name, &library(&name.replace('-', "_"), value), &more)?;
        self.script(folder, "")
    }

    /// Adds a library with no build script.
    pub fn plain_package(&self, folder: &str, name: &str, code: &str, more: &str) -> Result<()> {
        let package =
            format!("package = {{ name = '{name}', version = '1.0.0', edition = '2024' }}");
        self.write(&format!("{folder}/Cargo.toml"), &format!("{package}\n{more}\n"))?;
        self.write(&format!("{folder}/src/lib.rs"), code)
    }

    /// Writes a build script with these calls on `Kernels`.
    pub fn script(&self, folder: &str, options: &str) -> Result<()> {
        let code = format!("fn main() {{ device_atomic_build::Kernels::new(){options}.build() }}");
        self.write(&format!("{folder}/build.rs"), &code)
    }

    pub fn write(&self, file: &str, text: &str) -> Result<()> {
        Ok(self.sh.write_file(file, text)?)
    }

    pub fn replace(&self, file: &str, old: &str, new: &str) -> Result<()> {
        let text = self.sh.read_file(file)?;
        ensure!(text.contains(old), "{file} lacks `{old}`");
        self.write(file, &text.replace(old, new))
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.sh.current_dir().join(file)
    }

    /// Cargo with these space-separated arguments. One profile serves all, to share dependencies.
    pub fn cargo(&self, arguments: &str) -> Result<Cmd<'_>> {
        Ok(standalone::cargo(&self.sh)?.args(arguments.split(' ')))
    }

    /// What the program prints.
    pub fn run(&self) -> Result<String> {
        capture(self.cargo("run")?)
    }

    /// Commits a folder as it stands to a new repository, and returns its URL.
    pub fn publish(&self, folder: &Path) -> Result<String> {
        let repository = self.path("published.git");
        let git = |arguments: &str| {
            let git = self.sh.cmd("git").args(arguments.split(' '));
            git.env("GIT_DIR", &repository).env("GIT_WORK_TREE", folder)
        };
        capture(git("init --bare").env_remove("GIT_WORK_TREE"))?;
        capture(git("add --all"))?;
        let settings = "-c user.name=test -c user.email= -c commit.gpgsign=false";
        capture(git(&format!("{settings} commit --no-verify --message Snapshot")))?;
        Ok(format!("file://{}", repository.display()))
    }
}

/// Cargo's messages, from a command that must succeed.
pub fn log(cargo: Cmd) -> Result<String> {
    ended(cargo, true)
}

/// Cargo's messages, from a command that must fail.
pub fn failure(cargo: Cmd) -> Result<String> {
    ended(cargo, false)
}

fn ended(cargo: Cmd, well: bool) -> Result<String> {
    let output = cargo.env("CARGO_TERM_COLOR", "never").ignore_status().output()?;
    let log = String::from_utf8(output.stderr)?;
    ensure!(output.status.success() == well, "Cargo ended with {}:\n{log}", output.status);
    Ok(log)
}

/// Fails unless a build has nothing to do.
pub fn ensure_fresh(cargo: Cmd) -> Result<()> {
    let log = log(cargo.arg("--verbose"))?;
    ensure!(log.contains("Fresh") && !log.contains("Compiling"), log);
    Ok(())
}
