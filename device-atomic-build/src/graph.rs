//! Cargo's unit graph: every crate that a command builds, with its source, features and profile.
//!
//! The format is described at <https://doc.rust-lang.org/cargo/reference/unstable.html#unit-graph>.

use crate::script::{capture, strings};
use anyhow::{Context, Result, ensure};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;
use std::process::Command;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Package {
    pub name: String,
    pub version: String,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Folder(PathBuf),
    /// `reference` is `branch`, `tag` or `rev`, and its value.
    Git {
        url: String,
        reference: Option<(String, String)>,
    },
    /// The URL of the index.
    Registry(String),
}

impl Package {
    /// Reads a package ID specification, such as `path+file:///a/b#name@1.0.0`.
    pub fn parse(id: &str) -> Option<Self> {
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (location, fragment) = id.rsplit_once('#')?;
        let (location, query) = location.split_once('?').unwrap_or((location, ""));
        // The name is left out if the URL ends with it.
        let (name, version) =
            fragment.split_once('@').unwrap_or((location.rsplit('/').next()?, fragment));
        let source = match location.split_once('+')? {
            ("path", url) => {
                let path = decode(url.strip_prefix("file:")?);
                let root = if cfg!(windows) { "///" } else { "//" };
                Source::Folder(path.strip_prefix(root).unwrap_or(&path).into())
            }
            ("git", url) => {
                let reference = query.split_once('=').map(|(key, name)| (key.into(), decode(name)));
                Source::Git { url: url.into(), reference }
            }
            ("registry", url) => Source::Registry(url.into()),
            _ => Source::Registry(location.into()),
        };
        Some(Self { name: name.into(), version: version.into(), source })
    }

    /// Its folder, if its sources can be edited.
    pub fn folder(&self) -> Option<&PathBuf> {
        match &self.source {
            Source::Folder(folder) => Some(folder),
            _ => None,
        }
    }
}

impl fmt::Display for Package {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {} from ", self.name, self.version)?;
        match &self.source {
            Source::Folder(folder) => folder.display().fmt(f),
            Source::Git { url, .. } | Source::Registry(url) => url.fmt(f),
        }
    }
}

/// When a crate's code runs. Cargo gives a package separate features for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// In the program or the kernel.
    Run,
    /// In a build script or a procedural macro.
    Build,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Library,
    Macro,
    /// Compiling a build script.
    Script,
    /// Running a build script.
    ScriptRun,
    /// A binary, test, benchmark or example.
    Program,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checks {
    pub debug_assertions: bool,
    pub overflow_checks: bool,
}

/// One run of rustc or of a build script.
#[derive(Clone, Debug)]
pub struct Unit {
    /// The package, as Cargo's `--package` takes it.
    pub id: String,
    pub package: Package,
    pub kind: Kind,
    pub root_file: PathBuf,
    pub features: BTreeSet<String>,
    pub profile: String,
    pub opt_level: String,
    pub checks: Checks,
    /// Whether the profile's `debug` is on.
    pub has_debug_info: bool,
    /// Whether it is a part of the standard library, under `build-std`.
    pub is_std: bool,
    /// The name under which it knows each dependency, and that dependency's index.
    dependencies: Vec<(String, usize)>,
}

impl Unit {
    fn parse(unit: &Value) -> Option<Self> {
        let (id, target, profile) = (unit["pkg_id"].as_str()?, &unit["target"], &unit["profile"]);
        let kind = match target["kind"][0].as_str()? {
            _ if unit["mode"] == "run-custom-build" => Kind::ScriptRun,
            "custom-build" => Kind::Script,
            "proc-macro" => Kind::Macro,
            "bin" | "test" | "bench" | "example" => Kind::Program,
            _ => Kind::Library,
        };
        let dependency = |edge: &Value| {
            Some((edge["extern_crate_name"].as_str()?.into(), edge["index"].as_u64()? as usize))
        };
        Some(Self {
            id: id.into(),
            package: Package::parse(id)?,
            kind,
            root_file: target["src_path"].as_str()?.into(),
            features: strings(&unit["features"]).map(String::from).collect(),
            profile: profile["name"].as_str()?.into(),
            opt_level: profile["opt_level"].as_str()?.into(),
            checks: Checks {
                debug_assertions: profile["debug_assertions"].as_bool()?,
                overflow_checks: profile["overflow_checks"].as_bool()?,
            },
            has_debug_info: !profile["debuginfo"].is_null() && profile["debuginfo"] != 0,
            is_std: unit["is_std"] == true,
            dependencies: unit["dependencies"]
                .as_array()?
                .iter()
                .map(dependency)
                .collect::<Option<_>>()?,
        })
    }

    /// Whether other crates can depend on it.
    pub fn is_dependency(&self) -> bool {
        matches!(self.kind, Kind::Library | Kind::Macro)
    }
}

pub struct Graph {
    pub units: Vec<Unit>,
    roots: Vec<usize>,
}

impl Graph {
    /// Asks what a Cargo command would build. Nothing is compiled.
    pub fn of(cargo: &mut Command) -> Result<Self> {
        cargo.args(["--unit-graph", "-Zunstable-options"]).env("RUSTC_BOOTSTRAP", "1");
        let graph: Value = serde_json::from_str(&capture(cargo)?)?;
        let unknown = "this Cargo's unit graph has an unknown format; update device-atomic-build";
        ensure!(graph["version"] == 1, unknown);
        let units = graph["units"].as_array().and_then(|all| all.iter().map(Unit::parse).collect());
        let roots = serde_json::from_value(graph["roots"].clone())?;
        Ok(Self { units: units.context(unknown)?, roots })
    }

    pub fn roots(&self) -> impl Iterator<Item = &Unit> {
        self.roots.iter().map(|&index| &self.units[index])
    }

    /// The direct dependencies of `unit`, by the names that it gives them.
    pub fn dependencies<'a>(&'a self, unit: &'a Unit) -> impl Iterator<Item = (&'a str, &'a Unit)> {
        unit.dependencies.iter().map(|(name, index)| (name.as_str(), &self.units[*index]))
    }

    /// `start` and all that it depends on, nearest first. It goes only through units that `enter`
    /// accepts, and never through the standard library.
    pub fn walk<'a>(&'a self, start: &'a Unit, enter: fn(&Unit) -> bool) -> Vec<(Stage, &'a Unit)> {
        let stage_of = |unit: &Unit, dependent| match unit.kind {
            Kind::Macro | Kind::Script => Stage::Build,
            _ => dependent,
        };
        let (mut found, mut seen) = (vec![(stage_of(start, Stage::Run), start)], BTreeSet::new());
        let mut next = 0;
        while let Some(&(stage, unit)) = found.get(next) {
            for &(_, index) in &unit.dependencies {
                let dependency = &self.units[index];
                let stage = stage_of(dependency, stage);
                if !dependency.is_std && enter(dependency) && seen.insert((stage, index)) {
                    found.push((stage, dependency));
                }
            }
            next += 1;
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_package_id_is_read() {
        let folder = if cfg!(windows) { "C:/a é/b" } else { "/C:/a é/b" };
        let branch = Some(("branch".into(), "x/y".into()));
        for (id, source) in [
            ("path+file:///C:/a%20%C3%A9/b#1.0.0+z", Source::Folder(folder.into())),
            (
                "git+ssh://git@host/a?branch=x%2Fy#b@1.0.0+z",
                Source::Git { url: "ssh://git@host/a".into(), reference: branch },
            ),
            (
                "registry+https://host/index#b@1.0.0+z",
                Source::Registry("https://host/index".into()),
            ),
            ("sparse+https://host/#b@1.0.0+z", Source::Registry("sparse+https://host/".into())),
        ] {
            let expected = Package { name: "b".into(), version: "1.0.0+z".into(), source };
            assert_eq!(Package::parse(id), Some(expected));
        }
    }
}
