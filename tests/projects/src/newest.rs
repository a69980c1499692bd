//! The newest Rust, for a whole project and as the choice of the toolchain option.

use crate::project::{Project, log};
use anyhow::{Result, ensure};
use xtask::standalone::{self, GUIDE};
use xtask::toolchain::{NEWEST, Rust};
use xtask::{capture, cuda, root, target_dir};

/// With no lock file, the dependencies are the newest too.
#[test]
#[ignore = "fetches a toolchain; `cargo xtask cross newest` runs it"]
fn the_guide_builds_with_no_warning_and_its_test_passes() -> Result<()> {
    let (project, rust) = (Project::empty("newest-guide")?, Rust::newest()?);
    standalone::copy(GUIDE, &project.sh.current_dir())?;
    project.sh.remove_path("Cargo.lock")?;
    let sh = rust.shell()?;
    sh.change_dir(project.path("."));
    let cargo = || {
        let test = standalone::cargo_of(&rust, &sh)?.args(["test", "--bins"]);
        anyhow::Ok(test.env("CARGO_TARGET_DIR", target_dir().join("newest")))
    };
    let log = log(cargo()?.arg("--no-run"))?;
    ensure!(!log.contains("warning"), log);
    let tested = capture(cargo()?)?;
    ensure!(tested.contains("1 passed"), tested);
    Ok(())
}

#[test]
#[ignore = "slow; `cargo xtask cross thorough` runs it"]
fn the_examples_build_and_assemble() -> Result<()> {
    let project = Project::new("newest", "0", "")?;
    let options = format!(
        r#".kernel_crate({:?}).architectures(["sm_90"]).ptx_version("8.4")"#,
        root().join("examples")
    );
    project.script(".", &options)?;
    let toolchain = Rust::newest()?.prefix;
    let cargo = |name| anyhow::Ok(project.cargo(name)?.env("DEVICE_ATOMIC_TOOLCHAIN", &toolchain));
    let log = log(cargo("build")?)?;
    ensure!(!log.contains("warning"), log);

    let ptx = capture(cargo("run")?)?;
    ensure!(ptx.contains("5entry(") && ptx.contains(".relaxed."), "no kernels:\n{ptx}");
    let cores = project.sh.read_dir(xtask::cache::cache()?)?;
    ensure!(cores.iter().any(|core| core.to_string_lossy().contains(&format!("core-{NEWEST}-"))));
    project.write("kernels.ptx", &ptx)?;
    cuda::assemble(&project.path("kernels.ptx"), 90, &[cuda::QUICKLY]).map(drop)
}
