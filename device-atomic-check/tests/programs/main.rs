//! Runs the command on CUDA C++ programs.
//!
//! The tests are ignored unless asked for, as they need `NVCC_12` and `NVCC_13` to name those
//! compilers. `cargo xtask step checker` sets both, and `checker-slow` runs the tests named `slow_*`.

#![cfg(target_os = "linux")]

mod bad_input;
mod build;
mod cases;
mod command;

use serde_json::Value;
use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

/// How a check ended.
struct Checked {
    code: i32,
    stdout: String,
    stderr: String,
    json: Value,
}

fn check(options: &[&str], program: impl AsRef<OsStr>, arguments: &[&str]) -> Checked {
    check_with(Stdio::null(), options, program, arguments)
}

fn check_with(
    input: Stdio,
    options: &[&str],
    program: impl AsRef<OsStr>,
    arguments: &[&str],
) -> Checked {
    let json = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_device-atomic-check"));
    command.arg("--json").arg(json.path()).args(options).arg(program).args(arguments);
    let output = command.stdin(input).output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Checked {
        code: output.status.code().expect("a signal ended the command"),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
        json: serde_json::from_reader(json).unwrap_or_default(),
    }
}

impl Checked {
    /// Asserts the exit code, and that the message has each of `parts`.
    #[track_caller]
    fn expect(self, code: i32, parts: &[&str]) -> Self {
        let has_parts = parts.iter().all(|part| self.stderr.contains(part));
        assert!(
            self.code == code && has_parts,
            "exit {}:\n{}{}",
            self.code,
            self.stdout,
            self.stderr
        );
        self
    }

    /// Whether the report shows that line of `file`.
    fn shows(&self, file: &Path, line: usize) -> bool {
        let mut labels = self.json["report"]["labels"].as_array().into_iter().flatten();
        labels.any(|label| label["file"].as_str() == file.to_str() && label["line"] == line)
    }
}

/// The numbers of the lines of `text` that end with `mark`.
fn marked(text: &str, mark: &str) -> Vec<usize> {
    (1..).zip(text.lines()).filter(|(_, line)| line.ends_with(mark)).map(|(at, _)| at).collect()
}
