//! The command line.

use crate::suppression::{self, Suppression};
use clap::{Parser, value_parser};
use device_atomic_sim::{Report, Settings};
use std::ffi::OsString;
use std::path::PathBuf;

/// Runs a CUDA program on a simulated GPU, and reports its races, hangs and memory faults.
///
/// Build a C++ program with `nvcc -cudart shared -lineinfo`. A Rust program on cudarc needs nothing.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit code: 0 for no fault, 1 for a fault, 2 if it could not check."
)]
pub struct Options {
    /// The first schedule's seed. Without --schedules, only that one runs
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,

    /// Try every execution once, in place of sampling. It suits a launch of two to four threads
    #[arg(long, conflicts_with_all = ["seed", "jobs"])]
    pub exhaustive: bool,

    /// How many schedules to run [default: from 4 to 100, by the work in the first; at most 10,000 with --exhaustive]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pub schedules: Option<u64>,

    /// How many to run at once [default: one for each core, or 1 if the program writes files]
    #[arg(long, short, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    pub jobs: Option<u16>,

    /// Also write the result to this file, as JSON
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,

    /// Ignore a known report, as in data-race:queue.cuh:40
    #[arg(long, value_name = "KIND:FILE[:LINE]")]
    suppress: Vec<Suppression>,

    /// Read suppressions from this file, one on each line
    #[arg(long, value_name = "FILE", value_parser = suppression::read)]
    suppressions: Vec<suppression::List>,

    /// Pass a program that launches no kernel, as some of a project's test binaries do
    #[arg(long)]
    pub allow_no_launch: bool,

    /// The most blocks that run at once [default: as many as have 4,096 threads]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub resident_blocks: Option<u32>,

    /// The most steps that one launch may take
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    steps: Option<u64>,

    /// The most memory that the checking of one launch may take
    #[arg(long, value_name = "MiB", value_parser = value_parser!(u32).range(1..))]
    memory: Option<u32>,

    /// The program, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    pub command: Vec<OsString>,
}

impl Options {
    pub fn settings(&self) -> Settings {
        Settings {
            resident_blocks: self.resident_blocks,
            steps: self.steps,
            memory: self.memory.map_or(Settings::DEFAULT.memory, |mib| (mib as usize) << 20),
            spell,
            ..Settings::DEFAULT
        }
    }

    pub fn suppresses(&self, report: &Report) -> bool {
        self.all_suppressions().any(|suppression| suppression.covers(report))
    }

    fn all_suppressions(&self) -> impl Iterator<Item = &Suppression> {
        self.suppress.iter().chain(self.suppressions.iter().flat_map(|list| &list.entries))
    }

    /// The shell command that runs the schedule `seed` again, or repeats an exhaustive search.
    pub fn replay(&self, seed: u64) -> String {
        let mut words = vec![env!("CARGO_PKG_NAME").into()];
        words.extend(self.exhaustive.then(|| "--exhaustive".into()));
        let numbers = [
            if self.exhaustive { ("--schedules", self.schedules) } else { ("--seed", Some(seed)) },
            ("--resident-blocks", self.resident_blocks.map(u64::from)),
            ("--steps", self.steps),
            ("--memory", self.memory.map(u64::from)),
        ];
        for (flag, number) in numbers {
            words.extend(number.into_iter().flat_map(|number| [flag.into(), number.to_string()]));
        }
        words.extend(self.suppress.iter().flat_map(|it| ["--suppress".into(), it.to_string()]));
        words.extend(
            self.suppressions.iter().flat_map(|it| ["--suppressions".into(), it.path.clone()]),
        );
        words.push("--".into());
        words.extend(self.words());
        // Only a zero byte cannot be quoted, and no argument has one.
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
    }

    /// The program and its arguments, as text.
    pub fn words(&self) -> impl Iterator<Item = String> {
        self.command.iter().map(|word| word.to_string_lossy().into_owned())
    }
}

/// A setting as a report's advice names it.
fn spell(setting: &str, value: u64) -> String {
    let value = if setting == "memory" { value.div_ceil(1 << 20) } else { value };
    format!("`--{} {value}`", setting.replace('_', "-"))
}
