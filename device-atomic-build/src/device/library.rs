//! The library that holds the kernels.

use crate::graph::{Checks, Kind, Package, Source};
use crate::host::Host;
use crate::options::Options;
use crate::script;
use anyhow::{Context, Result, ensure};
use std::collections::BTreeSet;
use std::path::Path;
use toml::{Table, Value};

pub struct Library {
    pub package: Package,
    /// All that are on for the host, `default` included.
    pub features: BTreeSet<String>,
    pub checks: Checks,
    /// Whether the kernels get source lines.
    pub has_lines: bool,
    /// Whether it is a dependency of the host's code, and not the script's own package.
    pub is_dependency: bool,
}

impl Library {
    pub fn find(host: &Host, options: &Options) -> Result<Self> {
        let unit = match &options.kernel_crate {
            None => &host.own,
            Some(folder) => {
                let folder = script::package_folder()?.join(folder);
                let Some(unit) = host.library_in(&folder) else {
                    return Self::apart(host, &folder);
                };
                unit
            }
        };
        ensure!(
            unit.kind == Kind::Library,
            "{} has no library. Put the kernels in src/lib.rs, or name a `kernel_crate`",
            unit.package.name
        );
        Ok(Self {
            package: unit.package.clone(),
            features: unit.features.clone(),
            checks: host.checks(unit),
            has_lines: host.has_lines(unit),
            is_dependency: unit.package != host.own.package,
        })
    }

    /// A library that the host's code does not use. It shares this package's features by name.
    fn apart(host: &Host, folder: &Path) -> Result<Self> {
        let missing = || format!("there is no package in {}", folder.display());
        let manifest = script::read_toml(&folder.join("Cargo.toml")).with_context(missing)?;
        let name = manifest.get("package").and_then(|package| package.get("name")?.as_str());
        let (name, source) = (name.with_context(missing)?.into(), Source::Folder(folder.into()));

        let own = script::read_toml(&script::package_folder()?.join("Cargo.toml"))?;
        let mut features = host.own.features.clone();
        features.extend((!has_feature(&own, "default")).then(|| "default".into()));
        features.retain(|feature| has_feature(&manifest, feature));
        let package = Package { name, version: String::new(), source };
        let (checks, has_lines) = (host.checks(&host.own), host.has_lines(&host.own));
        Ok(Self { package, features, checks, has_lines, is_dependency: false })
    }
}

fn has_feature(manifest: &Table, name: &str) -> bool {
    let entry = |table: &str| manifest.get(table)?.get(name);
    let is_optional = |dependency: &Value| dependency.get("optional") == Some(&true.into());
    entry("features").is_some() || entry("dependencies").is_some_and(is_optional)
}
