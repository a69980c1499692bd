//! Brings the package's GPU code up to date with the way in which the host's crate is being compiled.
//!
//! Cargo does not run a build script again when only its command line changes, as with
//! `--features dependency/name` or `--config`. It does compile the crate again, so the macro runs the
//! script itself. The module `recheck` of device-atomic-build describes the folder that the two share.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;
use std::{env, fs, io};

const FOLDER: &str = "DEVICE_ATOMIC_RECHECK_FOLDER";
const PACKAGE: &str = "CARGO_MANIFEST_DIR";

/// Only the first call in a compilation does anything, so a failure is reported once.
pub fn check() -> Result<(), String> {
    static FIRST: Once = Once::new();
    let mut result = Ok(());
    FIRST.call_once(|| {
        if let Some(folder) = env::var_os(FOLDER).map(PathBuf::from) {
            result = check_in(&folder).map_err(|why| {
                format!("cannot build this package's kernels for the GPU as the host's code is built: {why}")
            });
        }
    });
    result
}

fn check_in(folder: &Path) -> io::Result<()> {
    let Some(compilation) = compilation(&arguments()?) else { return Ok(()) };
    let checked = folder.join("checked");
    if checked.join(&compilation).exists() {
        return Ok(());
    }
    let command = fs::read_to_string(folder.join("command"))?;
    let mut words = command.split('\0');
    let program = words.next().unwrap_or_default();
    let variables: Vec<_> = words.filter_map(|word| word.split_once('=')).collect();
    // `cargo run` and `cargo test` pass a script's variables on to any Cargo that the program starts.
    let package = env::var(PACKAGE).unwrap_or_default();
    if !variables.contains(&(PACKAGE, &package)) {
        return Ok(());
    }
    let output = Command::new(program).envs(variables).current_dir(package).output()?;
    if !output.status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim_end()));
    }
    fs::create_dir_all(&checked)?;
    fs::write(checked.join(compilation), "")
}

/// The compiler's arguments. Cargo puts a long list of them in a file, and passes `@FILE`.
fn arguments() -> io::Result<Vec<String>> {
    let mut all = Vec::new();
    for argument in env::args_os().map(|argument| argument.to_string_lossy().into_owned()) {
        match argument.strip_prefix('@') {
            Some(file) => all.extend(fs::read_to_string(file)?.lines().map(String::from)),
            None => all.push(argument),
        }
    }
    Ok(all)
}

/// Cargo's hash of the features, profile and dependencies that the crate is compiled with. It is
/// `None` if no code is made that could launch a kernel, as under `cargo check` or in an editor.
fn compilation(arguments: &[String]) -> Option<String> {
    let value = |prefix| arguments.iter().find_map(|argument| argument.strip_prefix(prefix));
    value("--emit=")?.split(',').find(|&kind| kind == "link")?;
    Some(value("metadata=")?.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"))
}
