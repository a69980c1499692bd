//! Checks which files the published package contains.

use anyhow::{Result, ensure};
use xshell::cmd;
use xtask::{capture, shell};

#[test]
fn the_package_holds_only_what_users_need() -> Result<()> {
    let sh = shell()?;
    let files = capture(cmd!(
        sh,
        "cargo package --list --allow-dirty --exclude-lockfile --package device-atomic"
    ))?;
    let is_cargos = |file: &&str| file.starts_with("Cargo.") || *file == ".cargo_vcs_info.json";
    let mut tops: Vec<_> = files
        .lines()
        .filter(|file| !is_cargos(file))
        .flat_map(|file| file.split(['/', '\\']).next())
        .collect();
    tops.dedup();
    let needed = [
        "CMakeLists.txt",
        "LICENSE-APACHE",
        "LICENSE-MIT",
        "README.md",
        "build",
        "build.rs",
        "cmake",
        "docs",
        "include",
        "probes",
        "src",
    ];
    ensure!(tops == needed, "the package holds {tops:?}");
    Ok(())
}
