//! A user's project, and the settings of one build of it.

use anyhow::Result;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use xshell::{Cmd, Shell};
use xtask::cuda::Cuda;
use xtask::dependant::{self, Probed};
use xtask::toolchain::Rust;

/// The tests share the sources and the target folder, and so take turns.
static SOURCES: LazyLock<Mutex<PathBuf>> = LazyLock::new(|| {
    let sources = folder().join("a b é");
    dependant::copy_to(&sources).expect("the library can be packaged");
    Mutex::new(sources)
});

/// Variables that must not be inherited from the environment that runs the tests.
const CLEARED: [&str; 10] = [
    "CUDA_PATH",
    "CXX",
    "CXXFLAGS",
    "HIPCXX",
    "NVCC",
    "RUSTC_BOOTSTRAP",
    "RUSTC_WORKSPACE_WRAPPER",
    "RUSTC_WRAPPER",
    "RUSTFLAGS",
    "CARGO_ENCODED_RUSTFLAGS",
];

/// The folder under which the tests write everything.
pub fn folder() -> PathBuf {
    xtask::target_dir().join("probe-tests")
}

/// `ci/dependant` with the packaged library beside it. It starts on stable Rust, with no CUDA.
pub struct Project {
    pub sources: MutexGuard<'static, PathBuf>,
    sh: Shell,
    variables: BTreeMap<&'static str, OsString>,
}

impl Project {
    pub fn new() -> Result<Self> {
        let sources = SOURCES.lock().unwrap_or_else(PoisonError::into_inner);
        let sh = Rust::device()?.shell()?;
        sh.change_dir(sources.join("dependant"));
        sh.set_var("CARGO_TARGET_DIR", folder().join("target é"));
        sh.set_var("CARGO_PROFILE_DEV_DEBUG", "false");
        sh.set_var("CARGO_INCREMENTAL", "0");
        let mut project = Self { sources, sh, variables: BTreeMap::new() };
        project.set("NVCC", "no-such-nvcc").set("HIPCXX", "no-such-hipcc");
        // Cargo does not rerun the build script when a rustc wrapper changes. Force a rerun, so
        // that no test sees the results of another's probes.
        project.touch("probes/rust/empty.rs")?;
        Ok(project)
    }

    pub fn set(&mut self, name: &'static str, value: impl AsRef<OsStr>) -> &mut Self {
        self.variables.insert(name, value.as_ref().into());
        self
    }

    pub fn unset(&mut self, name: &str) -> &mut Self {
        self.variables.remove(name);
        self
    }

    pub fn rustflags(&mut self, flags: &[&str]) -> &mut Self {
        self.set("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
    }

    pub fn nvcc(&mut self, cuda: &Cuda) -> &mut Self {
        self.set("NVCC", cuda.tool("nvcc"))
    }

    /// A command with the project's folder and settings.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Cmd<'_> {
        let command = CLEARED.iter().fold(self.sh.cmd(program.as_ref()), Cmd::env_remove);
        command.envs(&self.variables)
    }

    /// Runs Cargo with these space-separated arguments.
    pub fn cargo(&self, arguments: &str) -> Result<Probed> {
        Probed::by(self.command(Rust::device()?.tool("cargo")).args(arguments.split(' ')))
    }

    /// Runs `cargo check` for this machine. `--target` keeps the rustflags from build scripts.
    pub fn check(&self) -> Result<Probed> {
        self.cargo("check --lib --target=host-tuple")
    }

    /// The same, with the probes run afresh.
    pub fn recheck(&self) -> Result<Probed> {
        self.touch("probes/rust/empty.rs")?;
        self.check()
    }

    /// [`check`](Self::check) with the C++ probes.
    pub fn check_cxx(&self) -> Result<Probed> {
        self.cargo("check --lib --target=host-tuple --features=cxx")
    }

    /// Marks one of the library's files as changed.
    pub fn touch(&self, file: &str) -> Result<()> {
        let path = self.sources.join("device-atomic").join(file);
        Ok(fs::write(&path, fs::read(&path)?)?)
    }
}

/// Writes a shell script, and returns its path.
pub fn script(name: &str, text: &str) -> Result<PathBuf> {
    let path = folder().join("scripts").join(name);
    xtask::shell()?.write_file(&path, format!("#!/bin/sh\n{text}\n"))?;
    fs::set_permissions(&path, Permissions::from_mode(0o755))?;
    Ok(path)
}

/// A wrapper for rustc that ends every probe with this exit status, and runs rustc for all else.
pub fn ending_probes_with(status: u8) -> Result<PathBuf> {
    let text = format!(r#"case "$*" in *probes/rust/*) exit {status};; esac; exec "$@""#);
    script(&format!("probes-end-with-{status}"), &text)
}

/// Asserts that the build script failed the build, with one error line that has all of `words`.
#[track_caller]
pub fn assert_refused(build: Result<Probed>, words: &[&str]) {
    let log = build.err().expect("the build should fail").to_string();
    let ours = |line: &&str| line.starts_with("error: device-atomic@");
    let error = log.lines().find(ours).unwrap_or_else(|| panic!("no error of ours:\n{log}"));
    assert!(words.iter().all(|word| error.contains(word)), "{words:?} are not all in: {error}");
    assert!(!log.contains("panicked") && !log.contains("LLVM ERROR"), "{log}");
}

#[track_caller]
pub fn assert_quiet(build: &Probed) {
    assert!(!build.log.lines().any(|line| line.starts_with("warning")), "{}", build.log);
}
