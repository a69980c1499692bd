#![doc = include_str!("../README.md")]

mod architecture;
mod device;
mod diagnostics;
mod graph;
mod host;
mod link;
mod options;
mod output;
mod recheck;
mod run;
mod script;
mod sysroot;
mod toolchain;

use diagnostics::Rejected;
use options::Request;
use std::path::PathBuf;

/// How to build one library's kernels.
///
/// ```no_run
/// use device_atomic_build::Kernels;
///
/// Kernels::new().architectures(["sm_75", "sm_90"]).ptx_version("8.4").build();
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "nothing is built until `build` is called"]
pub struct Kernels(Request);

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
    pub fn architectures(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with("architectures", names)
    }

    /// Raises the PTX version above each architecture's lowest. Newer PTX needs a newer driver.
    ///
    /// ```no_run
    /// // 128-bit atomics and vector adds need both.
    /// device_atomic_build::Kernels::new().architectures(["sm_90"]).ptx_version("8.4").build();
    /// ```
    pub fn ptx_version(self, version: impl Into<String>) -> Self {
        self.with("ptx_version", [version])
    }

    /// Builds the library in another folder, given relative to this package.
    ///
    /// If the host's build has that library too, it gets the same features. If not, it gets those
    /// of this package's features that it also has.
    ///
    /// ```no_run
    /// device_atomic_build::Kernels::new().kernel_crate("../kernels").build();
    /// ```
    pub fn kernel_crate(self, folder: impl Into<PathBuf>) -> Self {
        self.with("kernel_crate", [folder.into().to_string_lossy()])
    }

    /// Builds with another Rust: a rustup toolchain, or a folder that holds `bin/rustc`.
    ///
    /// ```no_run
    /// device_atomic_build::Kernels::new().toolchain("1.95.0").build();
    /// ```
    pub fn toolchain(self, name_or_folder: impl Into<String>) -> Self {
        self.with("toolchain", [name_or_folder])
    }

    /// Leaves features that only a host can build out of the kernels, along with any feature that
    /// turns one of them on. Name a dependency's feature as `PACKAGE/FEATURE`.
    ///
    /// ```no_run
    /// device_atomic_build::Kernels::new().without_features(["std", "mesh/rayon"]).build();
    /// ```
    pub fn without_features(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with("without_features", names)
    }

    /// Gives rustc more flags, for the library and its dependencies.
    ///
    /// ```no_run
    /// device_atomic_build::Kernels::new().rustflags(["-Copt-level=s"]).build();
    /// ```
    pub fn rustflags(self, flags: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with("rustflags", flags)
    }

    /// Replaces `KERNEL` in the variables' names, for a script that builds several libraries.
    ///
    /// ```no_run
    /// // Sets SOLVER_PTX and SOLVER_LOOKUP.
    /// device_atomic_build::Kernels::new().kernel_crate("solver").prefix("SOLVER").build();
    /// ```
    pub fn prefix(self, prefix: impl Into<String>) -> Self {
        self.with("prefix", [prefix])
    }

    /// Builds the kernels, and tells Cargo what they were made from. A failure fails the build.
    ///
    /// The kernels are built once the whole script has run, so that they see all that it generates.
    /// For that the script is run twice, and the first run does not return from this call.
    ///
    /// ```no_run
    /// device_atomic_build::Kernels::new().build();
    /// ```
    pub fn build(self) {
        if script::rerun::send_to_parent(&self.0) {
            return;
        }
        let Err(error) = run::run() else { std::process::exit(0) };
        if error.is::<Rejected>() || recheck::Recheck::requested().is_some() {
            // Cargo shows a failed script's stderr as it is, which keeps rustc's layout.
            eprintln!("{error:#}");
            std::process::exit(1);
        }
        format!("{error:#}").lines().for_each(|line| println!("cargo::error={line}"));
        std::process::exit(0)
    }

    fn with(mut self, method: &str, values: impl IntoIterator<Item: Into<String>>) -> Self {
        self.0.insert(method.into(), values.into_iter().map(Into::into).collect());
        self
    }
}
