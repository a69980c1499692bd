//! Kernels are built again when an input changes, and only then.

use crate::project::{PRINT_PTX, Project, ensure_fresh, log, stores};
use anyhow::{Result, ensure};
use std::time::SystemTime;
use xtask::capture;

#[test]
fn in_a_workspace_each_source_counts_and_nothing_else() -> Result<()> {
    let project = Project::empty("workspace")?;
    project.write("Cargo.toml", "workspace = { members = ['member'], resolver = '3' }")?;
    project.sh.copy_file(xtask::root().join("Cargo.lock"), ".")?;
    let dependency = "dependencies.constants.path = '../constants'";
    project.package("member", "member", r#"constants::A + include!("../b")"#, dependency)?;
    project.write("member/b", "1")?;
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
fn variables_that_a_source_or_a_script_reads_count() -> Result<()> {
    let value = r#"scripted::A + option_env!("IN_SOURCE").map_or(0, str::len) as u32"#;
    let project = Project::new("variables", value, "dependencies.scripted.path = 's'")?;
    let code = r#"#![no_std] pub const A: u32 = 7000 + 10 * env!("PASSED").len() as u32;"#;
    project.plain_package("s", "scripted", code, "")?;
    let script = r#"fn main() {
        println!("cargo::rerun-if-env-changed=IN_SCRIPT");
        println!("cargo::rustc-env=PASSED={}", std::env::var("IN_SCRIPT").unwrap_or_default());
    }"#;
    project.write("s/build.rs", script)?;
    for (in_source, in_script, value) in [("", "", 7000), ("ab", "", 7002), ("ab", "c", 7012)] {
        let run = project.cargo("run")?.env("IN_SOURCE", in_source).env("IN_SCRIPT", in_script);
        ensure!(stores(&capture(run)?, value), "the kernel should store {value}");
    }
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
fn check_and_clippy_do_not_build_core_again() -> Result<()> {
    let project = Project::new("checked", "7001", "")?;
    let start = log(project.cargo("build")?).map(|_| SystemTime::now())?;
    for subcommand in ["check", "clippy"] {
        project.replace("src/lib.rs", "700", "7000")?;
        let log = log(project.cargo(subcommand)?.arg("--verbose"))?;
        ensure!(log.contains("build-script-build"), "the script did not run:\n{log}");
    }
    // No other `core` for this compiler and GPU, and this one untouched.
    let name = format!("core-{}-", xtask::toolchain::VERSION);
    let mut cores = project.sh.read_dir(crate::project::shared_folder())?;
    cores
        .retain(|core| [&name, "-nvptx-"].iter().all(|part| core.to_string_lossy().contains(part)));
    ensure!(cores.len() == 1 && cores[0].join("sysroot").metadata()?.modified()? < start);
    Ok(())
}
