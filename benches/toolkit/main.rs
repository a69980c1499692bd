//! Times a launch, the histogram, sums, fill and the append buffer, each beside its peer. Every result
//! is checked.

mod append;
mod fill;
mod histogram;
mod launch;
mod sums;

use anyhow::{Context, Result};
use clap::Parser;
use device_atomic::{Executor, launch::NdRange};
use harness::Gpu;
use harness::cudarc::driver::{CudaFunction, CudaModule, LaunchConfig};
use std::path::PathBuf;
use std::sync::Arc;

const PROGRAM: &str = env!("CARGO_BIN_NAME");

/// Times the histogram and sums beside CUB, fill beside cuMemsetD32, and append beside libcu++
#[derive(Parser)]
struct Args {
    /// Files or folders with 1 GiB of real data, for the histogram
    #[arg(default_values = ["/usr/local", "/usr/lib", "C:\\Windows\\System32"])]
    data: Vec<PathBuf>,
}

/// The card, with the benchmark's hand-written kernels.
struct Device {
    gpu: Gpu,
    kernels: Arc<CudaModule>,
    /// Launches the examples' kernels. It shares the stream of `gpu`, so `gpu` can time them.
    executor: Executor,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let Some(gpu) = Gpu::open()? else {
        println!("skipped: there is no NVIDIA driver or card");
        return Ok(());
    };
    println!("{}", gpu.name);
    let executor = Executor::from_stream(gpu.stream.clone())?;
    let device = Device { kernels: gpu.load(PROGRAM)?, gpu, executor };
    launch::run(&device)?;
    fill::run(&device)?;
    append::run(&device)?;
    sums::run(&device)?;
    histogram::run(&device, &args.data)
}

/// A launch that fills the GPU once with blocks of `block` threads, for a grid-stride kernel.
fn filling(gpu: &Gpu, block: u32) -> Result<LaunchConfig> {
    let range = NdRange::covering(2048 * u64::from(gpu.multiprocessors()?), block)?;
    Ok(harness::config(range.grid(), range.block(), 0))
}

/// Starts a Markdown table whose rates are in billions of `unit` a second.
fn heading(subject: &str, peer: &str, unit: &str) {
    println!(
        "\n| {subject} | device-atomic, G{unit}/s | {peer}, G{unit}/s | Ratio |\n|---|--:|--:|--:|"
    );
}

/// Adds a row for `amount` of work that took us and the peer these seconds.
fn row(case: &str, amount: usize, ours: f64, peer: f64) {
    let [our_rate, peer_rate] = [ours, peer].map(|seconds| amount as f64 / seconds / 1e9);
    println!("| {case} | {our_rate:.1} | {peer_rate:.1} | {:.2} |", peer / ours);
}

/// A [`row`] for our kernel and the peer's. Each is timed twice and the first is dropped, as a card
/// that has been idle is slow for longer than one short kernel takes.
fn race(
    case: &str,
    amount: usize,
    [ours, peer]: [&CudaFunction; 2],
    time: impl Fn(&CudaFunction) -> Result<f64>,
) -> Result<()> {
    time(ours).and_then(|_| time(peer))?;
    row(case, amount, time(ours)?, time(peer)?);
    Ok(())
}

/// The seconds that CUB's `algorithm` takes on `input`, and its result.
fn cub(algorithm: &str, input: &[u8]) -> Result<(f64, Vec<u32>)> {
    let (sh, program) = (xshell::Shell::new()?, harness::peer_program(PROGRAM, "cub")?);
    let output =
        sh.cmd(program).arg(algorithm).arg(input.len().to_string()).stdin(input).output()?;
    let (seconds, result) = output.stdout.split_first_chunk().context("CUB wrote nothing")?;
    let words = result.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word));
    Ok((f64::from_ne_bytes(*seconds), words.collect()))
}
