//! The guide's project, with the crates as users get them.

use crate::project::{PRINT_PTX, Project, ensure_fresh, log};
use anyhow::{Result, ensure};
use xshell::Cmd;
use xtask::standalone::{self, GUIDE};
use xtask::{capture, cuda, dependant, root};

/// The guide's files, with `source` in place of the two crates' paths.
fn guide(name: &str, source: impl FnOnce(&Project) -> Result<String>) -> Result<Project> {
    let project = Project::empty(name)?;
    standalone::copy(GUIDE, &project.sh.current_dir())?;
    let (source, repository) = (source(&project)?, format!("path = {:?}", root()));
    let build_crate = format!("{}/device-atomic-build\"", repository.trim_end_matches('"'));
    for path in [build_crate, repository] {
        project.replace("Cargo.toml", &path, &source)?;
    }
    project.replace("Cargo.toml", "[package]", &format!("[package]\ndefault-run = '{name}'"))?;
    // The projects share a target folder, so each program needs a name of its own.
    project
        .sh
        .copy_file("src/main.rs", project.sh.create_dir("src/bin")?.join(format!("{name}.rs")))?;
    project.sh.remove_path("src/main.rs")?;
    project.write(&format!("src/bin/{name}-ptx.rs"), PRINT_PTX)?;
    Ok(project)
}

/// The project builds with no warning, and its program is right.
fn build_and_run<'a>(cargo: impl Fn(&str) -> Result<Cmd<'a>>) -> Result<()> {
    let log = log(cargo("build")?)?;
    ensure!(!log.contains("warning"), log);
    ensure_fresh(cargo("build")?)?;
    let printed = capture(cargo("run")?)?;
    // The second count is the card's, or the CPU's again.
    ensure!(printed.starts_with("CPU") && printed.matches(": 78498 primes").count() == 2, printed);
    Ok(())
}

#[test]
fn from_a_git_url() -> Result<()> {
    let project = guide("from-git", |project| Ok(format!("git = '{}'", project.publish(root())?)))?;
    build_and_run(|arguments| project.cargo(arguments))
}

/// With every crate vendored, an empty Cargo home, and the project's own target folder. With no lock
/// file, edition 2021 takes the newest dependencies, whatever Rust they ask for.
#[test]
fn from_packaged_crates_offline() -> Result<()> {
    let project = guide("packaged", |project| {
        project.sh.remove_path("Cargo.lock")?;
        project.replace("Cargo.toml", r#"edition = "2024""#, r#"edition = "2021""#)?;
        let config = capture(project.sh.cmd("cargo").args(["vendor", "--versioned-dirs"]))?;
        project.write(".cargo/config.toml", &config)?;
        for package in dependant::LIBRARIES {
            dependant::unpack(package, &project.path("vendor").join(package))?;
            project.write(&format!("vendor/{package}/.cargo-checksum.json"), r#"{"files": {}}"#)?;
        }
        Ok("version = '0.2'".into())
    })?;
    let cargo = |arguments: &str| {
        let cargo =
            project.cargo(arguments)?.arg("--offline").env("CARGO_HOME", project.path("home"));
        Ok(cargo.env_remove("CARGO_TARGET_DIR"))
    };
    build_and_run(cargo)?;
    let tested = capture(cargo("test --bin=packaged")?)?;
    ensure!(tested.contains("1 passed"), tested);

    let ptx = capture(cargo("run --bin=packaged-ptx")?)?;
    ensure!(ptx.contains(".relaxed.sys.global.add.u32"), ptx);
    project.write("kernel.ptx", &ptx)?;
    cuda::assemble(&project.path("kernel.ptx"), 75, &[cuda::QUICKLY]).map(drop)
}
