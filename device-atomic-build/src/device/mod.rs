//! The kernels' build: Cargo compiles the library and its dependencies for a GPU.

mod inputs;
mod library;
mod plan;
mod workspace;

use crate::architecture::Architecture;
use crate::diagnostics::Diagnostics;
use crate::graph::{Graph, Package, Unit};
use crate::host::{self, Host};
use crate::link::{self, Crates, Sources};
use crate::options::Options;
use crate::script::results::{self, Results};
use crate::script::{self, digest, text};
use crate::sysroot;
use crate::toolchain::Toolchain;
use anyhow::{Context, Result};
use inputs::Inputs;
use plan::Plan;
use serde_json::Value;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use workspace::{PROFILE, Workspace};

/// Builds one library for one architecture after another.
pub struct Builder<'a> {
    toolchain: &'a Toolchain,
    host: &'a Host,
    options: &'a Options,
    results: &'a Results,
    /// This library's own folder, in `OUT_DIR`.
    folder: &'a Path,
    /// Holds `core`.
    cache: PathBuf,
    /// Shared by the project's packages and profiles, so that dependencies are built once.
    target_dir: PathBuf,
    plan: Plan<'a>,
    inputs: Inputs,
    warnings: Vec<String>,
}

impl<'a> Builder<'a> {
    pub fn new(
        toolchain: &'a Toolchain,
        host: &'a Host,
        options: &'a Options,
        results: &'a Results,
        folder: &'a Path,
    ) -> Result<Self> {
        // `cargo install` builds in a temporary folder, and must leave the project's alone.
        let is_inside = folder.starts_with(&host.build_dir);
        let shared = if is_inside { host.build_dir.join("device-atomic") } else { folder.into() };
        let target_dir = shared.join("kernels");
        Ok(Self {
            toolchain,
            host,
            options,
            results,
            folder,
            cache: options.cache.as_ref().map_or(shared, |cache| host.workspace.join(cache)),
            plan: Plan::new(host, options, folder.join("workspace"))?,
            inputs: Inputs::new(&target_dir),
            target_dir,
            warnings: Vec::new(),
        })
    }

    /// Writes the kernels for one architecture to `file`.
    pub fn build(&mut self, architecture: &Architecture, file: &Path) -> Result<()> {
        let (toolchain, host, target_dir) = (self.toolchain, self.host, self.target_dir.clone());
        let flags = [architecture.flags(), self.options.rustflags.clone()].concat();
        let mut cargo = Cargo { toolchain, host, architecture, target_dir, flags };
        let graph = self.plan.settle(&cargo)?;

        let builds_std = graph.units.iter().any(|unit| unit.is_std);
        // The user's `build-std` must not apply to our own build of `core`.
        let roots = host.folder.ancestors().last().filter(|_| builds_std);
        let sysroot =
            sysroot::get(toolchain, architecture, &self.cache, roots.unwrap_or(&host.folder))?;
        cargo.flags.insert(0, format!("--sysroot={}", text(&sysroot)?));

        let library = plan::library_of(&graph)?;
        let mut command = cargo.command("rustc", &self.plan.workspace);
        command.args(["--lib", "--crate-type=rlib", "--package", &library.id]);
        command.args(["--offline", "--message-format=json", "-vv"]);
        command.env(results::VARIABLE, &self.results.file);
        if builds_std {
            toolchain.limit_build_std(&mut command);
        }
        // Cargo gives the host's compiler relative paths, which `file!()` and panics show.
        let prefix = format!("{}{}", text(&host.workspace)?, std::path::MAIN_SEPARATOR);
        command.arg("--").arg(format!("--remap-path-prefix={prefix}="));

        let lock = script::lock(&self.target_dir)?;
        let messages = self.compile(&mut command, library, architecture)?;
        let scratch = self.folder.join("link");
        let mut flags = cargo.flags;
        flags.push(format!("-Copt-level={}", self.options.opt_level()));
        let link = link::Job::prepare(Crates::of(&messages, &library.id), flags, file, &scratch)?;
        // The link is the slow part, and other packages need not wait for it.
        drop(lock);
        let Some(link) = link else { return Ok(()) };
        let sources = Sources::of(&messages, &library.id, &host.workspace);
        link.run(toolchain, architecture, &sysroot, self.plan.has_lines().then_some(&sources))
    }

    /// Runs Cargo, and returns its messages.
    fn compile(
        &mut self,
        cargo: &mut Command,
        library: &Unit,
        architecture: &Architecture,
    ) -> Result<Vec<Value>> {
        let log = self.folder.join("cargo.log");
        let child = cargo.stdout(Stdio::piped()).stderr(File::create(&log)?).spawn();
        let mut child = child.context("cannot start Cargo")?;
        let (mut messages, mut diagnostics) = (Vec::new(), Diagnostics::default());
        // Reading as Cargo prints keeps the scripts' lines even if this build is interrupted.
        for line in BufReader::new(child.stdout.take().context("Cargo has no output")?).split(b'\n')
        {
            let line = String::from_utf8_lossy(&line?).into_owned();
            let Ok(mut message @ Value::Object(_)) = serde_json::from_str(&line) else {
                self.inputs.add_line(&line);
                continue;
            };
            self.inputs.add_message(&message)?;
            if message["reason"] != "compiler-message" {
                messages.push(message);
                continue;
            }
            // Under `-vv`, Cargo also shows the warnings of crates that the user cannot edit.
            let package = message["package_id"].as_str().and_then(Package::parse);
            if package.is_some_and(|it| it.folder().is_some())
                || message["message"]["level"] != "warning"
            {
                diagnostics.0.push(message["message"].take());
            }
        }

        if !child.wait()?.success() {
            let log = String::from_utf8_lossy(&std::fs::read(log)?).into_owned();
            let error = log.find("\nerror").map_or(&*log, |start| &log[start + 1..]);
            let added = self.plan.workspace.added_features();
            let advice = added.first().map(|first| {
                format!(
                    "as in the host's build, these features are on: {}. If one is for hosts only, {}",
                    added.join(", "),
                    plan::how_to_leave_out(first)
                )
            });
            return Err(diagnostics.rejection(&architecture.name, error, advice).into());
        }
        for warning in diagnostics.warnings() {
            if !self.warnings.iter().any(|known| known == warning) {
                self.warnings.push(warning.into());
            }
        }
        let is_own_script = |message: &&Value| {
            message["reason"] == "build-script-executed" && message["package_id"] == library.id
        };
        if let Some(script) =
            messages.iter().find(is_own_script).filter(|_| library.id == self.host.own.id)
        {
            self.results.ensure_adopted(script)?;
        }
        Ok(messages)
    }

    /// Tells Cargo of the warnings, and of all that the kernels were made from. Returns a digest of
    /// the choices that were taken from the host's build.
    pub fn finish(mut self) -> Result<String> {
        for line in self.warnings.iter().flat_map(|warning| warning.trim_end().lines()) {
            // Cargo trims each line, which would misalign rustc's arrows.
            println!("cargo::warning=[gpu] {line}");
        }
        self.inputs.files.extend(self.host.configuration_files());
        self.inputs.variables.extend(self.host.configuration_variables());
        self.inputs.watch(&self.results.out_dir)?;
        let manifest = self.plan.workspace.manifest_path();
        let files =
            [script::read(&manifest)?, script::read(&manifest.with_file_name("Cargo.lock"))?];
        Ok(digest((files, self.host.config())))
    }
}

/// Cargo, set up for one architecture.
struct Cargo<'a> {
    toolchain: &'a Toolchain,
    host: &'a Host,
    architecture: &'a Architecture,
    target_dir: PathBuf,
    flags: Vec<String>,
}

impl Cargo<'_> {
    /// Writes `workspace`, and asks what building it would do.
    fn graph(&self, workspace: &Workspace) -> Result<Graph> {
        workspace.write(self.host)?;
        let graph =
            host::offline_first(self.host.is_offline(), || self.command("build", workspace));
        graph.context("cannot plan the kernels' build")
    }

    fn command(&self, subcommand: &str, workspace: &Workspace) -> Command {
        let mut cargo = self.toolchain.cargo(&self.target_dir, &self.flags);
        cargo.args([subcommand, "--profile", PROFILE, "--target", self.architecture.target()]);
        cargo.args(self.host.config().iter().filter(|option| option.starts_with("--config=")));
        cargo.arg("--manifest-path").arg(workspace.manifest_path()).current_dir(&self.host.folder);
        cargo
    }
}
