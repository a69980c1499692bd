//! Kernels are built again when an input changes, and only then.

use crate::project::{PRINT_PTX, Project, ensure_fresh, failure, log, stores};
use anyhow::{Result, ensure};

#[test]
fn in_a_workspace_each_source_counts_and_nothing_else() -> Result<()> {
    let project = Project::empty("workspace")?;
    project.write("Cargo.toml", "workspace = { members = ['member'], resolver = '3' }")?;
    project.sh.copy_file(xtask::root().join("Cargo.lock"), ".")?;
    let dependency = "dependencies.constants.path = '../constants'";
    project.package("member", "member", r#"constants::A + include!("../b")"#, dependency)?;
    project.write("member/b", "1")?;
    // Without such a line, Cargo's rule is that any file of the package counts.
    let watch = r#"{ println!("cargo::rerun-if-changed=build.rs");"#;
    project.replace("member/build.rs", "{", watch)?;
    project.write("member/src/main.rs", PRINT_PTX)?;
    let constants = r#"#![no_std] pub const A: u32 = 7000 + 100 * cfg!(feature = "f") as u32;"#;
    project.plain_package("constants", "constants", constants, "features.f = []")?;
    ensure!(stores(&project.run()?, 7001));
    ensure_fresh(project.cargo("build")?)?;

    for (file, old, new, value) in [
        ("constants/src/lib.rs", "7000", "8000", 8001),
        ("member/b", "1", "2", 8002),
        ("constants/Cargo.toml", "features.f", "features.default = ['f']\nfeatures.f", 8102),
    ] {
        project.replace(file, old, new)?;
        ensure!(stores(&project.run()?, value), "the kernel missed a change to {file}");
    }
    ensure_fresh(project.cargo("build")?)?;

    project.replace("member/src/main.rs", "print!", "println!")?;
    let log = log(project.cargo("build --verbose")?)?;
    ensure!(log.contains("Compiling member") && !log.contains("build-script-build"), log);
    Ok(())
}

#[test]
fn any_file_counts_for_a_script_that_watches_nothing() -> Result<()> {
    let project = Project::new("unwatched", "table::A", "dependencies.table.path = 't'")?;
    let code = r#"#![no_std] pub const A: u32 = include!(concat!(env!("OUT_DIR"), "/a"));"#;
    project.plain_package("t", "table", code, "")?;
    let script =
        r#"fn main() { std::fs::copy("a", std::env::var("OUT_DIR").unwrap() + "/a").unwrap(); }"#;
    project.write("t/build.rs", script)?;
    for value in [7001, 7002] {
        project.write("t/a", &value.to_string())?;
        ensure!(stores(&project.run()?, value), "the kernel should store {value}");
    }
    ensure_fresh(project.cargo("build")?)
}

#[test]
fn check_and_clippy_build_the_kernels_too() -> Result<()> {
    let project = Project::new("checked", "true", "")?;
    for subcommand in ["check", "clippy"] {
        let log = failure(project.cargo(subcommand)?)?;
        ensure!(log.contains("the kernels do not build for sm_75"), log);
    }
    Ok(())
}
