//! The README's commands on a machine that has Rust and nothing else.

use anyhow::{Result, ensure};
use std::process::{Command, Output};
use xshell::TempDir;

/// xtask with an empty cache, outside CI.
fn xtask(arguments: &[&str]) -> Result<(Command, TempDir)> {
    let cache = xtask::shell()?.create_temp_dir()?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command.args(arguments).env("DEVICE_ATOMIC_CACHE", cache.path()).env_remove("CI");
    Ok((command, cache))
}

/// The same, with no rustup, micromamba or compiler to be found.
fn with_no_tools(arguments: &[&str], variables: &[(&str, &str)]) -> Result<(bool, String)> {
    let (mut command, cache) = xtask(arguments)?;
    let output = command.env("PATH", cache.path()).envs(variables.iter().copied()).output()?;
    Ok((output.status.success(), printed(&output)))
}

fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into()
}

#[test]
fn with_no_gpu_the_demo_fetches_nothing() -> Result<()> {
    let (mut demo, cache) = xtask(&["demo", "Cargo.toml"])?;
    let output = demo.env("CUDA_VISIBLE_DEVICES", "-1").output()?;
    let text = printed(&output);
    ensure!(output.status.success(), text);
    ensure!(text.contains("The result from CPU equals the serial one"), text);
    ensure!(cache.path().read_dir()?.next().is_none(), "the demo wrote to the cache");
    Ok(())
}

#[test]
fn a_skipped_step_is_named_with_its_reason() -> Result<()> {
    let (passed, text) = with_no_tools(&["test", "emitted", "programs/histogram"], &[])?;
    ensure!(passed && text.contains("0 passed, 2 skipped"), text);
    for step in ["emitted", "programs/histogram"] {
        ensure!(text.contains(&format!("  {step}: it needs Rust")), text);
    }
    Ok(())
}

#[test]
fn in_ci_a_skipped_step_is_a_failure() -> Result<()> {
    for (passed, text) in [
        with_no_tools(&["test", "emitted"], &[("CI", "true")])?,
        with_no_tools(&["ci", "test/emitted"], &[])?,
    ] {
        ensure!(!passed && text.contains("emitted: it needs Rust"), text);
    }
    Ok(())
}

#[test]
fn a_failed_step_fails_ci_and_shows_its_output() -> Result<()> {
    let logs = xtask::shell()?.create_temp_dir()?;
    let variables = [("CARGO_TARGET_DIR", &*logs.path().to_string_lossy())];
    let (passed, text) = with_no_tools(&["ci", "lint/format", "lint/host"], &variables)?;
    ensure!(!passed && text.contains("step `lint/format` failed"), text);
    ensure!(text.contains("cargo fmt") && !text.contains("lint/host"), text);
    Ok(())
}
