//! rustfmt, clippy and rustdoc, with warnings denied.

use crate::cache::{cached, micromamba};
use crate::cross::header;
use crate::ptx::Build;
use crate::suites::with_loom;
use crate::toolchain::Rust;
use crate::{amd, builder, executable, shell, standalone};
use anyhow::Result;
use xshell::cmd;

/// Checks the layout of all Rust code.
pub fn format() -> Result<()> {
    let sh = shell()?;
    Ok(cmd!(sh, "cargo fmt --all --check").run()?)
}

/// Lints and documents every package for the host.
pub fn host() -> Result<()> {
    let sh = shell()?;
    sh.set_var(builder::SKIP, "1");
    sh.set_var(header::OPT_LEVEL, "0");
    cmd!(sh, "cargo clippy --quiet --workspace --all-targets --all-features -- -Dwarnings")
        .run()?;
    cmd!(sh, "cargo clippy --quiet --package device-atomic -- -Dwarnings").run()?;
    cmd!(sh, "cargo clippy --quiet --package device-atomic --features sim -- -Dwarnings").run()?;
    with_loom(&sh, "clippy").args(["--", "-Dwarnings"]).run()?;
    sh.set_var("RUSTDOCFLAGS", "-Dwarnings");
    Ok(cmd!(sh, "cargo doc --quiet --workspace --all-features --no-deps --document-private-items")
        .run()?)
}

/// Lints the library and every program's kernels for the device, and documents the library.
pub fn device() -> Result<()> {
    let sh = Rust::device()?.shell()?;
    let build = Build::sm(90).ptx(84);
    let library = build.features(&["bytemuck", "half", "sim"]);
    let packages = [
        ("device-atomic", library),
        ("device-atomic", library.backend("cas")),
        ("examples", build),
        ("benches", build.features(&["cells", "toolkit"])),
        ("cxx-agreement", build),
        // Two of the suites have a panic handler each.
        ("gpu-tests", build.features(&["atomics", "toolkit"])),
        ("gpu-tests", build.features(&["lanes", "launch", "scatter", "wide"])),
    ];
    for (package, build) in packages {
        build.cargo(&sh, "clippy", package)?.args(["--quiet", "--", "-Dwarnings"]).run()?;
    }
    let doc = library.cargo(&sh, "doc", "device-atomic")?;
    doc.args(["--quiet", "--no-deps", "--document-private-items"]).run()?;
    standalone::lint_kernels()
}

/// Lints the library for an AMD GPU.
pub fn amd() -> Result<()> {
    let sh = Rust::device()?.shell()?;
    let clippy = amd::cargo(&sh, "clippy", &amd::LINK_FLAGS)?;
    Ok(clippy.args(["--quiet", "--package=device-atomic", "--", "-Dwarnings"]).run()?)
}

/// Checks the GitHub workflow, which cannot be run here.
pub fn workflow() -> Result<()> {
    let prefix = cached("actionlint", |prefix| micromamba(prefix, &["actionlint"]))?;
    let (sh, actionlint) = (shell()?, executable(&prefix.join("bin"), "actionlint"));
    Ok(cmd!(sh, "{actionlint} .github/workflows/ci.yml").run()?)
}
