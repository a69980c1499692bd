//! Snapshots of the public API, so that a change to it shows in review. `cargo xtask bless` rewrites them.

use anyhow::Result;
use expect_test::{ExpectFile, expect_file};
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
    snapshot.assert_eq(&listing);
    Ok(())
}
