//! Runs the user's build script to its end before any kernel is built.
//!
//! The kernels need the files and variables that the script gives to the host's code. But a
//! process cannot read what it has printed, and the script may go on after it calls `build`. So
//! the first call of `build` runs the whole script again as a child process, in which each call of
//! `build` only prints its options. The child's results replace the parent's.

use super::{directive, required};
use crate::options::Request;
use anyhow::{Context, Result, ensure};
use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

/// Set in the child.
const CHILD: &str = "DEVICE_ATOMIC_SCRIPT_CHILD";
/// Comes before the options of one call of `build`.
const REQUEST: &str = "device-atomic-build request: ";

/// If this process is the child, hands `request` to the parent and returns true.
pub fn send_to_parent(request: &Request) -> bool {
    // The variable also reaches any Cargo that the script starts, and so other packages' scripts.
    let is_child = env::var_os(CHILD).is_some_and(|ours| Some(ours) == env::var_os("OUT_DIR"));
    if is_child {
        println!("{REQUEST}{}", serde_json::json!(request));
    }
    is_child
}

/// What one whole run of the script asked for.
#[derive(Default)]
pub struct Run {
    /// One for each call of `build`.
    pub requests: Vec<Request>,
    /// The `NAME=VALUE` of each `rustc-env` line.
    pub variables: Vec<String>,
}

/// Runs the script as a child, and passes its directives on to Cargo.
pub fn run() -> Result<Run> {
    let out_dir = required("OUT_DIR")?;
    let mut child = Command::new(env::current_exe()?);
    let output = child.env(CHILD, &out_dir).stderr(Stdio::inherit()).output();
    let output = output.context("cannot run the build script a second time")?;
    ensure!(output.status.success(), "the build script failed in its second run");

    let (mut run, mut watches_something) = (Run::default(), false);
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        if let Some((_, request)) = line.split_once(REQUEST) {
            run.requests.push(serde_json::from_str(request)?);
            continue;
        }
        let (key, value) = directive(line).unwrap_or_default();
        watches_something |= key.starts_with("rerun-if-");
        run.variables.extend((key == "rustc-env").then(|| value.into()));
        // This process has already printed its own copy of the lines before the first `build`.
        // Repeating a `rustc-link-lib` could break the link, and a later `rustc-env` wins.
        if !run.requests.is_empty() || ["rustc-env", "rustc-cfg", "error"].contains(&key) {
            println!("{line}");
        }
    }
    ensure!(!run.requests.is_empty(), "the build script must call `build` every time it runs");

    // Our own `rerun-if` lines turn off Cargo's default, which is to watch the whole package.
    if !watches_something {
        let sources = super::package_sources(&super::package_folder()?, Path::new(&out_dir));
        sources.iter().try_for_each(|source| super::watch(source))?;
    }
    Ok(run)
}
