//! The kernel is configured as the host's code is.

use crate::project::{Project, library, stores};
use anyhow::{Result, ensure};
use xtask::capture;

/// Each feature sets one digit.
const DIGITS: &str = r#"90000 + 1000 * cfg!(feature = "double") as u32
    + 100 * cfg!(feature = "Odd-name") as u32 + 10 * cfg!(feature = "odd_name") as u32
    + cfg!(feature = "usual") as u32"#;
const FEATURES: &str =
    "features = { default = ['usual'], usual = [], double = [], Odd-name = [], odd_name = [] }";

fn ensure_digits(project: &Project, runs: &[(&str, u32)]) -> Result<()> {
    for &(arguments, digits) in runs {
        let ptx = capture(project.cargo(arguments)?)?;
        ensure!(stores(&ptx, digits), "`{arguments}` should store {digits}:\n{ptx}");
    }
    Ok(())
}

#[test]
fn the_kernel_gets_the_packages_features() -> Result<()> {
    let project = Project::new("features", DIGITS, FEATURES)?;
    ensure_digits(
        &project,
        &[
            ("run", 90001),
            ("run --features=double", 91001),
            ("run --no-default-features --features=Odd-name", 90100),
            ("run", 90001),
        ],
    )
}

#[test]
fn a_hosts_feature_can_be_left_out() -> Result<()> {
    let project = Project::new(
        "host-feature",
        DIGITS,
        &FEATURES.replace("['usual']", "['usual', 'double']"),
    )?;
    project.script(".", r#".without_features(["usual"])"#)?;
    ensure_digits(&project, &[("run", 91000)])
}

#[test]
fn a_kernel_crate_gets_what_the_host_asks_of_it() -> Result<()> {
    let manifest = "features.wide = ['k/double']
        dependencies.k = { package = 'asked', path = 'k', default-features = false, features = ['odd_name'] }";
    let project = Project::new("asking", "0", manifest)?;
    project.plain_package("k", "asked", &library("asked", DIGITS), FEATURES)?;
    project.script(".", r#".kernel_crate("k")"#)?;
    ensure_digits(&project, &[("run", 90010), ("run --features=wide", 91010)])
}

#[test]
fn a_kernel_crate_that_is_no_dependency_shares_features_by_name() -> Result<()> {
    let project = Project::new("apart", "0", "features = { double = [], other = [] }")?;
    let manifest = format!("{FEATURES}\nlib.crate-type = ['cdylib']\n[workspace]");
    project.plain_package("k", "apart-kernels", &library("apart", DIGITS), &manifest)?;
    project.script(".", r#".kernel_crate("k")"#)?;
    ensure_digits(&project, &[("run --features=double,other", 91001)])
}

#[test]
fn leaving_out_std_keeps_a_kernel_crates_other_defaults() -> Result<()> {
    let project = Project::new("keeping", "0", "dependencies.kept.path = 'k'")?;
    let features = FEATURES.replace("['usual']", "['std', 'usual'], std = []");
    let code = library("kept", DIGITS) + r#"#[cfg(feature = "std")] extern crate std;"#;
    project.plain_package("k", "kept", &code, &features)?;
    project.script(".", r#".kernel_crate("k").without_features(["std"])"#)?;
    ensure_digits(&project, &[("run", 90001)])
}
