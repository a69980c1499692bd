//! Getting kernels from `device-atomic-build`, which each package's build script calls.
//!
//! xtask sets only the builder's documented variables, so every kernel in this repository is built as
//! a user's is.

use crate::cache::{cache, cached, lock};
use crate::dependant::script_messages;
use crate::toolchain::{Rust, VERSION};
use crate::{root, target_dir};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

/// Set this variable to 1 where a package is built only for the host.
pub const SKIP: &str = "DEVICE_ATOMIC_SKIP_KERNELS";

/// Lets the Cargo of `sh` build kernels, with the fetched toolchain and the `core` in the cache.
pub fn with_kernels(sh: Shell) -> Result<Shell> {
    sh.set_var("DEVICE_ATOMIC_TOOLCHAIN", Rust::device()?.prefix);
    sh.set_var("DEVICE_ATOMIC_CACHE", cache()?);
    sh.set_var(SKIP, "");
    Ok(sh)
}

/// The shell for [`build`], in the repository's top folder.
pub fn shell() -> Result<Shell> {
    with_kernels(Rust::device()?.shell()?)
}

/// Runs the build script of `package`, in the workspace of `sh`, and returns its kernels.
///
/// The error of a failed build holds the compiler's messages.
pub fn build(
    sh: &Shell,
    package: &str,
    features: &[&str],
    profile: &str,
    architecture: &str,
) -> Result<Vec<u8>> {
    // One target folder for all, so that the builder and its dependencies are compiled once.
    let (folder, features) = (target_dir().join("device"), features.join(","));
    // The next build of the same package overwrites the file.
    let _lock = lock(&folder)?;
    let cargo = Rust::device()?.tool("cargo");
    let check = cmd!(
        sh,
        "{cargo} check --profile {profile} --lib --package {package} --features={features}"
    )
    .env("CARGO_TARGET_DIR", &folder)
    .env("DEVICE_ATOMIC_ARCHITECTURES", architecture);
    let (scripts, _log) = script_messages(check)?;
    // A dependency may have kernels too.
    let own = scripts.iter().filter(|script| script.package == package);
    let mut variables = own.flat_map(|script| &script.variables);
    let (_, ptx) = variables.find(|(name, _)| name == "KERNEL_PTX").context("no kernels")?;
    // An AMD code object has no variable of its own, and lies beside that file.
    let file = match architecture.starts_with("gfx") {
        true => Path::new(ptx).with_file_name(format!("{architecture}.elf")),
        false => ptx.into(),
    };
    Ok(sh.read_binary_file(file)?)
}

/// Writes a package called `name` that builds `source` as kernels, and returns a shell in its folder.
///
/// `dependencies` are more lines of that table, and may give features to `device-atomic`.
pub fn scratch_package(name: &str, dependencies: &str, source: &str) -> Result<Shell> {
    let sh = shell()?;
    sh.change_dir(sh.create_dir(target_dir().join("scratch").join(name))?);
    let manifest = format!(
        "package = {{ name = '{name}', edition = '2024' }}\n[workspace]\n\
         [build-dependencies]\ndevice-atomic-build.path = {:?}\n\
         [dependencies]\ndevice-atomic.path = {:?}\n{dependencies}",
        root().join("device-atomic-build"),
        root(),
    );
    let script = "fn main() { device_atomic_build::Kernels::new().build() }";
    for (file, text) in [("Cargo.toml", &*manifest), ("build.rs", script), ("src/lib.rs", source)] {
        // Cargo builds nothing again for a file that is left untouched.
        if !sh.read_file(file).is_ok_and(|old| old == text) {
            sh.write_file(file, text)?;
        }
    }
    // The versions that the repository is tested with.
    if !sh.path_exists("Cargo.lock") {
        sh.copy_file(root().join("Cargo.lock"), ".")?;
    }
    Ok(sh)
}

/// The builder's `core` for `architecture`, as a folder for `--sysroot`.
///
/// It serves what runs rustc for a GPU without making kernels: clippy, rustdoc and the probes' tests.
pub fn sysroot(architecture: &str) -> Result<PathBuf> {
    let gpu = if architecture.starts_with("gfx") { architecture } else { "nvptx" };
    cached(&sysroot_name(gpu), |_| {
        let name = format!("core-for-{gpu}");
        build(&scratch_package(&name, "", "#![no_std]")?, &name, &[], "release", architecture)?;
        let is_wanted = |folder: &PathBuf| {
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with(&format!("core-{VERSION}-")) && name.contains(&format!("-{gpu}-"))
        };
        let folder = shell()?.read_dir(cache()?)?.into_iter().rfind(is_wanted);
        Ok(folder.context("the builder left no `core` in the cache")?.join("sysroot"))
    })
}

/// The name under which the cache records [`sysroot`].
pub fn sysroot_name(gpu: &str) -> String {
    format!("sysroot-{VERSION}-{gpu}")
}
