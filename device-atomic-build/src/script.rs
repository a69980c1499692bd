//! What a build script and Cargo tell each other, and running other programs.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// A variable that Cargo sets for every build script.
pub fn required(name: &str) -> Result<String> {
    env::var(name).with_context(|| format!("cannot read {name}; call `build` from build.rs"))
}

/// A variable of the user's. The script runs again when it changes. Empty is the same as unset.
pub fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    let value = env::var_os(name).filter(|value| !value.is_empty())?;
    Some(value.to_string_lossy().into_owned())
}

/// The folder of the package whose script this is.
pub fn package_folder() -> Result<PathBuf> {
    required("CARGO_MANIFEST_DIR").map(PathBuf::from)
}

/// A path as text that fits in a Cargo directive, where a line break would start another.
pub fn text(path: &Path) -> Result<&str> {
    let text = path.to_str().filter(|text| !text.contains(['\n', '\r', '\x1f']));
    text.with_context(|| format!("{path:?} has a control character or is not UTF-8; rename it"))
}

/// Has the script run again when `path` changes.
pub fn watch(path: &Path) -> Result<()> {
    println!("cargo::rerun-if-changed={}", text(path)?);
    Ok(())
}

/// Writes a file and its folders.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let folders = path.parent().map_or(Ok(()), fs::create_dir_all);
    let written = folders.and_then(|()| fs::write(path, contents));
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Copies a file, and makes the folders of the copy. The copy is writable.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    write(to, fs::read(from).with_context(|| format!("cannot read {}", from.display()))?)
}

/// Keeps other build scripts out of `folder` until the result is dropped.
pub fn lock(folder: &Path) -> Result<fs::File> {
    let acquire = || {
        fs::create_dir_all(folder)?;
        let file = fs::File::create(folder.join("lock"))?;
        file.lock().map(|()| file)
    };
    acquire().with_context(|| format!("cannot lock {}", folder.display()))
}

/// What a command prints. The error of a failure holds its stderr.
pub fn capture(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().with_context(|| format!("cannot start {program}"))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program} failed: {}", stderr.trim());
    Ok(String::from_utf8(output.stdout)?.trim().into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_cannot_add_a_directive() {
        assert!(super::watch("a\ncargo::rustc-cfg=b".as_ref()).is_err());
    }
}
