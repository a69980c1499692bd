//! The Rust toolchains that are fetched: the device's, and the oldest and newest that are tested.

use crate::cache::{cache, cached, installed, micromamba};
use crate::{capture, run_aloud, shell};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

/// The Rust release that builds device code.
pub const VERSION: &str = "1.95.0";
/// The newest release on conda-forge.
pub const NEWEST: &str = "1.96.0";
/// The device's target triple.
pub const TARGET: &str = "nvptx64-nvidia-cuda";

/// A Rust toolchain with `rust-src`. The device's also has clippy and `llvm-bitcode-linker`.
pub struct Rust {
    /// Holds `bin/cargo` and `bin/rustc`.
    pub prefix: PathBuf,
}

impl Rust {
    /// The toolchain for device code, fetched on first use.
    pub fn device() -> Result<Self> {
        Self::fetch(VERSION)
    }

    /// Whether [`device`](Self::device) has nothing left to fetch.
    pub fn has_device() -> bool {
        installed(&format!("rust-{VERSION}")).is_ok_and(|folder| folder.is_some())
    }

    /// [`NEWEST`], through micromamba.
    pub fn newest() -> Result<Self> {
        let prefix = cached(&format!("conda-rust-{NEWEST}"), |prefix| conda(prefix, NEWEST))?;
        Ok(Self { prefix })
    }

    /// Any release, through rustup or else micromamba.
    pub fn fetch(version: &str) -> Result<Self> {
        let prefix = cached(&format!("rust-{version}"), |prefix| {
            eprintln!("It takes about 0.9 GB of disk through rustup, or 1.8 GB through micromamba");
            rustup(prefix, version).or_else(|error| {
                eprintln!("{error}; trying micromamba");
                shell()?.remove_path(prefix)?;
                conda(prefix, version).with_context(|| {
                    format!(
                        "cannot fetch Rust {version}. Install rustup (https://rustup.rs) or micromamba \
                         (https://mamba.readthedocs.io), and let it reach its server"
                    )
                })
            })
        })?;
        Ok(Self { prefix })
    }

    /// Adds the standard library of `target` to the device toolchain.
    pub fn add_target(&self, target: &str) -> Result<()> {
        let (sh, prefix) = (shell()?, &self.prefix);
        let add = if self.is_from_conda() {
            cmd!(
                sh,
                "micromamba install --yes --prefix {prefix} --override-channels --channel conda-forge rust-std-{target}={VERSION}"
            )
        } else {
            cmd!(sh, "rustup target add --toolchain {VERSION} {target}")
                .env("RUSTUP_HOME", cache()?.join(format!("rust-{VERSION}")))
        };
        let library = prefix.join("lib/rustlib").join(target);
        cached(&format!("rust-std-{target}-{VERSION}"), |_| run_aloud(add).map(|()| library))
            .map(drop)
    }

    /// Cargo's flags for `target`. conda-forge has the standard library of few targets, and building
    /// one takes two minutes.
    pub fn target_flags<'a>(&self, target: &'a str) -> Result<Vec<&'a str>> {
        if self.is_from_conda() {
            return Ok(vec!["--target", target, "-Zbuild-std"]);
        }
        self.add_target(target)?;
        Ok(vec!["--target", target])
    }

    fn is_from_conda(&self) -> bool {
        self.prefix.join("conda-meta").is_dir()
    }

    /// The path of `cargo`, `rustc` or another of its programs.
    pub fn tool(&self, name: &str) -> PathBuf {
        crate::executable(&self.prefix.join("bin"), name)
    }

    /// A shell in which [`tool`](Self::tool)s use this toolchain alone, with unstable features on.
    pub fn shell(&self) -> Result<Shell> {
        let sh = shell()?;
        let path = sh.var_os("PATH").unwrap_or_default();
        let path = [self.prefix.join("bin")].into_iter().chain(std::env::split_paths(&path));
        sh.set_var("PATH", std::env::join_paths(path)?);
        for (variable, tool) in [("CARGO", "cargo"), ("RUSTC", "rustc"), ("RUSTDOC", "rustdoc")] {
            sh.set_var(variable, self.tool(tool));
        }
        // `cargo run` points this at its own rustc, whose libraries would bring their sysroot.
        sh.set_var("LD_LIBRARY_PATH", "");
        sh.set_var("RUSTC_BOOTSTRAP", "1");
        Ok(sh)
    }
}

fn rustup(home: &Path, version: &str) -> Result<PathBuf> {
    let sh = shell()?;
    // A home of its own keeps rustup from changing the user's toolchains.
    sh.set_var("RUSTUP_HOME", home);
    let components = match version {
        VERSION => "rust-src,llvm-tools,llvm-bitcode-linker,clippy",
        _ => "rust-src",
    };
    run_aloud(cmd!(
        sh,
        "rustup toolchain install {version} --no-self-update --profile minimal --component {components}"
    ))?;
    Ok(capture(cmd!(sh, "rustup run {version} rustc --print sysroot"))?.trim().into())
}

fn conda(prefix: &Path, version: &str) -> Result<PathBuf> {
    micromamba(prefix, &[&format!("rust={version}"), &format!("rust-src={version}")])
}

/// `core` for NVIDIA GPUs, as a folder for `--sysroot`. With [`VERSION`], one serves them all.
pub fn device_sysroot() -> Result<PathBuf> {
    crate::builder::sysroot("sm_75")
}
