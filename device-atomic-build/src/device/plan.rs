//! Makes the kernels' build agree with the host's, or names the difference.
//!
//! Cargo describes both builds. This compares the two, changes the generated workspace, and asks
//! again, until no difference is left.

use super::Cargo;
use super::library::Library;
use super::workspace::{LIBRARY, Workspace};
use crate::graph::{Graph, Kind, Package, Source, Stage, Unit};
use crate::host::Host;
use crate::options::Options;
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeSet;

/// One feature of one package.
type Feature = (Stage, Package, String);

pub struct Plan<'a> {
    host: &'a Host,
    options: &'a Options,
    library: Library,
    pub workspace: Workspace,
    /// The features that have been turned on, or left out on purpose.
    decided: BTreeSet<Feature>,
}

impl<'a> Plan<'a> {
    /// `folder` is where the workspace is written.
    pub fn new(host: &'a Host, options: &'a Options, folder: std::path::PathBuf) -> Result<Self> {
        let library = Library::find(host, options)?;
        let workspace = Workspace::new(folder, host, &library, &options.opt_level())?;
        Ok(Self { host, options, library, workspace, decided: BTreeSet::new() })
    }

    /// Whether the kernels get source lines.
    pub fn has_lines(&self) -> bool {
        self.library.has_lines
    }

    /// Brings the workspace to agree with the host's build, and returns what it will build.
    pub fn settle(&mut self, cargo: &Cargo) -> Result<Graph> {
        let mut graph = self.add_library_features(cargo)?;
        // A feature can bring in a dependency, which may then lack features too.
        loop {
            let missing = self.missing_features(&graph)?;
            if missing.is_empty() {
                break;
            }
            graph =
                self.add(cargo, &graph, missing, |_, unit| unit.package.name != "device-atomic")?;
        }
        let wrong = self.wrong_profiles(&graph)?;
        if !wrong.is_empty() {
            self.workspace.overrides.extend(wrong);
            graph = cargo.graph(&self.workspace)?;
        }
        if let Some((name, _)) = self.wrong_profiles(&graph)?.first() {
            bail!(
                "the kernels cannot be given the host's debug assertions and overflow checks for \
                 {name}. Give all of its versions the same settings in the profile"
            );
        }
        self.compare_sources(&graph)?;
        self.rule_out_doubt(&graph)?;
        Ok(graph)
    }

    fn add_library_features(&mut self, cargo: &Cargo) -> Result<Graph> {
        let Library { package, features, is_dependency, .. } = &self.library;
        let features = features.iter().map(|name| (Stage::Run, package.clone(), name.clone()));
        let features: Vec<_> = features.filter(|it| !self.decided.contains(it)).collect();
        // A package's own features are its author's choice, even one that is named `std`.
        if !is_dependency && self.options.without_features.is_empty() {
            features
                .iter()
                .for_each(|(stage, package, it)| self.workspace.turn_on(*stage, package, it));
            return cargo.graph(&self.workspace);
        }
        self.add(cargo, &cargo.graph(&self.workspace)?, features, |library, unit| {
            library.is_dependency && library.package == unit.package
        })
    }

    /// The features that the host's build has and `graph` lacks.
    fn missing_features(&self, graph: &Graph) -> Result<Vec<Feature>> {
        let mut missing = Vec::new();
        for (stage, unit, host) in self.pairs(graph)? {
            // device-atomic's own features only add items, and several of them are for hosts.
            if unit.package.name != "device-atomic" {
                let names = host.features.difference(&unit.features);
                missing.extend(names.map(|name| (stage, unit.package.clone(), name.clone())));
            }
        }
        missing.retain(|feature| !self.decided.contains(feature));
        Ok(missing)
    }

    /// Turns on those of `features` that a GPU can have, and returns the new graph. `may_need_std`
    /// picks the crates in which a feature such as `std` is taken to need the standard library.
    fn add(
        &mut self,
        cargo: &Cargo,
        before: &Graph,
        mut features: Vec<Feature>,
        may_need_std: fn(&Library, &Unit) -> bool,
    ) -> Result<Graph> {
        self.decided.extend(features.iter().cloned());
        let units = |graph| library_of(graph).map(|library| graph.walk(library, |_| true));
        let unwanted = |graph: &Graph| {
            let mut found = BTreeSet::new();
            for (stage, unit) in graph.walk(library_of(graph)?, |_| true) {
                if stage == Stage::Run && unit.kind == Kind::Library {
                    let needs_std = may_need_std(&self.library, unit);
                    let names = unit.features.iter().map(String::as_str).chain([""]);
                    found.extend(
                        names.filter_map(|name| self.obstacle(&unit.package, name, needs_std)),
                    );
                }
            }
            anyhow::Ok(found)
        };
        // What the library turns on by itself is no reason to leave anything out.
        let tolerated = unwanted(before)?;
        let known = units(before)?;
        features.retain(|(stage, package, name)| {
            let unit = known.iter().find(|(_, unit)| unit.package == *package);
            let needs_std = unit.is_some_and(|(_, unit)| may_need_std(&self.library, unit));
            *stage == Stage::Build || self.obstacle(package, name, needs_std).is_none()
        });
        let attempt = |base: &Workspace, features: &[Feature]| {
            let mut workspace = base.clone();
            features.iter().for_each(|(stage, package, it)| workspace.turn_on(*stage, package, it));
            let graph = cargo.graph(&workspace)?;
            let obstacle = unwanted(&graph)?.difference(&tolerated).next().cloned();
            anyhow::Ok((workspace, graph, obstacle))
        };

        if let (workspace, graph, None) = attempt(&self.workspace, &features)? {
            self.workspace = workspace;
            return Ok(graph);
        }
        let mut accepted = self.workspace.clone();
        for feature @ (_, package, name) in &features {
            match attempt(&accepted, std::slice::from_ref(feature))? {
                (workspace, _, None) => accepted = workspace,
                (_, _, Some(Obstacle::LeftOut(_))) => {}
                // `default` only lists other features, and a published crate's features only add
                // items. Any other feature might change what the code means.
                (_, _, Some(Obstacle::NeedsStd(cause))) => ensure!(
                    name == "default" || matches!(package.source, Source::Registry(_)),
                    "the host's build turns on `{0}/{name}`, which needs {cause}, so the kernels \
                     cannot have it. If they work the same without it, {1}",
                    package.name,
                    how_to_leave_out(&format!("{}/{name}", package.name))
                ),
            }
        }
        self.workspace = accepted;
        cargo.graph(&self.workspace)
    }

    /// Why the kernels should not have a feature. An empty name stands for the package itself.
    fn obstacle(&self, package: &Package, feature: &str, may_need_std: bool) -> Option<Obstacle> {
        let full_name = format!("{}/{feature}", package.name);
        let is_library = package.name == self.library.package.name;
        let mut names = self.options.without_features.iter();
        if names.any(|name| *name == full_name || is_library && name == feature) {
            return Some(Obstacle::LeftOut(full_name));
        }
        let names_std = feature.split(['-', '_']).any(|word| ["std", "alloc"].contains(&word));
        // This crate is `no_std`, but refuses to build for a target with no operating system.
        let needs_system = package.name == "getrandom";
        let cause = format!("`{}`", full_name.trim_end_matches('/'));
        (may_need_std && (names_std || needs_system)).then_some(Obstacle::NeedsStd(cause))
    }

    /// The packages whose code would be built with other checks than the host's, or unoptimized.
    fn wrong_profiles(&self, graph: &Graph) -> Result<Vec<(String, crate::graph::Checks)>> {
        let mut wrong = Vec::new();
        for (stage, unit) in graph.walk(library_of(graph)?, |_| true) {
            let host = self.host.library(stage, &unit.package);
            let checks = host.map_or(self.library.checks, |host| self.host.checks(host));
            let is_right = unit.checks == checks && unit.opt_level == self.options.opt_level();
            if stage == Stage::Run && unit.kind == Kind::Library && !is_right {
                wrong.push((unit.package.name.clone(), checks));
            }
        }
        Ok(wrong)
    }

    /// Fails if a crate's dependency is another version, or from another source, than the host's.
    fn compare_sources(&self, graph: &Graph) -> Result<()> {
        let library = &library_of(graph)?.package;
        let is_apart = self.library.package.version.is_empty();
        let mut pairs = vec![(library, &self.library.package)];
        pairs.retain(|_| !is_apart);
        for (_, unit, host) in self.pairs(graph)? {
            for (name, ours) in graph.dependencies(unit) {
                let mut theirs = self.host.graph.dependencies(host);
                let theirs = theirs.find(|(its_name, it)| {
                    *its_name == name && it.package.name == ours.package.name
                });
                pairs.extend(theirs.map(|(_, theirs)| (&ours.package, &theirs.package)));
            }
        }
        match pairs.iter().find(|(ours, theirs)| ours != theirs) {
            None => Ok(()),
            Some((ours, theirs)) => bail!(
                "the host's code uses {theirs}, but the kernels would use {ours}. Depend on the \
                 same one for all targets"
            ),
        }
    }

    /// If the host's graph may be incomplete, fails unless that cannot matter.
    fn rule_out_doubt(&self, graph: &Graph) -> Result<()> {
        let Some(doubt) = self.host.doubt else { return Ok(()) };
        let is_foreign = |unit: &Unit| !unit.package.name.starts_with("device-atomic");
        let library = library_of(graph)?;
        let mut units = graph.walk(library, is_foreign).into_iter();
        match units.find(|(stage, unit)| *stage == Stage::Run && unit.package != library.package) {
            None => Ok(()),
            Some((_, unit)) => bail!(
                "{doubt}, so the kernels could get other features of {} than the host's code. Get \
                 the application's source, and run `cargo build` or `cargo install --path .` there",
                unit.package.name
            ),
        }
    }

    /// Each library of the kernels' build that the host's has too, with the host's build of it.
    fn pairs<'g>(&'g self, graph: &'g Graph) -> Result<Vec<(Stage, &'g Unit, &'g Unit)>> {
        // No feature changes what our own tools do.
        let is_users = |unit: &Unit| {
            !["device-atomic-build", "device-atomic-macros"].contains(&&*unit.package.name)
        };
        let units = graph
            .walk(library_of(graph)?, is_users)
            .into_iter()
            .filter(|(_, it)| it.is_dependency());
        Ok(units
            .filter_map(|(stage, it)| Some((stage, it, self.host.library(stage, &it.package)?)))
            .collect())
    }
}

/// Why the kernels should not have a feature.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Obstacle {
    /// The user named it in `without_features`.
    LeftOut(String),
    NeedsStd(String),
}

/// The library's unit in a graph of the generated workspace.
pub fn library_of(graph: &Graph) -> Result<&Unit> {
    let mut dependencies = graph.roots().flat_map(|root| graph.dependencies(root));
    let library = dependencies.find(|(name, _)| *name == LIBRARY);
    library.map(|(_, unit)| unit).context("the kernels' package has no library")
}

pub fn how_to_leave_out(feature: &str) -> String {
    format!(
        "call `.without_features([{feature:?}])` in build.rs, or set DEVICE_ATOMIC_WITHOUT_FEATURES={feature}"
    )
}
