#![doc = include_str!("../README.md")]

mod architecture;
mod compile;
mod inputs;
mod options;
mod output;
mod package;
mod project;
mod script;
mod sysroot;
mod toolchain;

use anyhow::Result;
use architecture::Architecture;
use compile::{Compiler, Rejected};
use options::Options;
use output::Output;
use package::Package;
use project::Project;
use std::path::PathBuf;
use toolchain::Toolchain;

/// How to build one library's kernels.
///
/// ```no_run
/// use device_atomic_build::Kernels;
///
/// Kernels::new().architectures(["sm_75", "sm_90"]).ptx_version("8.4").build();
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "nothing is built until `build` is called"]
pub struct Kernels(Options);

impl Kernels {
    /// This package's library, optimized, for sm_75, by the compiler that builds the host's code.
    ///
    /// ```no_run
    /// device_atomic_build::Kernels::new().build();
    /// ```
    pub fn new() -> Self {
        Self::default()
    }

    /// Builds once for each of these GPUs.
    ///
    /// ```no_run
    /// device_atomic_build::Kernels::new().architectures(["sm_70", "sm_90a"]).build();
    /// ```
    pub fn architectures(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.0.architectures = strings(names);
        self
    }

    /// Raises the PTX version above each architecture's lowest. Newer PTX needs a newer driver.
    ///
    /// ```no_run
    /// // 128-bit atomics and vector adds need both.
    /// device_atomic_build::Kernels::new().architectures(["sm_90"]).ptx_version("8.4").build();
    /// ```
    pub fn ptx_version(mut self, version: impl Into<String>) -> Self {
        self.0.ptx_version = Some(version.into());
        self
    }

    /// Builds the library in another folder, given relative to this package.
    ///
    /// If this package depends on it, it gets the features that this package asks of it. If not,
    /// it gets those of this package's features that it also has.
    ///
    /// ```no_run
    /// device_atomic_build::Kernels::new().kernel_crate("../kernels").build();
    /// ```
    pub fn kernel_crate(mut self, folder: impl Into<PathBuf>) -> Self {
        self.0.kernel_crate = Some(folder.into());
        self
    }

    /// Builds with another Rust: a rustup toolchain, or a folder that holds `bin/rustc`.
    ///
    /// ```no_run
    /// device_atomic_build::Kernels::new().toolchain("1.95.0").build();
    /// ```
    pub fn toolchain(mut self, name_or_folder: impl Into<String>) -> Self {
        self.0.toolchain = Some(name_or_folder.into());
        self
    }

    /// Leaves features that only a host can build out of the kernels, and `default` with them.
    ///
    /// ```no_run
    /// device_atomic_build::Kernels::new().without_features(["std"]).build();
    /// ```
    pub fn without_features(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.0.without_features = strings(names);
        self
    }

    /// Gives rustc more flags, for the library and its dependencies.
    ///
    /// ```no_run
    /// device_atomic_build::Kernels::new().rustflags(["-Coverflow-checks=on"]).build();
    /// ```
    pub fn rustflags(mut self, flags: impl IntoIterator<Item: Into<String>>) -> Self {
        self.0.rustflags = strings(flags);
        self
    }

    /// Replaces `KERNEL` in the variables' names, for a script that builds several libraries.
    ///
    /// ```no_run
    /// // Sets SOLVER_PTX and SOLVER_LOOKUP.
    /// device_atomic_build::Kernels::new().kernel_crate("solver").prefix("SOLVER").build();
    /// ```
    pub fn prefix(mut self, prefix: impl Into<String>) -> Self {
        self.0.prefix = prefix.into();
        self
    }

    /// Builds the kernels, and tells Cargo what they were made from. A failure fails the build.
    ///
    /// ```no_run
    /// device_atomic_build::Kernels::new().build();
    /// ```
    pub fn build(self) {
        let Err(error) = run(self.0.overridden()) else { return };
        if let Some(rejected) = error.downcast_ref::<Rejected>() {
            // Cargo shows a failed script's stderr as it is, which keeps rustc's layout.
            eprintln!("{rejected}");
            std::process::exit(1);
        }
        format!("{error:#}").lines().for_each(|line| println!("cargo::error={line}"));
    }
}

fn strings(items: impl IntoIterator<Item: Into<String>>) -> Vec<String> {
    items.into_iter().map(Into::into).collect()
}

fn run(options: Options) -> Result<()> {
    let output = Output::new(&options.prefix)?;
    let architectures = Architecture::parse_all(&options)?;
    // The kernels' own build runs the script again.
    if architecture::is_gpu(&script::required("TARGET")?) {
        return output.stand_in();
    }
    if options.skip {
        println!("cargo::warning=the kernels were skipped, so this build cannot run on a GPU");
        println!("cargo::rustc-cfg=kernels_skipped");
        return output.stand_in();
    }
    let toolchain = Toolchain::find(options.toolchain.as_deref())?;
    architectures.iter().try_for_each(|architecture| toolchain.check(architecture))?;
    let (package, project) = (Package::find(&options)?, Project::find()?);

    let mut compiler = Compiler::new(&toolchain, &package, &project, &options, output.folder())?;
    for architecture in &architectures {
        output.keep(architecture, &compiler.compile(architecture)?)?;
    }
    compiler.report()?;
    output.publish(&architectures)
}
