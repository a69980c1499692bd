//! A generated workspace from which the kernels are built.
//!
//! Cargo cannot be told the features of a package that is not a member of the workspace. So the
//! only member of this one depends on the library, and on each package that needs more features.
//! It has the lock file and the patches of the user's workspace.

use super::library::Library;
use crate::graph::{Checks, Package, Source, Stage};
use crate::host::Host;
use crate::script::{self, text};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use toml::{Table, Value};

/// The name under which the workspace's member knows the library.
pub const LIBRARY: &str = "kernels";
/// No user's configuration names this profile.
pub const PROFILE: &str = "device-atomic-kernels";

const CRATES_IO: &str = "https://github.com/rust-lang/crates.io-index";

#[derive(Clone)]
pub struct Workspace {
    folder: PathBuf,
    /// The manifest's parts that do not change.
    fixed: Table,
    opt_level: Value,
    debug: Value,
    pub library: Package,
    /// The features to turn on.
    features: BTreeMap<(Stage, Package), BTreeSet<String>>,
    /// The checks of the packages that the profile alone does not get right, by name.
    pub overrides: BTreeMap<String, Checks>,
}

impl Workspace {
    pub fn new(folder: PathBuf, host: &Host, library: &Library, opt_level: &str) -> Result<Self> {
        let opt_level = opt_level.parse::<i64>().map_or_else(|_| opt_level.into(), Value::from);
        let debug = if library.has_lines { "line-tables-only".into() } else { false.into() };
        let mut profile = profile(library.checks, &opt_level, &debug);
        // Build scripts see which of the two a profile inherits from.
        let parent = if script::required("PROFILE")? == "debug" { "dev" } else { "release" };
        let scripts = self::profile(host.script_checks(), &0.into(), &false.into());
        profile.extend(toml::toml! {
            inherits = parent
            lto = "fat"
            codegen-units = 1
            incremental = false
            strip = false
            build-override = scripts
        });
        let mut fixed = toml::toml! {
            workspace = {}
            package = { name = "device-atomic-kernels", edition = "2024", build = "empty.rs" }
            lib = { path = "empty.rs" }
            profile = { device-atomic-kernels = profile }
        };

        let mut original = script::read_toml(&host.workspace.join("Cargo.toml"))?;
        for key in ["patch", "replace"] {
            if let Some(mut table) = original.remove(key) {
                make_absolute(&mut table, &host.workspace)?;
                fixed.insert(key.into(), table);
            }
        }
        script::write(&folder.join("empty.rs"), "")?;
        let library = library.package.clone();
        let features = [((Stage::Run, library.clone()), BTreeSet::new())].into();
        Ok(Self { folder, fixed, opt_level, debug, library, features, overrides: BTreeMap::new() })
    }

    pub fn turn_on(&mut self, stage: Stage, package: &Package, feature: &str) {
        self.features.entry((stage, package.clone())).or_default().insert(feature.into());
    }

    /// The features of other packages than the library that were turned on for the kernels' code.
    pub fn added_features(&self) -> Vec<String> {
        let added = self
            .features
            .iter()
            .filter(|((stage, it), _)| *stage == Stage::Run && *it != self.library);
        added
            .flat_map(|((_, package), features)| {
                features.iter().map(|it| format!("{}/{it}", package.name))
            })
            .collect()
    }

    pub fn manifest_path(&self) -> PathBuf {
        self.folder.join("Cargo.toml")
    }

    /// Writes the manifest and the lock file.
    pub fn write(&self, host: &Host) -> Result<()> {
        let mut manifest = self.fixed.clone();
        let packages: BTreeSet<_> = self.features.keys().map(|(_, package)| package).collect();
        for (stage, key) in [(Stage::Run, "dependencies"), (Stage::Build, "build-dependencies")] {
            let mut table = Table::new();
            for (index, &package) in packages.iter().enumerate() {
                let Some(features) = self.features.get(&(stage, package.clone())) else { continue };
                let name =
                    if *package == self.library { LIBRARY.into() } else { format!("d{index}") };
                table.insert(name, dependency(package, features)?.into());
            }
            manifest.insert(key.into(), table.into());
        }
        let overrides = self.overrides.iter();
        let overrides = overrides
            .map(|(name, &it)| (name.clone(), profile(it, &self.opt_level, &self.debug).into()));
        if let Some(profile) = manifest["profile"][PROFILE].as_table_mut() {
            profile.insert("package".into(), Table::from_iter(overrides).into());
        }
        script::write(&self.manifest_path(), manifest.to_string())?;
        // Cargo removes what the last manifest did not need, and this one may need it.
        script::copy(&host.lock_file, &self.folder.join("Cargo.lock"))
    }
}

fn profile(checks: Checks, opt_level: &Value, debug: &Value) -> Table {
    let Checks { debug_assertions, overflow_checks } = checks;
    let (opt_level, debug) = (opt_level.clone(), debug.clone());
    toml::toml! {
        opt-level = opt_level
        debug = debug
        debug-assertions = debug_assertions
        overflow-checks = overflow_checks
    }
}

fn dependency(package: &Package, features: &BTreeSet<String>) -> Result<Table> {
    let (name, features) = (package.name.as_str(), Vec::from_iter(features.iter().cloned()));
    let mut table = toml::toml! {
        package = name
        default-features = false
        features = features
    };
    let mut set = |key: &str, value: &str| drop(table.insert(key.into(), value.into()));
    match &package.source {
        Source::Folder(folder) => set("path", text(folder)?),
        Source::Git { url, reference } => {
            set("git", url);
            reference.iter().for_each(|(key, name)| set(key, name));
        }
        Source::Registry(index) => {
            set("version", &format!("={}", package.version));
            if index != CRATES_IO {
                set("registry-index", index);
            }
        }
    }
    Ok(table)
}

/// Makes each `path` in a `[patch]` or `[replace]` table absolute.
fn make_absolute(value: &mut Value, base: &Path) -> Result<()> {
    for (key, value) in value.as_table_mut().into_iter().flatten() {
        match value {
            Value::String(path) if key == "path" => *path = text(&base.join(&*path))?.into(),
            _ => make_absolute(value, base)?,
        }
    }
    Ok(())
}
