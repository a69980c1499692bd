//! After each kind of change to a project, the kernel computes what the host's code does.
//!
//! One project goes through the rows of a table in turn. Its library has one function, which the
//! program prints and the kernel stores. The optimizer turns that into a constant in the PTX.

mod table;

use crate::project::{Project, ensure_fresh, failure, stores};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use table::{Outcome, ROWS, Row};
use xtask::{capture, root, standalone};

const LIBRARY: &str = r#"#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]
pub const PTX: &str = include_str!(env!("KERNEL_PTX"));
pub fn value() -> u32 {
    7000 + dep::VALUE + remote::VALUE + include!("term.rs")
}
#[cfg(target_arch = "nvptx64")]
#[unsafe(no_mangle)]
extern "ptx-kernel" fn kernel(out: &mut u32) { *out = value(); }
"#;

const PROGRAM: &str = r#"fn main() {
    print!("{:?}\n{}", std::panic::catch_unwind(library::value).ok(), library::PTX)
}"#;

/// A path dependency, in a workspace of its own.
const DEP: &str = r#"#![no_std]
#[cfg(any(feature = "std", feature = "os"))]
extern crate std;
pub const VALUE: u32 = 100 * cfg!(feature = "double") as u32;
pub const ASSERTS: bool = cfg!(debug_assertions);
"#;

/// A git dependency, whose source and build script each read a variable.
const REMOTE: &str = r#"#![no_std]
const IN_SOURCE: u32 = match option_env!("IN_SOURCE") { Some(it) => it.len() as u32, None => 0 };
pub const VALUE: u32 = IN_SOURCE + 10 * env!("PASSED").len() as u32;
"#;
const REMOTE_SCRIPT: &str = r#"fn main() {
    println!("cargo::rerun-if-env-changed=IN_SCRIPT");
    println!("cargo::rustc-env=PASSED={}", std::env::var("IN_SCRIPT").unwrap_or_default());
}"#;

/// The project's files, before a row changes them.
fn files() -> BTreeMap<&'static str, String> {
    let package = |name: &str, more: &str| {
        format!("package = {{ name = '{name}', version = '1.0.0', edition = '2024' }}\n{more}\n")
    };
    let application = "workspace.exclude = ['other', 'a', 'b']
        dependencies.library.path = 'library'";
    let library = format!(
        "build-dependencies.device-atomic-build.path = {:?}
        dependencies.dep.path = '../other/dep'
        dependencies.middle.path = '../other/middle'
        dependencies.remote.git = '{{URL}}'",
        root().join("device-atomic-build")
    );
    let features = "features = { double = [], std = [], os = [], files = ['std'] }";
    let other = "workspace.members = ['dep', 'middle']\nworkspace.dependencies.dep.path = 'dep'\n";
    BTreeMap::from([
        ("Cargo.toml", package("agreement", application)),
        ("src/main.rs", PROGRAM.into()),
        ("library/Cargo.toml", package("library", &library)),
        ("library/build.rs", "fn main() { device_atomic_build::Kernels::new().build() }".into()),
        ("library/src/lib.rs", LIBRARY.into()),
        ("library/src/term.rs", "0".into()),
        ("library/table.txt", "0".into()),
        ("other/Cargo.toml", other.into()),
        ("other/dep/Cargo.toml", package("dep", features)),
        ("other/dep/src/lib.rs", DEP.into()),
        ("other/middle/Cargo.toml", package("middle", "dependencies.dep.workspace = true")),
        ("other/middle/src/lib.rs", "#![no_std]".into()),
        // Two replacements for the git dependency.
        ("a/Cargo.toml", package("remote", "")),
        ("a/src/lib.rs", "#![no_std] pub const VALUE: u32 = 1000;".into()),
        ("b/Cargo.toml", package("remote", "")),
        ("b/src/lib.rs", "#![no_std] pub const VALUE: u32 = 2000;".into()),
        (".cargo/config.toml", String::new()),
    ])
}

struct Subject {
    project: Project,
    /// Of the git dependency.
    url: String,
    new_layout: bool,
}

impl Subject {
    fn new(name: &str, new_layout: bool) -> Result<Self> {
        let project = Project::empty(name)?;
        project.plain_package("remote", "remote", REMOTE, "[workspace]")?;
        project.write("remote/build.rs", REMOTE_SCRIPT)?;
        let url = project.publish(&project.path("remote"))?;
        project.sh.copy_file(root().join("Cargo.lock"), ".")?;
        Ok(Self { project, url, new_layout })
    }

    /// Writes only the files that differ from the last row's, so that nothing else looks changed.
    fn change_to(&self, row: &Row) -> Result<()> {
        let mut files = files();
        for &(name, text) in row.files {
            let file = files.entry(name).or_default();
            *file = if name.ends_with(".toml") { format!("{file}{text}\n") } else { text.into() };
        }
        for (name, text) in files {
            let text = text.replace("{URL}", &self.url);
            if self.project.sh.read_file(name).ok().as_ref() != Some(&text) {
                self.project.write(name, &text)?;
            }
        }
        Ok(())
    }

    fn cargo(&self, subcommand: &str, row: &Row) -> Result<xshell::Cmd<'_>> {
        let mut cargo = self.project.cargo(subcommand)?.envs(row.variables.iter().copied());
        cargo = cargo.args(row.arguments.iter().map(|word| word.replace("{URL}", &self.url)));
        if self.new_layout {
            let target = standalone::shared_target_dir().with_file_name("new-layout");
            cargo = cargo.env("CARGO_TARGET_DIR", target).env("RUSTC_BOOTSTRAP", "1");
            cargo = cargo.env("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "true");
        }
        Ok(cargo)
    }

    fn check(&self, row: &Row) -> Result<()> {
        self.change_to(row)?;
        let manifest = self.project.path("Cargo.toml");
        let _elsewhere = row.from_elsewhere.then(|| self.project.sh.push_dir("/"));
        let cargo = |name| anyhow::Ok(self.cargo(name, row)?.arg("--manifest-path").arg(&manifest));
        if let Outcome::Stops(message) = row.outcome {
            let log = failure(cargo("build")?)?;
            ensure!(log.contains(message), "the build should say `{message}`:\n{log}");
            return Ok(());
        }
        let printed = capture(cargo("run")?)?;
        let (host, ptx) = printed.split_once('\n').context("the program printed no PTX")?;
        let host: Option<u32> = host.trim_matches(|it: char| !it.is_ascii_digit()).parse().ok();
        let is_right = match row.outcome {
            Outcome::Value(value) => host == Some(value),
            Outcome::Panics => host.is_none(),
            _ => host > Some(7000),
        };
        ensure!(is_right, "the host computed {host:?}");
        let agrees = host.map_or(ptx.contains("trap;"), |value| stores(ptx, value));
        ensure!(agrees, "the host computed {host:?}, and the kernel is:\n{ptx}");
        ensure_fresh(cargo("build")?)
    }

    fn check_all(&self) -> Result<()> {
        let mut rows = ROWS.iter().filter(|row| !(self.new_layout && row.needs_stable));
        rows.try_for_each(|row| self.check(row).context(row.name))
    }
}

#[test]
fn in_the_classic_build_folder() -> Result<()> {
    Subject::new("agreement", false)?.check_all()
}

#[test]
fn in_the_new_build_folder() -> Result<()> {
    Subject::new("agreement-new", true)?.check_all()
}
