//! Runs an unchanged CUDA program on a simulated GPU, under several schedules, and reports the
//! races, hangs and memory faults of its kernels. `docs/checker.md` is the command's manual.
//!
//! The program is given stand-ins for CUDA's libraries, which forward each call to this process.
//! So a kernel runs here, in safe code, and never in the program's address space.

#![cfg(target_os = "linux")]
#![forbid(unsafe_code)]

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
compile_error!("the stand-ins know only how x86-64 and AArch64 pass arguments");

mod cuda;
mod image;
mod input;
mod options;
mod program;
mod proof;
mod run;
mod schedules;
mod stand_in;
mod suppression;
mod tally;
mod verdict;

use clap::Parser;
use options::Options;
use run::Runner;
use std::fs::File;
use std::io::{self, Write};
use std::process::ExitCode;
use verdict::{Summary, Verdict};

/// The command's `main`. The library has no other API.
pub fn main() -> ExitCode {
    let options = Options::parse();
    let verdict = check(&options).unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "error: {error}");
        Verdict::Unchecked
    });
    ExitCode::from(verdict as u8)
}

fn check(options: &Options) -> io::Result<Verdict> {
    // This comes first, so that an earlier pass is not left there if the check is cut off.
    let json = options.json.as_ref().map(|path| {
        File::create(path).map_err(|error| {
            io::Error::other(format!("cannot write `--json {}`: {error}", path.display()))
        })
    });
    let json = json.transpose()?;
    let summary = match Runner::new(options) {
        Ok(runner) if options.exhaustive => proof::run(options, &runner),
        Ok(runner) => schedules::run(options, &runner),
        Err(report) => Summary::refused(report),
    };
    // A closed pipe must not change the verdict.
    let _ = summary.print(options);
    if let Some(mut file) = json {
        file.write_all(format!("{:#}\n", summary.json(options)).as_bytes())?;
    }
    Ok(summary.verdict())
}
