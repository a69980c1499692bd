//! The ways in which tests and benchmarks have their kernels built.

use crate::toolchain::{Rust, TARGET, device_sysroot};
use crate::{builder, cuda, target_dir};
use anyhow::Result;
use std::fmt;
use std::path::{Path, PathBuf};
use xshell::{Cmd, Shell, cmd};

/// One way to build device code: `Build::sm(90).ptx(84).backend("cas")`.
///
/// It displays as `sm_90-ptx84-cas`, which names its output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Build {
    /// The GPU generation.
    pub sm: u32,
    ptx: Option<u32>,
    backend: Option<&'static str>,
    without: Option<&'static str>,
    debug: bool,
    dev: bool,
    opt_level: Option<&'static str>,
    features: &'static [&'static str],
}

impl Build {
    /// An optimized build for `sm`, with its lowest PTX version and the probed backend.
    pub const fn sm(sm: u32) -> Self {
        Self {
            sm,
            ptx: None,
            backend: None,
            without: None,
            debug: false,
            dev: false,
            opt_level: None,
            features: &[],
        }
    }

    /// Raises the PTX version: 84 is 8.4.
    pub const fn ptx(self, version: u32) -> Self {
        Self { ptx: Some(version), ..self }
    }

    /// Overrides the backend.
    pub const fn backend(self, name: &'static str) -> Self {
        Self { backend: Some(name), ..self }
    }

    /// Builds as if a probe had not found `ability`.
    pub const fn without(self, ability: &'static str) -> Self {
        Self { without: Some(ability), ..self }
    }

    /// Builds at opt-level 0, with debug assertions and overflow checks. The suites leave out their
    /// slowest kernels under `cfg(unoptimized)`.
    pub const fn debug(self) -> Self {
        Self { debug: true, ..self }
    }

    /// Builds as a user's plain `cargo build` does: optimized, with debug assertions and overflow checks.
    pub const fn dev(self) -> Self {
        Self { dev: true, ..self }
    }

    /// Builds at another opt-level than 3, such as `"z"`.
    pub const fn opt_level(self, level: &'static str) -> Self {
        Self { opt_level: Some(level), ..self }
    }

    /// Turns on features of the package.
    pub const fn features(self, features: &'static [&'static str]) -> Self {
        Self { features, ..self }
    }

    /// The flags for which the builder has no option of its own.
    fn rustflags(self) -> Vec<String> {
        let mut flags = Vec::new();
        flags.extend(self.backend.map(|name| format!("--cfg=device_atomic_backend=\"{name}\"")));
        flags.extend(self.without.map(|ability| format!("--cfg=device_atomic_no_{ability}")));
        if self.debug {
            flags.extend(
                ["-Copt-level=0", "-Cdebug-assertions=on", "--cfg=unoptimized"].map(String::from),
            );
        }
        flags.extend(self.opt_level.map(|level| format!("-Copt-level={level}")));
        flags
    }

    /// `cargo SUBCOMMAND` for the library of `package`, as the GPU sees it. This is for clippy,
    /// rustdoc and `cargo check`, which make no kernels. `sh` is [`Rust::shell`].
    pub fn cargo<'a>(self, sh: &'a Shell, subcommand: &str, package: &str) -> Result<Cmd<'a>> {
        let (cargo, features) = (Rust::device()?.tool("cargo"), self.features.join(","));
        let mut flags = self.rustflags();
        flags.push(format!("--sysroot={}", device_sysroot()?.display()));
        flags.push(format!("-Ctarget-cpu=sm_{}", self.sm));
        flags.extend(self.ptx.map(|version| format!("-Ctarget-feature=+ptx{version}")));
        let flags = flags.join("\x1f");
        Ok(cmd!(sh, "{cargo} {subcommand} --release --lib --package {package} --features={features} --target {TARGET}")
            .env("CARGO_TARGET_DIR", target_dir().join("device"))
            .env("CARGO_ENCODED_RUSTFLAGS", &flags)
            .env("CARGO_ENCODED_RUSTDOCFLAGS", flags + "\x1f-Dwarnings"))
    }

    /// Builds the kernels of `package`, and returns their PTX file. `sh` is
    /// [`builder::shell`], in the package's workspace. `suite` is one more feature.
    pub fn compile(self, sh: &Shell, package: &str, suite: Option<&str>) -> Result<PathBuf> {
        let version = self.ptx.map(|version| format!("{}.{}", version / 10, version % 10));
        let _version = sh.push_env("DEVICE_ATOMIC_PTX_VERSION", version.unwrap_or_default());
        let _flags = sh.push_env("DEVICE_ATOMIC_RUSTFLAGS", self.rustflags().join(" "));
        let features = [self.features, suite.as_slice()].concat();
        let profile = if self.dev { "dev" } else { "release" };
        let ptx = builder::build(sh, package, &features, profile, &format!("sm_{}", self.sm))?;

        let folder = target_dir().join("ptx").join(package).join(suite.unwrap_or_default());
        let kept = folder.join(format!("{self}.ptx"));
        // An untouched file need not be assembled again.
        if !sh.read_binary_file(&kept).is_ok_and(|old| old == ptx) {
            sh.write_file(&kept, ptx)?;
        }
        Ok(kept)
    }

    /// Has ptxas check a PTX file of this build. It takes a third of the time without optimizing.
    pub fn assemble(self, ptx: &Path) -> Result<()> {
        // Linking would copy each function of an unoptimized build into each kernel, for minutes.
        let unoptimized = self.debug || self.opt_level == Some("0");
        let mut flags = vec![cuda::QUICKLY];
        flags.extend(unoptimized.then_some("--compile-only"));
        cuda::assemble(ptx, self.sm, &flags).map(drop)
    }
}

impl fmt::Display for Build {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "sm_{}", self.sm)?;
        if let Some(version) = self.ptx {
            write!(f, "-ptx{version}")?;
        }
        if let Some(ability) = self.without {
            write!(f, "-no_{ability}")?;
        }
        if let Some(level) = self.opt_level {
            write!(f, "-opt{level}")?;
        }
        let checks = [self.debug.then_some(&"debug"), self.dev.then_some(&"dev")];
        let mut tags = self.backend.iter().chain(checks.into_iter().flatten()).chain(self.features);
        tags.try_for_each(|tag| write!(f, "-{tag}"))
    }
}

#[cfg(test)]
mod tests {
    use super::Build;

    #[test]
    fn a_label_names_every_choice() {
        let build = Build::sm(90).ptx(84).opt_level("z").backend("cas");
        assert_eq!(build.to_string(), "sm_90-ptx84-optz-cas");
    }
}
