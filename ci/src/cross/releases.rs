//! The oldest and the newest Rust, and the oldest dependencies.

use super::build::isolated;
use crate::ptx::Build;
use crate::toolchain::Rust;
use crate::{capture, dependant, suites, target_dir};
use anyhow::{Result, ensure};
use xshell::cmd;

/// The crate's `rust-version`.
const OLDEST: &str = "1.85.0";

/// The package, with every feature but `cuda`, builds and runs on the oldest Rust that it claims.
///
/// `Cargo.lock` holds the oldest `half`, as later ones add seconds to each build. This takes the latest,
/// and checks that for a GPU too.
pub fn oldest() -> Result<()> {
    let rust = Rust::fetch(OLDEST)?;
    let (sh, cargo) = (rust.shell()?, rust.tool("cargo"));
    sh.set_var("RUSTC_BOOTSTRAP", "");
    let folder = target_dir().join("msrv");
    sh.set_var("CARGO_TARGET_DIR", folder.join("target"));
    sh.change_dir(dependant::copy_to(&folder)?);
    let manifest = sh.read_file("../device-atomic/Cargo.toml")?;
    let claim = format!("rust-version = \"{}\"", OLDEST.trim_end_matches(".0"));
    ensure!(
        manifest.contains(&claim),
        "this checks Rust {OLDEST}, which is not the crate's `rust-version`"
    );
    capture(cmd!(sh, "{cargo} update half"))?;
    println!("{}", capture(cmd!(sh, "{cargo} run --features all,add,wide"))?);
    // These need the repository's other packages, which the copy lacks.
    let manifest = crate::root().join("Cargo.toml");
    capture(cmd!(
        sh,
        "{cargo} check --locked --manifest-path {manifest} --package device-atomic --features kernel,sim"
    ))?;

    let device = Rust::device()?.shell()?;
    device.change_dir(sh.current_dir());
    let build = Build::sm(90).features(&["device-atomic/half"]);
    capture(build.cargo(&device, "check", "dependant")?).map(drop)
}

/// On the newest Rust the guide's project builds with no warning, and its test passes.
pub fn newest() -> Result<()> {
    suites::package("projects", &["--lib", "--", "--ignored", "newest::the_guide"])
}

/// On the newest Rust the host suite passes with no warning.
pub fn host_suite_on_the_newest() -> Result<()> {
    let rust = Rust::newest()?;
    let (sh, cargo) = (isolated(rust.shell()?), rust.tool("cargo"));
    sh.set_var("CARGO_TARGET_DIR", target_dir().join("newest"));
    sh.set_var("RUSTFLAGS", "-Dwarnings");
    let features = "--features=bytemuck,half,portable-atomic";
    let test = cmd!(sh, "{cargo} test --quiet --package device-atomic {features} --test host");
    Ok(test.env_remove("RUSTC_BOOTSTRAP").run()?)
}

/// Each package that users get compiles, with every feature, against the lower bound of each of its
/// dependencies. The guide's tests take the newest ones.
pub fn oldest_dependencies() -> Result<()> {
    let rust = Rust::device()?;
    let (sh, cargo) = (isolated(rust.shell()?), rust.tool("cargo"));
    let folder = target_dir().join("oldest-dependencies");
    for package in dependant::LIBRARIES {
        dependant::unpack(package, &folder.join(package))?;
        sh.change_dir(folder.join(package));
        // Development dependencies could raise a version above the one that a user may have.
        let manifest = sh.read_file("Cargo.toml")?;
        let is_for_users =
            |table: &&str| !table.lines().next().is_some_and(|it| it.contains("dev-"));
        let mut manifest = Vec::from_iter(manifest.split("\n[").filter(is_for_users)).join("\n[");
        manifest += "[workspace]\n";
        if package == "device-atomic" {
            manifest += "[patch.crates-io]\n";
            for part in ["device-atomic-macros", "device-atomic-sim"] {
                manifest += &format!("{part}.path = '../{part}'\n");
            }
        }
        sh.write_file("Cargo.toml", manifest)?;
        sh.remove_path("Cargo.lock")?;
        capture(cmd!(sh, "{cargo} check --all-features -Zdirect-minimal-versions"))?;
    }
    Ok(())
}
