//! The steps of `lint`, `test` and `ci`.

use crate::program::PROGRAMS;
use crate::toolchain::Rust;
use crate::{cross, lint, shell, target_dir};
use anyhow::{Context, Result, bail};
use std::time::Instant;
use xshell::{Cmd, Shell, cmd};

/// A name, and what it runs.
pub type Step = (&'static str, fn() -> Result<()>);

/// `cargo xtask lint`
pub const LINT: &[Step] = &[
    ("format", lint::format),
    ("host", lint::host),
    ("device", lint::device),
    ("standalone", crate::standalone::format),
];

/// `cargo xtask test`
#[rustfmt::skip]
pub const TEST: &[Step] = &[
    ("host", host_tests),
    ("host-cas", host_tests_on_cas),
    ("loom", || Ok(with_loom(&shell()?, "test").run()?)),
    ("emitted", || package_tests("emitted")),
    ("compile-fail", || compile_fail("wip")),
    ("contract", || package_tests("contract")),
    ("programs", programs),
];

/// `cargo xtask ci`
#[rustfmt::skip]
pub const CI: &[Step] = &[
    ("lint", || run(LINT, &[])),
    ("test", || run(TEST, &[])),
    ("cross", || cross::run(&[])),
];

/// Runs the steps called `names`, or all if there are none, and stops at the first that fails.
pub fn run(steps: &[Step], names: &[String]) -> Result<()> {
    let known: Vec<_> = steps.iter().map(|step| step.0).collect();
    if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
        bail!("there is no step `{name}`; choose from {}", known.join(", "));
    }
    for (name, step) in steps {
        if names.is_empty() || names.iter().any(|chosen| chosen == name) {
            eprintln!("== {name}");
            let start = Instant::now();
            step().with_context(|| format!("step `{name}` failed"))?;
            eprintln!("== {name} took {} s", start.elapsed().as_secs());
        }
    }
    Ok(())
}

fn host_tests() -> Result<()> {
    let sh = shell()?;
    Ok(cmd!(sh, "cargo test --quiet --package device-atomic --all-features").run()?)
}

/// The host suite again: on the `cas` backend, and with no debug assertions.
fn host_tests_on_cas() -> Result<()> {
    let sh = shell()?;
    let flags = sh.var("RUSTFLAGS").unwrap_or_default();
    sh.set_var("RUSTFLAGS", flags + r#" --cfg=device_atomic_backend="cas" -Cdebug-assertions=off"#);
    let features = "--features=bytemuck,half,portable-atomic";
    Ok(cmd!(sh, "cargo test --quiet --package device-atomic {features} --test host").run()?)
}

/// `cargo SUBCOMMAND` for the library's unit tests, which are loom's.
pub fn with_loom<'a>(sh: &'a Shell, subcommand: &str) -> Cmd<'a> {
    cmd!(sh, "cargo {subcommand} --quiet --package device-atomic --lib --profile test")
        .env("CARGO_TARGET_DIR", target_dir().join("loom"))
        .env("RUSTFLAGS", "--cfg=loom")
}

fn package_tests(package: &str) -> Result<()> {
    let sh = shell()?;
    Ok(cmd!(sh, "cargo test --quiet --package {package}").run()?)
}

/// The compiler's wording changes, so this takes the one release. `mode` is trybuild's.
fn compile_fail(mode: &str) -> Result<()> {
    let rust = Rust::device()?;
    let (sh, cargo) = (rust.shell()?, rust.tool("cargo"));
    let test = cmd!(sh, "{cargo} test --quiet --package compile-fail");
    Ok(test.env_remove("RUSTC_BOOTSTRAP").env("TRYBUILD", mode).run()?)
}

/// Rewrites the snapshots: the public API, and the messages for programs that must not compile.
pub fn bless() -> Result<()> {
    let sh = shell()?;
    cmd!(sh, "cargo test --quiet --package contract api::").env("UPDATE_EXPECT", "1").run()?;
    compile_fail("overwrite")
}

/// Builds and assembles every GPU program, and runs all but the benchmarks. Each uses a GPU if
/// there is one, and says so if there is none.
fn programs() -> Result<()> {
    PROGRAMS.iter().try_for_each(|program| match program.benchmark {
        true => program.install(&target_dir().join("programs"), None).map(drop),
        false => program.run(&[] as &[&str]),
    })
}
