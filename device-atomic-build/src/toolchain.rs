//! The Rust that builds the kernels, and what it must have.

use crate::architecture::Architecture;
use crate::host::process::CARGO;
use crate::options::SKIP;
use crate::recheck;
use crate::script::{self, capture};
use anyhow::{Context, Result, bail, ensure};
use rustc_version::{Channel, VersionMeta};
use std::env::{self, consts::EXE_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Toolchain {
    cargo: PathBuf,
    rustc: PathBuf,
    sysroot: PathBuf,
    pub version: VersionMeta,
}

impl Toolchain {
    /// The toolchain that was chosen, or else the host's.
    pub fn find(choice: Option<&str>) -> Result<Self> {
        let [cargo, rustc] = match choice {
            None => [script::required("CARGO")?, script::required("RUSTC")?].map(PathBuf::from),
            Some(choice) => {
                let folder = folder_of(choice)?;
                ["cargo", "rustc"].map(|name| folder.join(format!("bin/{name}{EXE_SUFFIX}")))
            }
        };
        let sysroot = capture(command(&rustc).arg("--print=sysroot"))?.into();
        let version = VersionMeta::for_command(command(&rustc))?;
        // Cargo notices a new compiler only if it is the host's.
        if choice.is_some() {
            script::watch(&rustc)?;
        }
        Ok(Self { cargo, rustc, sysroot, version })
    }

    pub fn rustc(&self) -> Command {
        command(&self.rustc)
    }

    /// Cargo, with all its output in `target_dir`.
    pub fn cargo(&self, target_dir: &Path, rustflags: &[String]) -> Command {
        let mut cargo = command(&self.cargo);
        cargo.env("RUSTC", &self.rustc).env("CARGO_ENCODED_RUSTFLAGS", rustflags.join("\x1f"));
        // The host's build holds the lock of its own folders.
        cargo.env("CARGO_TARGET_DIR", target_dir).env("CARGO_BUILD_BUILD_DIR", target_dir);
        cargo.env("CARGO_INCREMENTAL", "0").env("CARGO_TERM_COLOR", "never");
        cargo
    }

    /// Keeps the `build-std` in the user's configuration from building `std` for the GPU.
    pub fn limit_build_std(&self, cargo: &mut Command) {
        if matches!(self.version.channel, Channel::Nightly | Channel::Dev) {
            // A nightly Cargo has no way to turn it off.
            cargo.args(["-Zbuild-std=core", "-Zbuild-std-features=compiler-builtins-mem"]);
        } else {
            // A stable Cargo ignores it, as long as only rustc is allowed unstable features.
            cargo.env_remove("RUSTC_BOOTSTRAP").arg("--config=env.RUSTC_BOOTSTRAP='1'");
        }
    }

    /// The source of the standard library.
    pub fn library(&self) -> PathBuf {
        self.sysroot.join("lib/rustlib/src/rust/library")
    }

    /// Fails, before anything is built, if the toolchain cannot build for `architecture`.
    pub fn check(&self, architecture: &Architecture) -> Result<()> {
        let source = (!self.library().join("core").is_dir()).then_some("rust-src");
        let linkers = architecture.linkers().iter();
        let linkers = linkers.filter(|(_, program)| self.find_tool(program).is_none());
        let missing: Vec<_> = source.into_iter().chain(linkers.map(|linker| linker.0)).collect();
        if !missing.is_empty() {
            bail!(
                "the kernels need {}. Run `{}`, or set {SKIP}=1 to build without them",
                missing.join(", "),
                self.install_command(&missing)
            );
        }

        let rust = &self.version.semver;
        let known = self.list(architecture, "target-cpus")?;
        let Architecture { name, .. } = architecture;
        ensure!(
            known.contains(name),
            "Rust {rust} has no {name}; choose from {}",
            known.join(", ")
        );
        if let Some(feature) = architecture.feature() {
            let known = self.list(architecture, "target-features")?.contains(&feature);
            ensure!(known, "Rust {rust} has no {feature}; choose another PTX version");
        }
        Ok(())
    }

    /// One of the programs of `llvm-tools`.
    pub fn tool(&self, program: &str) -> Result<Command> {
        let path = self.find_tool(program).with_context(|| {
            format!("the kernels need {program}. Run `{}`", self.install_command(&["llvm-tools"]))
        })?;
        Ok(command(&path))
    }

    /// Looks where rustc does.
    fn find_tool(&self, program: &str) -> Option<PathBuf> {
        let tools = self.sysroot.join("lib/rustlib").join(&self.version.host).join("bin");
        let path = env::var_os("PATH").unwrap_or_default();
        let folders =
            [tools.join("self-contained"), tools].into_iter().chain(env::split_paths(&path));
        folders.map(|folder| folder.join(format!("{program}{EXE_SUFFIX}"))).find(|it| it.is_file())
    }

    fn install_command(&self, components: &[&str]) -> String {
        if self.sysroot.join("conda-meta").is_dir() {
            let (prefix, rust) = (self.sysroot.display(), &self.version.semver);
            return format!("micromamba install -p \"{prefix}\" -c conda-forge rust-src={rust}");
        }
        let name = self.sysroot.file_name().unwrap_or_default().display();
        format!("rustup component add --toolchain {name} {}", components.join(" "))
    }

    /// The names in one of rustc's indented lists.
    fn list(&self, architecture: &Architecture, what: &str) -> Result<Vec<String>> {
        let text =
            capture(self.rustc().args(["--target", architecture.target(), "--print", what]))?;
        let rows = text.lines().filter(|line| line.starts_with(' '));
        Ok(rows.filter_map(|row| row.split_whitespace().next()).map(String::from).collect())
    }
}

fn folder_of(choice: &str) -> Result<PathBuf> {
    if choice.contains(std::path::is_separator) {
        return Ok(script::package_folder()?.join(choice));
    }
    let mut rustup = command("rustup".as_ref());
    rustup.args(["run", "--", choice, "rustc", "--print=sysroot"]).env("RUSTUP_AUTO_INSTALL", "0");
    capture(&mut rustup).ok().map(PathBuf::from).with_context(|| {
        format!(
            "the kernels need the toolchain {choice:?}. Run `rustup toolchain install {choice} \
             --component rust-src,llvm-tools,llvm-bitcode-linker`"
        )
    })
}

/// A command with the variables that the user gave Cargo. Those that Cargo adds for a build script
/// describe the host, and `option_env!` in a kernel must not see them.
pub fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    let originals = CARGO.as_ref().map(|cargo| &cargo.variables).filter(|all| !all.is_empty());
    for (name, value) in env::vars_os() {
        let (Some(name), Some(_)) = (name.to_str(), value.to_str()) else { continue };
        match originals.map(|originals| originals.get(name)) {
            // The kernels' build shares the host's limit on parallel jobs.
            _ if name == "CARGO_MAKEFLAGS" => continue,
            Some(Some(original)) => command.env(name, original),
            None if !script::is_script_variable(name) => continue,
            _ => command.env_remove(name),
        };
    }
    command.env_remove("RUSTC_WORKSPACE_WRAPPER").env_remove(recheck::FROM_MACRO);
    // Cargo and rustup add the host compiler's libraries. A rustc that loads them takes their
    // sysroot.
    for name in ["LD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH"] {
        let Some(path) = env::var_os(name) else { continue };
        let others = env::split_paths(&path).filter(|folder| !folder.join("rustlib").is_dir());
        command.env(name, env::join_paths(others).unwrap_or_default());
    }
    // Kernels need unstable features. This allows them in the kernels' build alone.
    command.env("RUSTC_BOOTSTRAP", "1").env(SKIP, "1");
    command
}
