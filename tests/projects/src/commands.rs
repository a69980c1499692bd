//! The builder follows each of Cargo's commands that can build a package.

use crate::project::{Project, failure, log, stores};
use anyhow::{Result, ensure};
use xtask::{capture, executable};

/// The kernel's value shows a feature of a dependency, and whether debug assertions are on.
const VALUE: &str = "7000 + 100 * dep::DOUBLE as u32 + cfg!(debug_assertions) as u32";
const DEP: &str = r#"#![no_std] pub const DOUBLE: bool = cfg!(feature = "double");"#;

/// Each test's project is new, so that its script has never run under another command.
fn project(name: &str, more: &str) -> Result<Project> {
    let project = Project::new(name, VALUE, &format!("dependencies.dep.path = 'dep'\n{more}"))?;
    project.plain_package("dep", "dep", DEP, "features.double = []")?;
    Ok(project)
}

#[test]
fn install_builds_for_release_with_its_own_features() -> Result<()> {
    let project = project("installed", "")?;
    log(project.cargo("install --path . --root root --locked --features dep/double")?)?;
    let ptx = capture(project.sh.cmd(executable(&project.path("root/bin"), "installed")))?;
    ensure!(stores(&ptx, 7100), ptx);
    Ok(())
}

#[test]
fn an_alias_for_test_gets_the_features_of_dev_dependencies() -> Result<()> {
    let more = "dev-dependencies.dep = { path = 'dep', features = ['double'] }";
    let project = project("tested", more)?;
    project.write(".cargo/config.toml", "alias.show = 'test --test ptx -- --nocapture'")?;
    project.write("tests/ptx.rs", &format!("#[test] {}", crate::project::PRINT_PTX))?;
    let ptx = capture(project.cargo("show")?)?;
    ensure!(stores(&ptx, 7101), ptx);
    Ok(())
}

#[test]
fn a_cfg_for_the_host_alone_is_refused() -> Result<()> {
    let project = project("flagged", "")?;
    let log = failure(project.cargo("rustc --lib -- --cfg=wide")?)?;
    ensure!(log.contains("Put it in RUSTFLAGS"), log);
    Ok(())
}
