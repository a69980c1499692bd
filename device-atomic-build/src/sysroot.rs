//! `core` for a GPU, built once and kept.
//!
//! `-Zbuild-std` would need the network for the dependencies of `std`, and would build `core` again
//! after any change of flags.

use crate::architecture::{Architecture, Vendor};
use crate::script::{self, capture, strings, text};
use crate::toolchain::Toolchain;
use anyhow::{Context, Result};
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};

/// The file in an NVIDIA sysroot that holds the code of `compiler_builtins`, such as `memcmp`.
///
/// The linker optimizes all that it is given before it drops what is unused, and for this crate
/// that takes over a second. Few kernels call it, so it is linked only into those that do.
pub const BUILTINS: &str = "builtins.rlib";

/// The folder for `--sysroot`, in `cache`. Cargo reads its configuration from `project`.
pub fn get(
    toolchain: &Toolchain,
    architecture: &Architecture,
    cache: &Path,
    project: &Path,
) -> Result<PathBuf> {
    let (rust, commit) = (&toolchain.version.semver, toolchain.version.commit_hash.as_deref());
    let (commit, flags) =
        (commit.unwrap_or("unknown"), script::digest((flags(toolchain, architecture), BUILTINS)));
    let gpu = own_gpu(toolchain, architecture).unwrap_or("nvptx");
    let folder = cache.join(format!("core-{rust}-{commit:.9}-{gpu}-{flags:.8}"));
    let (sysroot, scratch) = (folder.join("sysroot"), folder.join("scratch"));
    let _lock = script::lock(&folder)?;
    if !sysroot.is_dir() {
        // The rename makes a build that was cut short count for nothing.
        let built = build(toolchain, architecture, &scratch, project);
        fs::rename(built.context("cannot build `core` for the GPU")?, &sysroot)?;
        fs::remove_dir_all(scratch)?;
    }
    Ok(sysroot)
}

/// The GPU that `core` must be built for, or `None` if one `core` serves every NVIDIA GPU.
///
/// Rust 1.96 and older link crates that were built for different NVIDIA GPUs. Later compilers may
/// insist on the same `-Ctarget-cpu` in all crates.
fn own_gpu<'a>(toolchain: &Toolchain, architecture: &'a Architecture) -> Option<&'a str> {
    let is_nvidia = matches!(architecture.vendor, Vendor::Nvidia { .. });
    (!is_nvidia || toolchain.version.semver.minor > 96).then_some(&architecture.name)
}

fn flags(toolchain: &Toolchain, architecture: &Architecture) -> Vec<String> {
    let mut flags = vec!["-Zforce-unstable-if-unmarked", "-Cembed-bitcode=yes"];
    // Unlike a profile's settings, these cannot be overridden by the user's configuration.
    flags.extend(["-Copt-level=3", "-Cdebug-assertions=off", "-Coverflow-checks=off"]);
    let cpu = own_gpu(toolchain, architecture).map(|gpu| format!("-Ctarget-cpu={gpu}"));
    flags.into_iter().map(String::from).chain(cpu).collect()
}

fn build(
    toolchain: &Toolchain,
    architecture: &Architecture,
    scratch: &Path,
    project: &Path,
) -> Result<PathBuf> {
    // `alloc` is not built. It names `core` and `compiler_builtins`, with the features they need.
    let alloc = toolchain.library().join("alloc");
    let alloc = text(&alloc)?;
    let manifest = toml::toml! {
        workspace = {}
        package = { name = "sysroot", edition = "2024" }
        lib = { path = "empty.rs" }
        dependencies.alloc = { path = alloc, features = ["compiler-builtins-mem"] }
        profile.sysroot = { inherits = "release", opt-level = 3, debug = false }
    };
    let [manifest_path, sysroot] = ["Cargo.toml", "sysroot"].map(|name| scratch.join(name));
    script::write(&manifest_path, manifest.to_string())?;
    script::write(&scratch.join("empty.rs"), "")?;

    let target = architecture.target();
    let mut cargo = toolchain.cargo(&scratch.join("target"), &flags(toolchain, architecture));
    cargo.env_remove("CARGO_UNSTABLE_BUILD_STD");
    cargo.args(["build", "--offline", "--profile=sysroot", "--package=compiler_builtins"]);
    cargo.args(["--message-format=json-render-diagnostics", "--target", target]);
    let messages = capture(cargo.arg("--manifest-path").arg(manifest_path).current_dir(project))?;

    let libraries = sysroot.join("lib/rustlib").join(target).join("lib");
    for line in messages.lines() {
        let message: Value = serde_json::from_str(line)?;
        for file in strings(&message["filenames"]).map(Path::new) {
            let extension = file.extension().and_then(|extension| extension.to_str());
            if let (Some(extension @ ("rlib" | "rmeta")), Some(name)) =
                (extension, message["target"]["name"].as_str())
            {
                script::copy(file, &libraries.join(format!("lib{name}.{extension}")))?;
            }
        }
    }
    if let Vendor::Nvidia { .. } = architecture.vendor {
        // Leaves the crate with its metadata alone.
        let (rlib, code) = (libraries.join("libcompiler_builtins.rlib"), sysroot.join(BUILTINS));
        script::copy(&rlib, &code)?;
        let members = capture(toolchain.tool("llvm-ar")?.arg("t").arg(&rlib))?;
        let objects = members.lines().filter(|member| member.ends_with(".o"));
        capture(toolchain.tool("llvm-ar")?.arg("d").arg(&rlib).args(objects))?;
    }
    Ok(sysroot)
}
