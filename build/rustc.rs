//! Compiles the programs in `probes/rust` with the same settings as the crate itself.

use std::error::Error;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The real build's compiler, with its wrappers, target and rustflags.
#[derive(Clone)]
pub struct Rustc {
    program: OsString,
    arguments: Vec<OsString>,
    out_dir: PathBuf,
    pub version: rustc_version::VersionMeta,
}

impl Rustc {
    pub fn new(target: &str, out_dir: &Path) -> Result<Self, Box<dyn Error>> {
        let mut chain = ["RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER", "RUSTC"]
            .into_iter()
            .filter_map(env::var_os)
            .filter(|program| !program.is_empty());
        let program = chain.next().ok_or("Cargo did not set `RUSTC`")?;
        let rustflags = env::var("CARGO_ENCODED_RUSTFLAGS")?;
        let rustflags = rustflags.split('\x1f').filter(|flag| !flag.is_empty());
        // Use the crate's own name, because `RUSTC_BOOTSTRAP` can list the crates that it applies
        // to.
        let fixed = ["--crate-name=device_atomic", "--edition=2024", "--target", target];
        let mut arguments: Vec<_> =
            chain.chain(fixed.into_iter().chain(rustflags).map(OsString::from)).collect();
        // rustc refuses this flag if it is given twice.
        if !arguments.iter().any(|flag| flag.to_string_lossy().starts_with("--cap-lints")) {
            arguments.push("--cap-lints=allow".into());
        }
        let out_dir = out_dir.join("probes");
        fs::create_dir_all(&out_dir)?;
        Ok(Self { program, arguments, out_dir, version: rustc_version::version_meta()? })
    }

    /// The same compiler, set up to build the probes without `core`. Under `-Zbuild-std`, there is
    /// no prebuilt `core` for them to use.
    pub fn without_core(&self) -> Self {
        let mut rustc = self.clone();
        rustc.arguments.push("--cfg=no_core".into());
        rustc
    }

    /// Whether the compiler accepts a valid program and rejects an invalid one. Only then does a
    /// probe's result mean anything.
    pub fn can_be_asked(&self) -> bool {
        self.accepts("empty", &[]) && !self.accepts("empty", &["must_fail".into()])
    }

    pub fn accepts(&self, probe: &str, cfgs: &[String]) -> bool {
        let cfgs = cfgs.iter().map(|cfg| format!("--cfg={cfg}"));
        self.compile(probe, "rlib", cfgs.chain(["--emit=metadata".into()]))
    }

    /// Returns the assembly for `probe`, if it compiles.
    pub fn assembly(&self, probe: &str) -> Option<String> {
        let flags = ["--emit=asm", "-Copt-level=1", "-Ccodegen-units=1"].map(String::from);
        // Some compilers write no assembly. An earlier run's file must not be mistaken for their
        // output.
        let file = self.out_dir.join("device_atomic.s");
        let _ = fs::remove_file(&file);
        self.compile(probe, "rlib", flags).then(|| fs::read_to_string(file).ok())?
    }

    /// Whether `probe` links with the static `library` in `folder`, under the settings of a GPU
    /// kernel.
    pub fn links(&self, probe: &str, folder: &Path, library: &str) -> bool {
        let library = [format!("-Lnative={}", folder.display()), format!("-lstatic={library}")];
        let flags = ["-Clto", "-Copt-level=1", "-Clink-arg=--no-undefined"].map(String::from);
        self.compile(probe, "cdylib", flags.into_iter().chain(library))
    }

    /// The folder where rustup installs `llvm-tools`. This ignores the rustflags, because they may
    /// name another sysroot.
    pub fn tools(&self) -> Option<PathBuf> {
        let output = Command::new(env::var_os("RUSTC")?).arg("--print=target-libdir").output();
        Some(Path::new(String::from_utf8(output.ok()?.stdout).ok()?.trim()).with_file_name("bin"))
    }

    /// LLVM's data layout for the target.
    pub fn data_layout(&self) -> Option<String> {
        let emits = |rustc: &Self| rustc.compile("empty", "rlib", ["--emit=llvm-ir".into()]);
        (emits(self) || emits(&self.without_core())).then_some(())?;
        let code = fs::read_to_string(self.out_dir.join("device_atomic.ll")).ok()?;
        let layout = code.lines().find_map(|line| line.strip_prefix("target datalayout = "))?;
        Some(layout.trim_matches('"').into())
    }

    fn compile(&self, probe: &str, kind: &str, flags: impl IntoIterator<Item = String>) -> bool {
        Command::new(&self.program)
            .args(&self.arguments)
            .arg(format!("--crate-type={kind}"))
            .args(flags)
            .arg("--out-dir")
            .arg(&self.out_dir)
            .arg(format!("probes/rust/{probe}.rs"))
            // A probe that crashes the compiler must leave no report in the source tree.
            .env("RUSTC_ICE", "0")
            .output()
            .is_ok_and(|output| output.status.success())
    }
}

/// The values of one of the target's cfgs, as Cargo reports them.
pub fn cargo_cfg(name: &str) -> Vec<String> {
    let values = env::var(format!("CARGO_CFG_{}", name.to_uppercase()));
    values.iter().flat_map(|values| values.split(',')).map(String::from).collect()
}
