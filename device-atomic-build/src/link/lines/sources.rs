//! Tells the user's files from those of libraries.

use crate::graph::Package;
use serde_json::Value;
use std::path::{Path, PathBuf};

/// Where each package of the kernels' build has its files.
pub struct Sources {
    workspace: PathBuf,
    /// Each package's folder and `OUT_DIR`, and whether the package is the user's.
    folders: Vec<(PathBuf, bool)>,
}

impl Sources {
    /// Reads Cargo's messages. The kernels' own package, whose ID is `library`, counts as the
    /// user's wherever it came from.
    pub fn of(messages: &[Value], library: &str, workspace: &Path) -> Self {
        let folder = |message: &Value| {
            let id = message["package_id"].as_str()?;
            let package = Package::parse(id)?;
            let is_local = package.folder().is_some() && package.name != "device-atomic";
            let folder = match message["out_dir"].as_str() {
                Some(out_dir) => Path::new(out_dir),
                None => Path::new(message["manifest_path"].as_str()?).parent()?,
            };
            Some((folder.into(), is_local || id == library))
        };
        Self { workspace: workspace.into(), folders: messages.iter().filter_map(folder).collect() }
    }

    /// The path as a report should show it: from the workspace's root if it is in there. A relative
    /// `file` is already so.
    pub fn shorten<'a>(&self, file: &'a Path) -> &'a Path {
        file.strip_prefix(&self.workspace).unwrap_or(file)
    }

    /// One package may be inside another's folder, so the nearest decides.
    pub fn is_users(&self, file: &Path) -> bool {
        // A cached `core` may have been built from another copy of the toolchain.
        let is_std = file.starts_with("/rustc")
            || file.ancestors().any(|folder| folder.ends_with("rustlib/src/rust/library"));
        let file = self.workspace.join(file);
        let around = self.folders.iter().filter(|(folder, _)| file.starts_with(folder));
        let nearest = around.max_by_key(|(folder, _)| folder.as_os_str().len());
        !is_std && nearest.is_none_or(|&(_, is_users)| is_users)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn the_nearest_package_decides() {
        let (vendored, git) = ("registry+https://host/#v@1.0.0", "git+https://host/g#1.0.0");
        let messages = [
            json!({ "package_id": "path+file:///w#app@1.0.0", "manifest_path": "/w/Cargo.toml" }),
            json!({ "package_id": "path+file:///d#device-atomic@1.0.0", "manifest_path": "/d/Cargo.toml" }),
            json!({ "package_id": "path+file:///d/demo#1.0.0", "manifest_path": "/d/demo/Cargo.toml" }),
            json!({ "package_id": vendored, "manifest_path": "/w/vendor/v/Cargo.toml" }),
            json!({ "package_id": vendored, "out_dir": "/w/target/v/out" }),
            json!({ "package_id": git, "manifest_path": "/g/Cargo.toml" }),
        ];
        let sources = Sources::of(&messages, "", "/w".as_ref());
        for file in ["src/lib.rs", "/w/vendor/vv.rs", "/d/demo/src/lib.rs", "/elsewhere/a.rs"] {
            assert!(sources.is_users(file.as_ref()), "{file}");
        }
        let core = ["/rustc/5980/library/core/src/lib.rs", "/r/rustlib/src/rust/library/core/a.rs"];
        let others = ["/d/src/lib.rs", "vendor/v/src/lib.rs", "/w/target/v/out/a.rs", "/g/lib.rs"];
        for file in core.iter().chain(&others) {
            assert!(!sources.is_users(file.as_ref()), "{file}");
        }
        assert!(Sources::of(&messages, git, "/w".as_ref()).is_users("/g/lib.rs".as_ref()));
    }
}
