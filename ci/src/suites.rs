//! The test suites that need no GPU.

use crate::toolchain::Rust;
use crate::{builder, shell, target_dir};
use anyhow::{Context, Result, ensure};
use xshell::{Cmd, Shell, cmd};

/// The library's tests and examples with every feature. One of those is `sim`, which replaces the
/// host's platform, so the building blocks also run with none. `tsan` and `qemu` do that for the rest.
pub fn host() -> Result<()> {
    let sh = shell()?;
    cmd!(sh, "cargo test --quiet --package device-atomic --all-features").run()?;
    let bare = cmd!(sh, "cargo test --quiet --package device-atomic --no-default-features");
    Ok(bare.arg("--test=building_blocks").run()?)
}

/// The host suite again: on the `cas` backend, and with no debug assertions.
pub fn host_on_cas() -> Result<()> {
    let sh = shell()?;
    let flags = sh.var("RUSTFLAGS").unwrap_or_default();
    sh.set_var("RUSTFLAGS", flags + r#" --cfg=device_atomic_backend="cas" -Cdebug-assertions=off"#);
    let features = "--features=bytemuck,half,portable-atomic";
    Ok(cmd!(sh, "cargo test --quiet --package device-atomic {features} --test host").run()?)
}

/// The host suite on one core. A control that needs threads to run at once makes its test flaky on
/// a busy machine. Here that test fails every time.
pub fn host_on_one_core() -> Result<()> {
    let sh = shell()?;
    // A container may not have core 0.
    let status = sh.read_file("/proc/self/status")?;
    let (_, cores) = status.split_once("Cpus_allowed_list:").context("no cores are listed")?;
    let core: String = cores.trim_start().chars().take_while(char::is_ascii_digit).collect();
    let runner = format!("target.'cfg(all())'.runner='taskset --cpu-list {core}'");
    let test = cmd!(sh, "cargo test --quiet --package device-atomic --all-features --test host");
    Ok(test.args(["--config", &runner]).run()?)
}

/// `cargo SUBCOMMAND` for the tests in `tests/loom`.
pub fn with_loom<'a>(sh: &'a Shell, subcommand: &str) -> Cmd<'a> {
    cmd!(sh, "cargo {subcommand} --quiet --package device-atomic --test loom --profile test")
        .args(["--config", "profile.dev.package.loom.opt-level=2"])
        .env("CARGO_TARGET_DIR", target_dir().join("loom"))
        .env("RUSTFLAGS", "--cfg=loom")
}

/// The tests of one package of the workspace. `arguments` choose among them.
pub fn package(package: &str, arguments: &[&str]) -> Result<()> {
    let sh = shell()?;
    Ok(cmd!(sh, "cargo test --quiet --package {package} {arguments...}").run()?)
}

/// The build crate's own tests, and users' projects that are built with it.
pub fn projects() -> Result<()> {
    package("device-atomic-build", &[])?;
    package("projects", &["--lib"])
}

/// The CUDA executor, against a mock of NVIDIA's driver.
pub fn mock_driver() -> Result<()> {
    let sh = builder::with_kernels(shell()?)?;
    let test =
        cmd!(sh, "cargo test --quiet --package gpu-tests --features=launch --test mock-driver");
    let ptxas = crate::cuda::Cuda::v13()?.tool("ptxas");
    Ok(test.args(["--", "--include-ignored"]).env("PTXAS", ptxas).run()?)
}

/// The compiler's wording changes, so this takes the one release. `mode` is trybuild's.
pub fn compile_fail(mode: &str) -> Result<()> {
    let rust = Rust::device()?;
    let (sh, cargo) = (rust.shell()?, rust.tool("cargo"));
    let test = cmd!(
        sh,
        "{cargo} test --quiet --package contract --no-default-features --test compile_fail"
    );
    Ok(test.env_remove("RUSTC_BOOTSTRAP").env("TRYBUILD", mode).run()?)
}

/// Rewrites the snapshots: the public API, and the messages for programs that must not compile.
pub fn bless() -> Result<()> {
    let sh = shell()?;
    cmd!(sh, "cargo test --quiet --package contract --lib api::")
        .env("UPDATE_EXPECT", "1")
        .run()?;
    simulator(&sh).arg("reports::").env("UPDATE_EXPECT", "1").run()?;
    compile_fail("overwrite")
}

/// ThreadSanitizer finds nothing in the host's races, and does find their Relaxed control.
pub fn thread_sanitizer() -> Result<()> {
    let rust = Rust::device()?;
    let (sh, cargo) = (rust.shell()?, rust.tool("cargo"));
    sh.set_var("CARGO_TARGET_DIR", target_dir().join("tsan"));
    sh.set_var("RUSTFLAGS", "-Zsanitizer=thread");
    sh.set_var("TSAN_OPTIONS", "halt_on_error=1");
    sh.set_var("CARGO_INCREMENTAL", "0");
    sh.set_var("CARGO_PROFILE_DEV_DEBUG", "line-tables-only");
    // The prebuilt `std` is not instrumented, and its channels would be reported as races.
    let flags = ["-Zbuild-std", "--target=host-tuple"];
    let tests =
        || cmd!(sh, "{cargo} test --quiet --package device-atomic {flags...} --test host --");
    tests().args(["races::", "handoffs::"]).run()?;

    let control = tests().args(["--ignored", "handoffs::"]).ignore_status().output()?;
    let report = String::from_utf8_lossy(&control.stderr);
    ensure!(
        report.contains("ThreadSanitizer: data race") && report.contains("handoffs.rs"),
        "the control's data race was not found, so the run shows nothing:\n{report}"
    );
    Ok(())
}

/// The simulator's tests take millions of steps, so the library is optimized for them.
const OPTIMIZED: &str = "profile.dev.package.device-atomic.opt-level=2";

/// The simulator's tests.
pub fn simulator(sh: &Shell) -> Cmd<'_> {
    cmd!(sh, "cargo test --quiet --package sim-tests --config {OPTIMIZED}").env(builder::SKIP, "1")
}

/// The simulator's tests of kernels that are built as PTX too.
pub fn compiled() -> Result<()> {
    let sh = builder::with_kernels(shell()?)?;
    Ok(cmd!(sh, "cargo test --quiet --package compiled-tests --config {OPTIMIZED}").run()?)
}
