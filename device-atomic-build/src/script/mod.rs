//! What a build script and Cargo tell each other, and helpers for files and programs.

pub mod rerun;
pub mod results;

use anyhow::{Context, Result, ensure};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The variables that Cargo sets for a build script. A name that ends in `_` is a prefix.
const SCRIPT_VARIABLES: &[&str] = &[
    "CARGO_CFG_",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_FEATURE_",
    "CARGO_MANIFEST_",
    "CARGO_PKG_",
    "DEBUG",
    "DEP_",
    "HOST",
    "NUM_JOBS",
    "OPT_LEVEL",
    "OUT_DIR",
    "PROFILE",
    "RUSTC",
    "RUSTC_LINKER",
    "RUSTDOC",
    "TARGET",
];

/// Whether Cargo sets this variable for a build script.
pub fn is_script_variable(name: &str) -> bool {
    let matches = |known: &&str| name == *known || known.ends_with('_') && name.starts_with(known);
    SCRIPT_VARIABLES.iter().any(matches)
}

/// A variable that Cargo sets for every build script.
pub fn required(name: &str) -> Result<String> {
    env::var(name).with_context(|| format!("cannot read {name}; call `build` from build.rs"))
}

/// A variable of the user's. The script runs again when it changes. Empty is the same as unset.
pub fn setting(name: &str) -> Option<String> {
    watch_variable(name);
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

/// The key and value of a line such as `cargo::rustc-env=A=b`, in either of Cargo's spellings.
pub fn directive(line: &str) -> Option<(&str, &str)> {
    line.trim().strip_prefix("cargo:")?.trim_start_matches(':').split_once('=')
}

/// Makes Cargo run the script again when `path` changes.
pub fn watch(path: &Path) -> Result<()> {
    println!("cargo::rerun-if-changed={}", text(path)?);
    Ok(())
}

/// Makes Cargo run the script again when a variable changes.
pub fn watch_variable(name: &str) {
    println!("cargo::rerun-if-env-changed={name}");
}

/// Files and folders that together hold a package's sources. This is what Cargo watches for a
/// script that prints no `rerun-if` line: it leaves out hidden files, build output and packages
/// inside this one.
pub fn package_sources(folder: &Path, out_dir: &Path) -> Vec<PathBuf> {
    fn collect(folder: &Path, out_dir: &Path, sources: &mut Vec<PathBuf>) -> bool {
        let (start, mut is_whole) = (sources.len(), true);
        for entry in entries(folder) {
            let is_hidden = entry.file_name().is_some_and(|it| it.as_encoded_bytes()[0] == b'.');
            let is_foreign =
                ["Cargo.toml", "CACHEDIR.TAG"].iter().any(|it| entry.join(it).exists());
            if is_hidden || is_foreign || out_dir.starts_with(&entry) || !entry.exists() {
                is_whole = false;
            } else if entry.is_dir() && !entry.is_symlink() {
                is_whole &= collect(&entry, out_dir, sources);
            } else {
                sources.push(entry);
            }
        }
        // Watching a whole folder also notices new files.
        if is_whole {
            sources.splice(start.., [folder.to_owned()]);
        }
        is_whole
    }
    let mut sources = Vec::new();
    collect(folder, out_dir, &mut sources);
    sources
}

/// What a folder holds, in order.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_toml(path: &Path) -> Result<toml::Table> {
    read(path)?.parse().with_context(|| format!("cannot read {}", path.display()))
}

/// Writes a file and its folders, and returns whether the file changed. An unchanged file keeps
/// its modification time, so Cargo does not rebuild what depends on it.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<bool> {
    if fs::read(path).is_ok_and(|old| old == contents.as_ref()) {
        return Ok(false);
    }
    let folders = path.parent().map_or(Ok(()), fs::create_dir_all);
    let written = folders.and_then(|()| fs::write(path, contents));
    written.map(|()| true).with_context(|| format!("cannot write {}", path.display()))
}

/// Copies a file, and makes the folders of the copy. The copy is writable.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    write(to, fs::read(from).with_context(|| format!("cannot read {}", from.display()))?).map(drop)
}

/// A short name for a value. It is stable for one build of this crate.
pub fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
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

/// The strings of a JSON array.
pub fn strings(array: &serde_json::Value) -> impl Iterator<Item = &str> {
    array.as_array().into_iter().flatten().filter_map(serde_json::Value::as_str)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_cannot_add_a_directive() {
        assert!(super::watch("a\ncargo::rustc-cfg=b".as_ref()).is_err());
    }
}
