//! Kernels on the newest Rust, which the toolchain option chooses.

use crate::project::{Project, log};
use anyhow::{Result, ensure};
use xtask::toolchain::{NEWEST, Rust};
use xtask::{capture, cuda, root};

#[test]
#[ignore = "fetches a toolchain; `cargo xtask cross newest` runs it"]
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
    ensure!(ptx.contains(".entry histogram") && ptx.contains(".relaxed."), "no kernels:\n{ptx}");
    let cores = project.sh.read_dir(xtask::cache::cache()?)?;
    ensure!(cores.iter().any(|core| core.to_string_lossy().contains(&format!("core-{NEWEST}-"))));
    project.write("kernels.ptx", &ptx)?;
    cuda::assemble(&project.path("kernels.ptx"), 90, &[]).map(drop)
}
