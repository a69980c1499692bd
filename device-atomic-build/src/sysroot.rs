//! `core` and a panic handler for one GPU, built once and kept.
//!
//! `-Zbuild-std` would need the network for the dependencies of `std`, and would build `core` again
//! after any change of flags.

use crate::architecture::{Architecture, Vendor};
use crate::script::{self, capture, text};
use crate::toolchain::Toolchain;
use anyhow::{Context, Result};
use cargo_metadata::Message;
use std::fs;
use std::path::{Path, PathBuf};

/// The crate of [`PANIC_SOURCE`].
pub const PANIC_CRATE: &str = "device_atomic_panic";

/// Ends the launch, and the host gets an error. Ignoring the message lets LLVM drop its formatting.
const PANIC_SOURCE: &str = "#![no_std]
#![feature(core_intrinsics)]

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    core::intrinsics::abort()
}
";

/// The folder for `--sysroot`, in `cache`. Cargo reads its configuration from `project`.
pub fn get(
    toolchain: &Toolchain,
    architecture: &Architecture,
    cache: &Path,
    project: &Path,
) -> Result<PathBuf> {
    let (rust, commit) = (&toolchain.version.semver, toolchain.version.commit_hash.as_deref());
    let (commit, ours) = (commit.unwrap_or("unknown"), env!("CARGO_PKG_VERSION"));
    let gpu = own_gpu(toolchain, architecture).unwrap_or("nvptx");
    let folder = cache.join(format!("core-{rust}-{commit:.9}-{gpu}-{ours}"));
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
        lib = { path = "panic.rs" }
        dependencies.alloc = { path = alloc, features = ["compiler-builtins-mem"] }
        profile.sysroot = { inherits = "release", opt-level = 3, debug = false }
    };
    let [manifest_path, panic, sysroot] =
        ["Cargo.toml", "panic.rs", "sysroot"].map(|name| scratch.join(name));
    script::write(&manifest_path, manifest.to_string())?;
    script::write(&panic, PANIC_SOURCE)?;

    let cpu = own_gpu(toolchain, architecture).map(|gpu| format!("-Ctarget-cpu={gpu}"));
    let (target, mut flags) = (architecture.target(), Vec::from_iter(cpu.clone()));
    flags.extend(["-Zforce-unstable-if-unmarked", "-Cembed-bitcode=yes"].map(String::from));
    let mut cargo = toolchain.cargo(&scratch.join("target"), &flags);
    cargo.args(["build", "--offline", "--profile=sysroot", "--package=compiler_builtins"]);
    cargo.args(["--message-format=json-render-diagnostics", "--target", target]);
    let messages = capture(cargo.arg("--manifest-path").arg(manifest_path).current_dir(project))?;

    let libraries = sysroot.join("lib/rustlib").join(target).join("lib");
    for message in Message::parse_stream(messages.as_bytes()) {
        let Message::CompilerArtifact(artifact) = message? else { continue };
        for file in &artifact.filenames {
            if let Some(extension @ ("rlib" | "rmeta")) = file.extension() {
                let name = format!("lib{}.{extension}", artifact.target.name);
                script::copy(file.as_ref(), &libraries.join(name))?;
            }
        }
    }

    let mut rustc = toolchain.rustc();
    rustc.args(["--crate-name", PANIC_CRATE, "--crate-type=rlib", "--edition=2024", "-O"]);
    rustc.args(["--target", target]).args(cpu).arg(panic);
    capture(rustc.arg("--sysroot").arg(&sysroot).arg("--out-dir").arg(libraries))?;
    Ok(sysroot)
}
