//! Running Cargo for the GPU, and reading its messages.

use crate::architecture::Architecture;
use crate::inputs::Inputs;
use crate::options::Options;
use crate::package::Package;
use crate::project::{self, Project};
use crate::script::{self, capture, text};
use crate::sysroot::{self, PANIC_CRATE};
use crate::toolchain::Toolchain;
use anyhow::{Context, Result};
use cargo_metadata::Message;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

/// rustc's code for a second panic handler.
const DUPLICATE_LANG_ITEM: &str = "E0152";

/// Advice for the errors that the second build is apt to cause.
const HINTS: &[(&str, &str)] = &[
    (
        DUPLICATE_LANG_ITEM,
        "remove each `#[panic_handler]`, and device-atomic-build adds one that all crates share",
    ),
    (
        "E0463",
        "a GPU has no `std`. Mark the library `#![no_std]`, and put host dependencies under \
         `[target.'cfg(not(target_arch = \"nvptx64\"))'.dependencies]`",
    ),
];

/// Builds one package for one architecture after another.
pub struct Compiler<'a> {
    toolchain: &'a Toolchain,
    package: &'a Package,
    project: &'a Project,
    rustflags: &'a [String],
    manifest: PathBuf,
    cache: PathBuf,
    /// Shared by the project's packages, so that their build dependencies are built once.
    target_dir: PathBuf,
    _lock: File,
    inputs: Inputs,
    warnings: Vec<String>,
}

impl<'a> Compiler<'a> {
    /// `folder` is the script's own, in `OUT_DIR`.
    pub fn new(
        toolchain: &'a Toolchain,
        package: &'a Package,
        project: &'a Project,
        options: &'a Options,
        folder: &Path,
    ) -> Result<Self> {
        let shared = project::shared_folder(folder);
        let target_dir = shared.join("kernels");
        Ok(Self {
            toolchain,
            package,
            project,
            rustflags: &options.rustflags,
            manifest: project.write_workspace(package, folder)?,
            cache: options.cache.as_ref().map_or(shared, |cache| project.folder.join(cache)),
            _lock: script::lock(&target_dir)?,
            inputs: Inputs::new(&target_dir),
            target_dir,
            warnings: Vec::new(),
        })
    }

    /// Returns the file of kernels, which the next call overwrites.
    pub fn compile(&mut self, architecture: &Architecture) -> Result<PathBuf> {
        let sysroot =
            sysroot::get(self.toolchain, architecture, &self.cache, &self.project.folder)?;
        let mut flags = architecture.shared_flags();
        flags.push(format!("--sysroot={}", text(&sysroot)?));
        flags.extend(architecture.kernel_flags().iter().map(|&flag| flag.into()));
        flags.extend(architecture.feature().map(|name| format!("-Ctarget-feature=+{name}")));
        flags.extend_from_slice(self.rustflags);

        // A script is not told of `--offline`, so it goes online only for what is missing.
        let offline = capture(self.cargo("fetch", architecture, &flags).arg("--offline")).is_ok();
        let attempt = |rustc_flags: &[&str]| {
            let Package { name, version, .. } = self.package;
            let mut cargo = self.cargo("rustc", architecture, &flags);
            cargo.args(["--lib", "--crate-type=cdylib", "--profile=kernel"]);
            cargo.args(["--message-format=json", &format!("--package={name}@{version}")]);
            cargo.args(offline.then_some("--offline")).args(["--", "-Zunstable-options"]);
            Attempt::run(cargo.args(architecture.link_flags()).args(rustc_flags))
        };
        // Only rustc knows whether some crate has a panic handler. If so, that one is used.
        let mut built = attempt(&[&format!("--extern=force:{PANIC_CRATE}")])?;
        if built.has_error(DUPLICATE_LANG_ITEM) {
            built = attempt(&[])?;
        }
        if !built.succeeded {
            return Err(built.rejection(architecture).into());
        }

        for warning in built.rendered(|level| level == DiagnosticLevel::Warning) {
            // rustc calls every PTX version unstable, which the user cannot mend.
            let is_ours =
                warning.contains("unstable feature specified for `-Ctarget-feature`: `ptx");
            if !is_ours && !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
        let kernels = built.file(architecture.extension()).context("Cargo made no kernels")?;
        self.inputs.add(&kernels, &built.messages)?;
        Ok(kernels)
    }

    /// Tells Cargo of the warnings, and of all that the kernels were made from.
    pub fn report(self) -> Result<()> {
        for line in self.warnings.iter().flat_map(|warning| warning.trim_end().lines()) {
            // Cargo trims each line, which would misalign rustc's arrows.
            println!("cargo::warning=[gpu] {line}");
        }
        self.inputs.watch()
    }

    fn cargo(&self, subcommand: &str, architecture: &Architecture, flags: &[String]) -> Command {
        let mut cargo = self.toolchain.cargo(&self.target_dir, flags);
        cargo.args([subcommand, "--quiet", "--target", architecture.target()]);
        cargo.arg("--manifest-path").arg(&self.manifest).current_dir(&self.project.folder);
        // With any other base, the paths in dep-info might be relative.
        cargo.env("CARGO_BUILD_DEP_INFO_BASEDIR", self.target_dir.join("no-such-folder"));
        // Gives a cdylib's file a hash. Otherwise two builds of one name would share the file.
        cargo.env("__CARGO_DEFAULT_LIB_METADATA", "device-atomic-build");
        cargo
    }
}

/// What one run of Cargo said.
struct Attempt {
    succeeded: bool,
    messages: Vec<Message>,
    stderr: String,
}

impl Attempt {
    fn run(cargo: &mut Command) -> Result<Self> {
        let output = cargo.output().context("cannot start Cargo")?;
        Ok(Self {
            succeeded: output.status.success(),
            messages: Message::parse_stream(&output.stdout[..]).collect::<Result<_, _>>()?,
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        })
    }

    fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.messages.iter().filter_map(|message| match message {
            Message::CompilerMessage(compiler) => Some(&compiler.message),
            _ => None,
        })
    }

    fn rendered(&self, keep: fn(DiagnosticLevel) -> bool) -> impl Iterator<Item = String> {
        let kept = self.diagnostics().filter(move |diagnostic| keep(diagnostic.level));
        kept.filter_map(|diagnostic| diagnostic.rendered.clone())
    }

    fn has_error(&self, code: &str) -> bool {
        self.diagnostics().flat_map(|diagnostic| &diagnostic.code).any(|found| found.code == code)
    }

    fn file(&self, extension: &str) -> Option<PathBuf> {
        let mut files = self.messages.iter().flat_map(|message| match message {
            Message::CompilerArtifact(artifact) => &artifact.filenames[..],
            _ => &[],
        });
        files.rfind(|file| file.extension() == Some(extension)).map(PathBuf::from)
    }

    fn rejection(&self, architecture: &Architecture) -> Rejected {
        let errors: String = self.rendered(|level| level != DiagnosticLevel::Warning).collect();
        let hints = HINTS.iter().filter(|(code, _)| self.has_error(code));
        let hints: String = hints.map(|(_, hint)| format!("help: {hint}\n")).collect();
        let (name, cargo) = (&architecture.name, &self.stderr);
        Rejected(format!("the kernels do not build for {name}:\n\n{errors}{cargo}{hints}"))
    }
}

/// The messages of a build that failed.
#[derive(Debug)]
pub struct Rejected(String);

impl fmt::Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Rejected {}
