//! What a user is told, and building without kernels.

use crate::project::{Project, failure, library, log};
use anyhow::{Result, ensure};
use xtask::capture;

#[test]
fn device_warnings_and_errors_keep_their_source_lines() -> Result<()> {
    let project = Project::new("warned", "{ let idle = 1; 2 }", "")?;
    let warned = log(project.cargo("build")?)?;
    ensure!(warned.contains("unused variable: `idle`") && warned.contains("lib.rs:5:"), warned);

    project.write("src/lib.rs", &library("warned", "true"))?;
    let failed = failure(project.cargo("build")?)?;
    ensure!(failed.contains("mismatched types") && failed.contains("lib.rs:5:"), failed);

    project.write("src/lib.rs", "")?;
    let failed = failure(project.cargo("build")?)?;
    ensure!(failed.contains("help: a GPU has no `std`"), failed);
    Ok(())
}

#[cfg(unix)]
#[test]
fn missing_components_are_one_error_and_host_tests_can_skip_the_kernels() -> Result<()> {
    use std::os::unix::fs::PermissionsExt;

    let project = Project::new("bare", "0", "")?;
    // The real compiler, with a sysroot that holds nothing.
    let (rustc, sysroot) =
        (xtask::toolchain::Rust::device()?.tool("rustc"), project.path("minimal"));
    let script =
        format!("#!/bin/sh\nexec '{}' --sysroot '{}' \"$@\"\n", rustc.display(), sysroot.display());
    project.write("minimal/bin/rustc", &script)?;
    std::fs::set_permissions(sysroot.join("bin/rustc"), PermissionsExt::from_mode(0o755))?;
    project.script(".", r#".toolchain("./minimal")"#)?;

    let failed = failure(project.cargo("test --lib")?)?;
    let ours: Vec<_> = failed.lines().filter(|line| line.starts_with("error: bare@")).collect();
    let fix = "`rustup component add --toolchain minimal rust-src";
    ensure!(
        matches!(ours[..], [error] if error.contains(fix) && error.contains("SKIP_KERNELS")),
        failed
    );

    let skipped = log(project.cargo("test --lib")?.env("DEVICE_ATOMIC_SKIP_KERNELS", "1"))?;
    ensure!(skipped.contains("the kernels were skipped"), skipped);
    Ok(())
}

#[test]
fn a_skipped_kernel_is_not_taken_for_a_real_one() -> Result<()> {
    let project = Project::new("skipped", "0", "")?;
    let main = r#"include!(env!("KERNEL_LOOKUP"));
    fn main() {
        let is_ptx = include_str!(env!("KERNEL_PTX")).contains(".version");
        print!("{:?}", [!cfg!(kernels_skipped), is_ptx, ptx_for(90).is_ok()]);
    }"#;
    project.write("src/main.rs", main)?;
    for variable in ["DEVICE_ATOMIC_SKIP_KERNELS", "DOCS_RS"] {
        assert_eq!(capture(project.cargo("run")?.env(variable, "1"))?, "[false, false, false]");
    }
    assert_eq!(project.run()?, "[true, true, true]");
    Ok(())
}
