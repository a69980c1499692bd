//! The host's build, as Cargo itself describes it.

mod command_line;
pub mod process;

use crate::graph::{Checks, Graph, Kind, Package, Stage, Unit};
use crate::options::{codegen_option, words};
use crate::script::{self, capture, required, strings, text};
use crate::toolchain::command;
use anyhow::{Context, Result, bail};
use command_line::CommandLine;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub struct Host {
    line: CommandLine,
    /// Where Cargo was started, which decides what configuration it reads.
    pub folder: PathBuf,
    /// The root of the workspace that is being built.
    pub workspace: PathBuf,
    pub lock_file: PathBuf,
    /// Cargo's folder for intermediate files.
    pub build_dir: PathBuf,
    pub graph: Graph,
    /// The library of the script's package, or else its program.
    pub own: Unit,
    /// Why `graph` may lack crates that depend on this package, if it may.
    pub doubt: Option<&'static str>,
    libraries: BTreeMap<(Stage, Package), Unit>,
    rustflags: Vec<String>,
}

impl Host {
    /// `scratch` is a folder of our own.
    pub fn find(scratch: &Path) -> Result<Self> {
        let Some(cargo) = &*process::CARGO else {
            let doubt = "Cargo's process cannot be seen from the build script";
            return Self::of_package_alone(CommandLine::default(), scratch, Some(doubt));
        };
        let line = CommandLine::parse(&cargo.arguments, |name| alias(name, &cargo.folder));
        let line = line.context("cannot read Cargo's command line")?;
        if let Some(arguments) = line.equivalent() {
            let host = Self::ask(line, &arguments, cargo.folder.clone(), None)?;
            return host.refuse_flags_for_one_crate().map(|()| host);
        }
        if let Some(path) = &line.install_path {
            let folder = cargo.folder.join(path);
            return Self::of_folder(line, Vec::new(), folder, scratch);
        }
        // What `cargo package` builds is never run.
        let name = required("CARGO_PKG_NAME")?;
        let is_root = line.operands.iter().any(|it| it.split('@').next() == Some(&name));
        let is_safe = is_root || ["package", "publish"].contains(&line.subcommand.as_str());
        let doubt = "this Cargo command does not tell which features the application turns on";
        Self::of_package_alone(line, scratch, (!is_safe).then_some(doubt))
    }

    /// Fails if `cargo rustc` changes the meaning of this package's library for the host alone.
    fn refuse_flags_for_one_crate(&self) -> Result<()> {
        let is_built = |root: &Unit| root.kind == Kind::Library && root.package == self.own.package;
        let changes_meaning = |flag: &&String| {
            let names = ["--cfg", "debug-assertions", "overflow-checks"];
            names.iter().any(|name| flag.replace('_', "-").contains(name))
        };
        match self.line.rustc_flags.iter().find(changes_meaning) {
            Some(flag) if self.graph.roots().any(is_built) => bail!(
                "`cargo rustc` gives {flag:?} to the host's code and not to the kernels. Put it in \
                 RUSTFLAGS, which reaches both"
            ),
            _ => Ok(()),
        }
    }

    /// The build of this package with its current features, and nothing that depends on it.
    fn of_package_alone(
        mut line: CommandLine,
        scratch: &Path,
        doubt: Option<&'static str>,
    ) -> Result<Self> {
        let mut features = Vec::from_iter(own_features()?);
        features.extend(
            settings(&line, "--features=")
                .filter(|_| doubt.is_none())
                .flat_map(|it| words(it, &[',', ' ']))
                .filter(|it| it.contains('/')),
        );
        let features =
            vec!["--no-default-features".into(), format!("--features={}", features.join(","))];
        line.settings.retain(|setting| !setting.contains("features"));
        line.debug |= required("PROFILE")? == "debug";
        Ok(Self { doubt, ..Self::of_folder(line, features, script::package_folder()?, scratch)? })
    }

    /// The build that `cargo install` makes of the package in `folder`.
    fn of_folder(
        line: CommandLine,
        more: Vec<String>,
        folder: PathBuf,
        scratch: &Path,
    ) -> Result<Self> {
        // Without `--locked`, it ignores the package's lock file. It never writes one.
        let (original, lock_file) = (
            folder.ancestors().map(|it| it.join("Cargo.lock")).find(|it| it.is_file()),
            scratch.join("Cargo.lock"),
        );
        fs::create_dir_all(scratch)?;
        match original.filter(|_| line.locked || line.subcommand != "install") {
            Some(original) => script::copy(&original, &lock_file)?,
            None => drop(fs::remove_file(&lock_file)),
        }
        let setting =
            format!("--config=resolver.lockfile-path={}", toml::Value::from(text(&lock_file)?));
        let mut arguments = vec!["build".into(), "-Zlockfile-path".into(), setting];
        let has_profile = line.debug || settings(&line, "--profile=").next().is_some();
        arguments.extend((!has_profile).then(|| "--release".into()));
        arguments.extend([line.settings.clone(), more].concat());
        Self::ask(line, &arguments, folder, Some(lock_file))
    }

    fn ask(
        line: CommandLine,
        arguments: &[String],
        folder: PathBuf,
        lock_file: Option<PathBuf>,
    ) -> Result<Self> {
        let (program, rustflags) =
            (PathBuf::from(required("CARGO")?), required("CARGO_ENCODED_RUSTFLAGS")?);
        let cargo = |arguments: &[String]| {
            let mut cargo = command(&program);
            cargo.args(arguments).args(&line.config).current_dir(&folder);
            cargo.env("CARGO_ENCODED_RUSTFLAGS", &rustflags);
            cargo.envs(line.target_dir.iter().map(|path| ("CARGO_TARGET_DIR", path)));
            cargo
        };
        let graph = offline_first(line.offline, || cargo(arguments));
        let graph = graph.context("cannot ask Cargo how it builds the host's code")?;

        let mut metadata = words("metadata --no-deps --format-version=1", &[' ']);
        metadata.extend(arguments.iter().filter(|it| it.starts_with("--manifest-path=")).cloned());
        let metadata: Value = serde_json::from_str(&capture(&mut cargo(&metadata))?)?;
        let path = |key: &str| metadata[key].as_str().map(PathBuf::from);
        let workspace = path("workspace_root").context("Cargo names no workspace")?;

        let own = own_unit(&graph)?.clone();
        let mut libraries = BTreeMap::new();
        // Cargo may build a package in several ways. The one that this package uses comes first.
        for start in [&own].into_iter().chain(graph.roots()) {
            let units = graph.walk(start, |_| true).into_iter();
            for (stage, unit) in units.filter(|(_, unit)| unit.is_dependency()) {
                libraries.entry((stage, unit.package.clone())).or_insert_with(|| unit.clone());
            }
        }
        Ok(Self {
            lock_file: lock_file.unwrap_or(workspace.join("Cargo.lock")),
            build_dir: path("build_directory").or(path("target_directory")).unwrap_or_default(),
            rustflags: words(&rustflags, &['\x1f']),
            doubt: None,
            line,
            folder,
            workspace,
            graph,
            own,
            libraries,
        })
    }

    /// The `--config` and `-Z` options of the host's command.
    pub fn config(&self) -> &[String] {
        &self.line.config
    }

    pub fn is_offline(&self) -> bool {
        self.line.offline
    }

    /// The host's build of a package's library.
    pub fn library(&self, stage: Stage, package: &Package) -> Option<&Unit> {
        self.libraries.get(&(stage, package.clone()))
    }

    /// The host's build of the library in `folder`.
    pub fn library_in(&self, folder: &Path) -> Option<&Unit> {
        let mut units = self.libraries.iter().filter(|((stage, _), _)| *stage == Stage::Run);
        units
            .find(|(_, unit)| unit.package.folder().is_some_and(|it| is_same(it, folder)))
            .map(|it| it.1)
    }

    /// The checks that the host's code has in `unit`, once its rustflags have had their effect.
    pub fn checks(&self, unit: &Unit) -> Checks {
        let flag = |name| codegen_option(&self.rustflags, name);
        let switch = |name| flag(name).map(|it| !["n", "no", "off", "false"].contains(&&*it));
        // Cargo passes rustc only the settings that differ from rustc's defaults. By default debug
        // assertions are on at opt-level 0, and overflow checks follow debug assertions.
        let Checks { debug_assertions, overflow_checks } = unit.checks;
        let is_default = debug_assertions == (unit.opt_level == "0");
        let by_level = flag("opt-level").filter(|_| is_default).map(|level| level == "0");
        let asserts = switch("debug-assertions").or(by_level).unwrap_or(debug_assertions);
        let checks = if overflow_checks == debug_assertions { asserts } else { overflow_checks };
        Checks {
            debug_assertions: asserts,
            overflow_checks: switch("overflow-checks").unwrap_or(checks),
        }
    }

    /// Whether the host's code in `unit` has source lines, once its rustflags have had their effect.
    pub fn has_lines(&self, unit: &Unit) -> bool {
        let flag = codegen_option(&self.rustflags, "debuginfo");
        flag.map_or(unit.has_debug_info, |level| !["0", "none"].contains(&&*level))
    }

    /// The checks of this package's build script.
    pub fn script_checks(&self) -> Checks {
        let mut units = self.graph.units.iter();
        let script = units.find(|it| it.kind == Kind::Script && it.package == self.own.package);
        script.unwrap_or(&self.own).checks
    }

    /// The files that Cargo read to plan this build.
    pub fn configuration_files(&self) -> BTreeSet<PathBuf> {
        let packages = self.graph.units.iter().filter_map(|unit| unit.package.folder());
        let mut files: BTreeSet<_> =
            packages.chain([&self.workspace]).flat_map(|it| manifests(it)).collect();
        files.insert(self.workspace.join("Cargo.lock"));

        let home = env::var_os("CARGO_HOME").map(PathBuf::from);
        let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
        let folders = self.folder.ancestors().map(|it| it.join(".cargo")).chain(home);
        let mut pending: Vec<_> =
            folders.flat_map(|it| ["config.toml", "config"].map(|name| it.join(name))).collect();
        let options = self.config().iter().filter_map(|option| option.strip_prefix("--config="));
        pending.extend(options.map(|path| self.folder.join(path)));
        // Cargo has already refused files that include one another.
        while let Some(file) = pending.pop() {
            pending.extend(included_files(&file));
            files.insert(file);
        }
        files.retain(|file| file.is_file());
        files
    }

    /// The variables that could change this build's checks.
    pub fn configuration_variables(&self) -> Vec<String> {
        let own = self.own.profile.to_uppercase().replace('-', "_");
        let variables = |profile| {
            ["DEBUG_ASSERTIONS", "OVERFLOW_CHECKS"]
                .map(|key| format!("CARGO_PROFILE_{profile}_{key}"))
        };
        ["DEV", "RELEASE", &own].into_iter().flat_map(variables).collect()
    }
}

/// A package's manifest, and those above it, from which it may inherit.
pub fn manifests(folder: &Path) -> impl Iterator<Item = PathBuf> {
    folder.ancestors().map(|folder| folder.join("Cargo.toml")).filter(|file| file.is_file())
}

/// The files that one of Cargo's configuration files names under `include`.
fn included_files(file: &Path) -> Vec<PathBuf> {
    let config = script::read_toml(file).unwrap_or_default();
    let entries = config.get("include").and_then(toml::Value::as_array).into_iter().flatten();
    let paths = entries.filter_map(|entry| entry.get("path").unwrap_or(entry).as_str());
    paths.map(|path| file.with_file_name(path)).collect()
}

/// The graph of `cargo`. Cargo goes online only if a crate is missing, and the user allows it.
pub fn offline_first(must_stay_offline: bool, cargo: impl Fn() -> Command) -> Result<Graph> {
    match Graph::of(cargo().arg("--offline")) {
        Err(_) if !must_stay_offline => Graph::of(&mut cargo()),
        graph => graph,
    }
}

fn settings<'a>(line: &'a CommandLine, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    line.settings.iter().filter_map(move |setting| setting.strip_prefix(prefix))
}

fn alias(name: &str, folder: &Path) -> Option<Vec<String>> {
    let mut cargo = command(required("CARGO").ok()?.as_ref());
    cargo.args(["config", "get", "-Zunstable-options", "--format=json-value"]).current_dir(folder);
    let alias: Value =
        serde_json::from_str(&capture(cargo.arg(format!("alias.{name}"))).ok()?).ok()?;
    Some(match alias.as_str() {
        Some(text) => text.split_whitespace().map(String::from).collect(),
        None => strings(&alias).map(String::from).collect(),
    })
}

fn own_features() -> Result<BTreeSet<String>> {
    // `CARGO_FEATURE_*` loses the spelling: `a-b` and `A_b` are one variable there.
    Ok(words(&required("CARGO_CFG_FEATURE")?, &[',']).into_iter().collect())
}

/// Finds this package in the graph. That it is there, with the features that Cargo gave the script,
/// confirms that the graph describes the running build.
fn own_unit(graph: &Graph) -> Result<&Unit> {
    let (name, version) = (required("CARGO_PKG_NAME")?, required("CARGO_PKG_VERSION")?);
    let (folder, features) = (script::package_folder()?, own_features()?);
    let is_own = |unit: &&Unit| {
        let Package { name: its_name, version: its_version, .. } = &unit.package;
        let is_here = unit
            .package
            .folder()
            .map_or(unit.root_file.starts_with(&folder), |it| is_same(it, &folder));
        *its_name == name && *its_version == version && is_here && unit.features == features
    };
    let of_kind = |kind| {
        let reached = graph.roots().flat_map(|root| graph.walk(root, |_| true));
        let own = reached.filter(|(_, unit)| unit.kind == kind && is_own(unit));
        own.min_by_key(|(stage, _)| *stage).map(|(_, unit)| unit)
    };
    of_kind(Kind::Library).or_else(|| of_kind(Kind::Program)).or_else(|| of_kind(Kind::Macro)).with_context(|| {
        format!(
            "Cargo's plan for its current command has no {name} {version} with the features \
             {features:?}, so the kernels could differ from the host's code. Build with `cargo build`"
        )
    })
}

fn is_same(a: &Path, b: &Path) -> bool {
    a == b || a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
