//! The project that the user is building, and the workspace that stands in for it.
//!
//! Building the library in its own folder would write a `Cargo.lock` there, and as a dependency
//! would ignore the application's versions. So a generated workspace depends on the library, with
//! the project's lock file and patches.

use crate::package::Package;
use crate::script::{self, capture, required, text};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use toml::{Table, Value};

pub struct Project {
    /// Where Cargo looks for its configuration.
    pub folder: PathBuf,
    /// Whether `folder` has the manifest and the lock file.
    found: bool,
}

impl Project {
    /// The first workspace in reach whose lock file holds the script's package.
    pub fn find() -> Result<Self> {
        let (package, name) = (script::package_folder()?, required("CARGO_PKG_NAME")?);
        let starts = ["OUT_DIR", "PWD", "CARGO_MANIFEST_DIR"].into_iter().filter_map(env::var_os);
        let mut roots = starts.filter_map(|start| workspace_around(start.as_ref()));
        let root = roots.find(|root| locks(root, &name).unwrap_or(false));
        Ok(Self { found: root.is_some(), folder: root.unwrap_or(package) })
    }

    /// Writes the stand-in workspace in `folder`, and returns its manifest.
    pub fn write_workspace(&self, package: &Package, folder: &Path) -> Result<PathBuf> {
        let (name, path) = (package.name.as_str(), text(&package.folder)?);
        let features: Vec<_> = package.features.iter().map(String::as_str).collect();
        let mut manifest = toml::toml! {
            workspace = {}
            package = { name = "device-atomic-kernels", edition = "2024" }
            lib = { path = "lib.rs" }
            // A profile of its own, which settings for the host's release builds do not reach.
            [profile.kernel]
            inherits = "release"
            opt-level = 3
            debug = false
            lto = "fat"
            codegen-units = 1
            [dependencies.kernels]
            package = name
            path = path
            default-features = false
            features = features
        };
        if self.found {
            let [original, lock] = ["Cargo.toml", "Cargo.lock"].map(|name| self.folder.join(name));
            manifest.extend(self.patches(&original)?.map(|patches| ("patch".into(), patches)));
            script::copy(&lock, &folder.join("Cargo.lock"))?;
            script::watch(&original)?;
            script::watch(&lock)?;
        }
        script::write(&folder.join("lib.rs"), "")?;
        script::write(&folder.join("Cargo.toml"), manifest.to_string())?;
        Ok(folder.join("Cargo.toml"))
    }

    /// The `[patch]` tables, with absolute paths.
    fn patches(&self, manifest: &Path) -> Result<Option<Value>> {
        let mut patches = read(manifest)?.remove("patch");
        let sources = patches.iter_mut().filter_map(Value::as_table_mut).flatten();
        for (_, patch) in sources.filter_map(|(_, source)| source.as_table_mut()).flatten() {
            if let Some(Value::String(path)) = patch.get_mut("path") {
                *path = text(&self.folder.join(&*path))?.into();
            }
        }
        Ok(patches)
    }
}

/// The folder that all of a project's profiles, targets and packages share for their kernels.
pub fn shared_folder(out_dir: &Path) -> PathBuf {
    // `OUT_DIR` is `TARGET_DIR/[TRIPLE/]PROFILE/build/...`, and rust-analyzer may add a level.
    let build = out_dir.ancestors().find(|folder| folder.ends_with("build"));
    let start = build.and_then(|build| build.ancestors().nth(2)).unwrap_or(out_dir);
    let is_cargos = |folder: &&Path| {
        fs::read_to_string(folder.join("CACHEDIR.TAG")).is_ok_and(|tag| tag.contains("cargo"))
    };
    start.ancestors().skip(1).take_while(is_cargos).last().unwrap_or(start).join("device-atomic")
}

fn workspace_around(folder: &Path) -> Option<PathBuf> {
    let mut cargo = Command::new(env::var_os("CARGO")?);
    cargo.args(["locate-project", "--workspace", "--message-format=plain"]).current_dir(folder);
    Some(Path::new(&capture(&mut cargo).ok()?).parent()?.to_owned())
}

fn locks(root: &Path, name: &str) -> Option<bool> {
    let lock = read(&root.join("Cargo.lock")).ok()?;
    let mut names = lock.get("package")?.as_array()?.iter().filter_map(|entry| entry.get("name"));
    Some(names.any(|locked| locked.as_str() == Some(name)))
}

fn read(file: &Path) -> Result<Table> {
    let parse = || anyhow::Ok(fs::read_to_string(file)?.parse()?);
    parse().with_context(|| format!("cannot read {}", file.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn profiles_targets_and_editors_share_one_folder() -> Result<()> {
        let target = env::temp_dir().join(format!("device-atomic-build-{}", std::process::id()));
        for tagged in [".", "rust-analyzer"] {
            script::write(&target.join(tagged).join("CACHEDIR.TAG"), "# created by cargo")?;
        }
        let profiles = ["debug", "release", "aarch64-apple-darwin/debug", "rust-analyzer/debug"];
        let shared = profiles.map(|it| shared_folder(&target.join(it).join("build/a-1/out")));
        fs::remove_dir_all(&target)?;
        assert_eq!(shared, profiles.map(|_| target.join("device-atomic")));
        Ok(())
    }
}
