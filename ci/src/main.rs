//! `cargo xtask`

use anyhow::Result;
use clap::Parser;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use xtask::program::{Choices, Program};
use xtask::runner::{self, Skips};
use xtask::{bundle, cross, demo, doctor, steps, suites};

/// Builds, checks and bundles device-atomic. The device toolchain and CUDA's compilers are fetched
/// on first use, into your cache folder or DEVICE_ATOMIC_CACHE.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Count a file's bytes on CPU threads, and on the GPU if there is one
    Demo {
        /// The file to count [default: the demo's own program]
        file: Option<PathBuf>,
    },
    /// Run every test that needs no GPU, and the GPU tests if there is one, and name the skipped steps
    Test {
        /// Run only these steps
        steps: Vec<String>,
    },
    /// Run rustfmt, clippy and rustdoc for host and device, with warnings denied
    Lint {
        /// Run only these steps
        steps: Vec<String>,
    },
    /// Test the build script, and other systems, processors and C++ compilers, from Debian
    Cross {
        /// Run only these steps
        steps: Vec<String>,
    },
    /// Show each compiler, what the probes find, and the fix for whatever is missing
    Doctor,
    /// Rewrite the snapshots of the public API, the compile errors and the simulator's reports
    Bless,
    /// Run all that CI runs, three steps at a time. A skipped step is a failure
    Ci {
        /// Run only these steps
        steps: Vec<String>,
    },
    /// One step of `ci`, in a process of its own
    #[command(hide = true)]
    Step { name: String },
    /// Name the Debian packages that `ci` needs and this machine lacks
    MissingPackages,
    /// Time the GPU operations beside libcu++, and write a table, JSON and a chart
    Bench {
        /// Passed on to the benchmark: row titles, and --out FOLDER
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
    /// Build one GPU program with its kernels, and run it
    Run {
        /// A test suite, example or benchmark
        program: String,
        /// Passed on to the program
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
    /// Gather binaries, PTX and a run script in target/bundle, for a GPU machine with no Rust
    Bundle {
        /// Bundle only these programs
        programs: Vec<String>,
        #[command(flatten)]
        choices: Choices,
    },
}

fn run(task: Task) -> Result<()> {
    let skips = if std::env::var_os("CI").is_some() { Skips::Fail } else { Skips::Report };
    match task {
        Task::Demo { file } => demo::run(file),
        Task::Test { steps } => runner::in_order(&runner::select(steps::test(), &steps)?, skips),
        Task::Lint { steps } => runner::in_order(&runner::select(steps::lint(), &steps)?, skips),
        Task::Cross { steps } => {
            runner::in_order(&runner::select(steps::cross(), &steps)?, Skips::Fail)
        }
        Task::Doctor => doctor::doctor(),
        Task::Bless => suites::bless(),
        Task::Ci { steps } => runner::side_by_side(&runner::select(steps::ci(), &steps)?),
        Task::Step { name } => runner::alone(&steps::ci(), &name),
        Task::MissingPackages => {
            Ok(writeln!(io::stdout(), "{}", cross::missing_packages().join(" "))?)
        }
        Task::Bench { args } => Program::named("bench")?.run(&args),
        Task::Run { program, args } => Program::named(&program)?.run(&args),
        Task::Bundle { programs, choices } => bundle::bundle(&programs, &choices),
    }
}

fn main() -> ExitCode {
    if let Err(error) = run(Task::parse()) {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
