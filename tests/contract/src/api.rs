//! The public API is what the snapshots say. After a change, run `cargo xtask bless`.

use anyhow::{Result, ensure};
use expect_test::{ExpectFile, expect_file};
use std::collections::HashSet;
use xshell::cmd;
use xtask::toolchain::Rust;
use xtask::{capture, target_dir};

/// A host's documentation has the device's items too.
#[test]
fn the_library_matches_its_snapshot() -> Result<()> {
    check("device-atomic", expect_file!["../public-api.txt"])
}

#[test]
fn the_build_crate_matches_its_snapshot() -> Result<()> {
    check("device-atomic-build", expect_file!["../public-api-build.txt"])
}

fn check(package: &str, snapshot: ExpectFile) -> Result<()> {
    let (rust, name) = (Rust::device()?, package.replace('-', "_"));
    let (sh, cargo, target) = (rust.shell()?, rust.tool("cargo"), target_dir().join("api"));
    let rustdoc = cmd!(sh, "{cargo} rustdoc --lib --package {package} --all-features");
    let json = ["-Zunstable-options", "--output-format=json"];
    capture(rustdoc.env("CARGO_TARGET_DIR", &target).args(json))?;

    let builder = public_api::Builder::from_rustdoc_json(target.join(format!("doc/{name}.json")));
    let listing = builder.omit_blanket_impls(true).build()?.to_string();
    let listing = listing.replace(&format!("{name}::"), "");

    // Checked apart, so that blessing cannot drop a line unseen.
    let (old, new) = (snapshot.data(), listing.lines().collect::<HashSet<_>>());
    let lost: Vec<_> = old.lines().filter(|line| !new.contains(line)).collect();
    ensure!(
        lost.is_empty(),
        "the API only grows. If no program can break, delete these lines by hand:\n{}",
        lost.join("\n")
    );
    snapshot.assert_eq(&listing);
    Ok(())
}
