//! The projects that the manual spells out. They are built outside the workspace, as a user's is.

use crate::cache::cache;
use crate::program::Profile;
use crate::ptx::Build;
use crate::toolchain::Rust;
use crate::{executable, root, shell, target_dir};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use xshell::{Cmd, Shell, cmd};

/// The project that `docs/guide.md` spells out.
pub const GUIDE: &str = "primes";

/// The project that README.md opens with.
pub const README: &str = "adder";

/// Each project is the code blocks of one page.
pub const PROJECTS: [&str; 2] = [README, GUIDE];

const BUILD_DEPENDENCY_CHECKS: [&str; 4] = [
    "CARGO_PROFILE_DEV_BUILD_OVERRIDE_DEBUG_ASSERTIONS",
    "CARGO_PROFILE_DEV_BUILD_OVERRIDE_OVERFLOW_CHECKS",
    "CARGO_PROFILE_RELEASE_BUILD_OVERRIDE_DEBUG_ASSERTIONS",
    "CARGO_PROFILE_RELEASE_BUILD_OVERRIDE_OVERFLOW_CHECKS",
];

/// All projects share this target folder, and so their dependencies.
pub fn shared_target_dir() -> PathBuf {
    target_dir().join("standalone/target")
}

/// A user's Cargo, which is stable Rust with the components for kernels.
pub fn cargo(sh: &Shell) -> Result<Cmd<'_>> {
    cargo_of(&Rust::device()?, sh)
}

/// [`cargo`] from another release. `sh` is its [`Rust::shell`].
pub fn cargo_of<'a>(rust: &Rust, sh: &'a Shell) -> Result<Cmd<'a>> {
    let cargo = sh.cmd(rust.tool("cargo")).quiet();
    let settings = std::env::vars_os().map(|(name, _)| name);
    let settings = settings.filter(|name| name.to_string_lossy().starts_with("DEVICE_ATOMIC_"));
    Ok(settings
        .fold(cargo.env_remove("RUSTC_BOOTSTRAP"), Cmd::env_remove)
        // As in the workspace's manifest.
        .arg("--config=profile.release.package.cudarc.opt-level=0")
        .env("DEVICE_ATOMIC_CACHE", cache()?)
        .env("CARGO_INCREMENTAL", "0")
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        // Otherwise each project with other checks would compile the build dependencies again.
        .envs(BUILD_DEPENDENCY_CHECKS.map(|name| (name, "true")))
        .env("CARGO_TARGET_DIR", shared_target_dir())
        .env("CARGO_PROFILE_RELEASE_STRIP", "symbols"))
}

/// Builds a fresh copy of a project into `folder`, and returns the binary. The PTX is inside that.
pub fn install(name: &str, folder: &Path, profile: Profile) -> Result<PathBuf> {
    eprintln!("Building {name} and its kernels");
    let sh = copy(name, &target_dir().join("standalone").join(name))?;
    cargo(&sh)?
        .args(["build", "--quiet", "--profile", profile.name])
        // Lints the project's own packages as it builds them.
        .env("RUSTC_WORKSPACE_WRAPPER", Rust::device()?.tool("clippy-driver"))
        .env("CLIPPY_ARGS", "-Dwarnings")
        .run()?;
    let binary = executable(&sh.create_dir(folder)?, name);
    sh.copy_file(executable(&shared_target_dir().join(profile.subfolder), name), &binary)?;
    Ok(binary)
}

/// Writes a project into `folder`, with the repository's locked versions, and returns the device
/// toolchain's shell there.
pub fn copy(name: &str, folder: &Path) -> Result<Shell> {
    let sh = Rust::device()?.shell()?;
    sh.remove_path(folder)?;
    sh.change_dir(sh.create_dir(folder)?);
    let repository = format!("{:?}", root());
    let repository = repository.trim_end_matches('"');
    for (file, mut text) in files(name)? {
        if file.ends_with("Cargo.toml") {
            text = text.replace("\"../device-atomic", repository);
        }
        if file == Path::new("Cargo.toml") && !text.contains("[workspace]") {
            text += "[workspace]\n";
        }
        sh.write_file(file, text)?;
    }
    sh.copy_file(root().join("Cargo.lock"), ".")?;
    Ok(sh)
}

/// Each file of a project, and its text.
fn files(name: &str) -> Result<Vec<(PathBuf, String)>> {
    let page = if name == README { "README.md" } else { "docs/guide.md" };
    let missing = || format!("in {page}, a code block must follow \"Write `FILE`:\"");
    let text = shell()?.read_file(page)?;
    text.split("\nWrite `").skip(1).map(|rest| code_block(rest).with_context(missing)).collect()
}

/// Reads ``FILE`:`` and the code block after it.
fn code_block(text: &str) -> Option<(PathBuf, String)> {
    let (file, rest) = text.split_once("`:")?;
    let (_language, code) = rest.split("```").nth(1)?.split_once('\n')?;
    Some((file.into(), code.into()))
}

/// Checks the layout of each project's code.
pub fn format() -> Result<()> {
    let sh = shell()?;
    for name in PROJECTS {
        for (file, text) in files(name)? {
            if file.extension().is_some_and(|extension| extension == "rs") {
                let formatted = cmd!(sh, "rustfmt --edition 2024").stdin(&text).read()?;
                let file = file.display();
                anyhow::ensure!(
                    formatted == text.trim_end(),
                    "{file} of {name} should be:\n{formatted}"
                );
            }
        }
    }
    Ok(())
}

/// Runs clippy on each project for the device.
pub fn lint_kernels() -> Result<()> {
    for name in PROJECTS {
        let sh = copy(name, &target_dir().join("standalone/lint").join(name))?;
        // Without the build scripts, Cargo does not compile their dependencies once more.
        for (file, _) in files(name)?.iter().filter(|(file, _)| file.ends_with("build.rs")) {
            sh.remove_path(file)?;
        }
        Build::sm(75).cargo(&sh, "clippy", name)?.args(["--quiet", "--", "-Dwarnings"]).run()?;
    }
    Ok(())
}
