//! Times the checker of compiled kernels beside Oclgrind, in CPU time on one core, with all the checks
//! of both on. Every run's results are checked.

mod oclgrind;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use cpu_time::ProcessTime;
use device_atomic_sim::ptx::{Device, Launch, Module};
use device_atomic_sim::{Settings, Shape, schedule::Random};
use std::fs;

/// The threads of a block, as in `kernels.cu`.
const THREADS: usize = 256;

#[derive(Parser)]
struct Options {
    /// The blocks of each launch.
    #[arg(long, default_value_t = 256, value_parser = clap::value_parser!(u32).range(1..=65_536))]
    blocks: u32,
    /// The schedules that the checker's time is a mean of.
    #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u32).range(1..))]
    seeds: u32,
    /// Leaves out Oclgrind.
    #[arg(long)]
    alone: bool,
}

/// A kernel with its input, and the output that it must make from zeros.
struct Case {
    kernel: &'static str,
    blocks: u32,
    input: Vec<u32>,
    output: Vec<u32>,
}

fn main() -> Result<()> {
    let Options { blocks, seeds, alone } = Options::parse();
    let ptx = fs::read_to_string(harness::peer_ptx("bench-checker", "kernels", 90)?)?;
    println!("| Kernel | Oclgrind | Mean of {seeds} seeds | Slowest | Instructions | Speed-up |");
    println!("|---|--:|--:|--:|--:|--:|");
    for case in cases(blocks) {
        let (mut mean, mut slowest, mut instructions) = (0.0, 0.0_f64, 0);
        for seed in 0..seeds {
            let start = ProcessTime::now();
            instructions += check(&ptx, &case, seed.into())?;
            let seconds = start.elapsed().as_secs_f64();
            (mean, slowest) = (mean + seconds / f64::from(seeds), slowest.max(seconds));
        }
        let rate = instructions as f64 / f64::from(seeds) / mean / 1e6;
        let [peer, ratio] = match (!alone).then(|| oclgrind::time(&case)).transpose()? {
            Some(peer) => [format!("{peer:.2} s"), format!("{:.0}", peer / mean)],
            None => Default::default(),
        };
        let name = case.kernel;
        println!("| {name} | {peer} | {mean:.3} s | {slowest:.3} s | {rate:.0} M/s | {ratio} |");
    }
    Ok(())
}

fn cases(blocks: u32) -> [Case; 3] {
    let mut rng = fastrand::Rng::with_seed(0);
    let values: Vec<_> = (0..4 * blocks as usize * THREADS).map(|_| rng.u32(..1 << 16)).collect();
    let mut bins = vec![0; THREADS];
    values.iter().for_each(|&value| bins[value as usize % THREADS] += 1);
    let few = &values[..values.len() / 4];
    let sums = few.chunks(THREADS).map(|tile| tile.iter().sum()).collect();
    let prefixes = few.chunks(THREADS).flat_map(|tile| (1..=THREADS).map(|len| &tile[..len]));
    let prefix_sums = prefixes.map(|prefix| prefix.iter().sum()).collect();
    [("histogram", &*values, bins), ("reduction", few, sums), ("scan", few, prefix_sums)]
        .map(|(kernel, input, output)| Case { kernel, blocks, input: input.into(), output })
}

/// Does all that a check of one schedule does, from the text on. Returns the instructions that it ran.
fn check(ptx: &str, case: &Case, seed: u64) -> Result<u64> {
    let mut device = Device::new();
    let module = device.load(&Module::parse(ptx)?.into())?;
    let [input, output] = [&case.input, &case.output].map(|it| device.allocate(4 * it.len()));
    let (input, output) = input.zip(output).context("the buffers do not fit")?;
    device.write(input, bytemuck::cast_slice(&case.input))?;
    device.fill(output, 0, 4 * case.output.len())?;
    let (grid, block) = ([case.blocks, 1, 1], [THREADS as u32, 1, 1]);
    let outcome = device.launch(Launch {
        kernel: &module.kernel(case.kernel).context("the kernel is missing")?,
        shape: Shape { grid, block, cluster: [1; 3], shared_bytes: 0, is_cooperative: false },
        arguments: bytemuck::cast_slice(&[input, output]),
        settings: &Settings::DEFAULT,
        scheduler: &|| Box::new(Random::new(seed, 0)),
        tolerates: &|_| false,
        probe: None,
    });
    outcome.result?;
    let found = device.read(output, 4 * case.output.len())?;
    ensure!(found == bytemuck::cast_slice(&case.output), "the checker's {} is wrong", case.kernel);
    Ok(outcome.instructions)
}
