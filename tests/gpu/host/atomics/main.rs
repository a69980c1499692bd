//! The GPU tests. The program takes libtest's arguments, and a seed in `GPU_TESTS_SEED`.

mod cases;
mod device;
mod mapped;
mod order;
mod script;
mod suite;

use anyhow::{Context, Result};
use device::Device;
use harness::Gpu;
use libtest_mimic::{Arguments, FormatSetting};
use std::process::ExitCode;
use suite::Suite;

fn main() -> Result<ExitCode> {
    let mut arguments = Arguments::from_args();
    arguments.format.get_or_insert(FormatSetting::Terse);
    let seed = std::env::var("GPU_TESTS_SEED").map_or(Ok(0), |seed| seed.parse());
    let seed = seed.context("GPU_TESTS_SEED must be a whole number")?;

    let gpu = Gpu::open()?.map(|gpu| &*Box::leak(Box::new(gpu)));
    match gpu {
        Some(gpu) => eprintln!("Testing on {} (sm_{}), with seed {seed}.", gpu.name, gpu.sm),
        None => eprintln!("There is no GPU, so the tests that need one are ignored."),
    }
    gpu.map(device::enlarge_stacks).transpose()?;
    let builds = harness::builds(env!("CARGO_BIN_NAME"))?;
    let devices = builds.into_iter().map(|build| Device::new(build, gpu));
    let mut suite = Suite { devices: devices.collect::<Vec<_>>().leak(), trials: Vec::new() };
    script::add(&mut suite, seed);
    cases::add(&mut suite, seed);
    order::add(&mut suite, seed);

    let conclusion = libtest_mimic::run(&arguments, suite.trials);
    suite::report();
    Ok(conclusion.exit_code())
}
