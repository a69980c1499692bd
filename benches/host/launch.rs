//! Kernels on the CPU executor, beside hand-written rayon loops. Every result is checked.

use crate::median;
use anyhow::{Result, ensure};
use cpu_time::ProcessTime;
use device_atomic::prelude::*;
use rayon::prelude::*;
use std::time::Instant;

const LEN: usize = 1 << 26;
const ROUNDS: usize = 15;
const BLOCK: u32 = 256;

/// How many values the blocks with a barrier add up. They are too slow for all of `LEN`.
const BARRIER_LEN: usize = 1 << 14;

fn mix(value: u32) -> u32 {
    (value ^ value >> 7).wrapping_add(1)
}

#[kernel]
fn map(values: &[u32], out: Output<u32>) {
    for (at, slot) in out {
        *slot = mix(values[at]);
    }
}

fn map_in_rayon(values: &[u32], out: &mut [u32]) {
    out.par_iter_mut().zip(values).for_each(|(slot, &value)| *slot = mix(value));
}

#[kernel]
fn histogram(item: Item, values: &[u32], counts: &[DeviceAtomic<u32>; 256]) {
    scatter::add(item, counts, |bins| {
        for at in item.grid_stride(values.len()) {
            bins.put(values[at] as usize % 256, 1);
        }
    });
}

fn histogram_in_rayon(values: &[u32]) -> [u32; 256] {
    let count = |part: &[u32]| {
        let mut counts = [0; 256];
        part.iter().for_each(|&value| counts[value as usize % 256] += 1);
        counts
    };
    let add = |a: [u32; 256], b: [u32; 256]| std::array::from_fn(|at| a[at] + b[at]);
    values.par_chunks(1 << 18).map(count).reduce(|| [0; 256], add)
}

/// Each block waits at three barriers: two that set up its shared memory, and its own.
#[kernel]
fn block_sum(item: Item, values: &[u32], total: &DeviceAtomic<u32>) {
    item.with_shared(0, |[in_block]| {
        in_block.store_add(values[item.index() as usize], Relaxed);
        item.barrier();
        if item.local_index() == 0 {
            total.store_add(in_block.load(Relaxed), Relaxed);
        }
    });
}

/// The seconds that `work` takes: by the clock, and in CPU time over all threads.
fn time(work: impl FnOnce() -> Result<()>) -> Result<[f64; 2]> {
    let (clock, cpu) = (Instant::now(), ProcessTime::now());
    work()?;
    Ok([clock.elapsed(), cpu.elapsed()].map(|time| time.as_secs_f64()))
}

/// Prints a row. The two take turns, so that a change in the machine's speed affects both.
fn compare(
    title: &str,
    mut kernel: impl FnMut() -> Result<()>,
    mut by_hand: impl FnMut(),
) -> Result<()> {
    let mut by_hand = || {
        by_hand();
        Ok(())
    };
    let round = |_| Ok([time(&mut kernel)?, time(&mut by_hand)?]);
    // The first round also maps the output's pages.
    let rounds = (0..=ROUNDS).map(round).collect::<Result<Vec<_>>>()?.split_off(1);
    let [ours, theirs] = [0, 1].map(|who| 1e3 * median(rounds.iter().map(|round| round[who][0])));
    let [clock, cpu] = [0, 1].map(|how| median(rounds.iter().map(|[a, b]| a[how] / b[how])));
    println!("| {title} | {ours:.1} | {theirs:.1} | {clock:.2} | {cpu:.2} |");
    Ok(())
}

pub fn print_tables() -> Result<()> {
    let (executor, mut random) = (Executor::cpu(), fastrand::Rng::with_seed(1));
    let values: Vec<_> = (0..LEN).map(|_| random.u32(..)).collect();
    let input = executor.upload(&values)?;
    println!("\nKernels over 2^26 values, on {} threads\n", rayon::current_num_threads());
    println!("| Kernel | `Strided`, ms | rayon, ms | Ratio of times | Ratio of CPU times |");
    println!("|---|--:|--:|--:|--:|");

    let (mut out, mut mapped) = (executor.zeros(LEN)?, vec![0; LEN]);
    let launch = || Ok(map::launch(&executor, Strided(LEN), &input, &mut out)?);
    compare("map", launch, || map_in_rayon(&values, &mut mapped))?;
    ensure!(
        values.iter().map(|&value| mix(value)).eq(mapped.iter().copied()),
        "rayon's map is wrong"
    );
    ensure!(out.to_vec()? == mapped, "the kernel's map is wrong");

    let (mut counts, mut counted, mut expected) = (executor.zeros(256)?, [0; 256], [0; 256]);
    let launch = || {
        counts.zero()?;
        Ok(histogram::launch(&executor, Strided(LEN), &input, &mut counts)?)
    };
    compare("histogram", launch, || counted = histogram_in_rayon(&values))?;
    values.iter().for_each(|&value| expected[value as usize % 256] += 1);
    ensure!(counted == expected && counts.to_vec()? == expected, "a histogram is wrong");

    println!("\n| A block of {BLOCK} threads | Time, µs | CPU time, µs |\n|---|--:|--:|");
    out.zero()?;
    print_block_cost("the map, with no barrier", LEN, |range| {
        Ok(map::launch(&executor, range, &input, &mut out)?)
    })?;
    ensure!(out.to_vec()? == mapped, "the map in blocks is wrong");

    let mut total = executor.zeros(1)?;
    let sum = values[..BARRIER_LEN].iter().copied().fold(0, u32::wrapping_add);
    print_block_cost("a sum in shared memory, with three barriers", BARRIER_LEN, |range| {
        total.zero()?;
        block_sum::launch(&executor, range, &input, &mut total)?;
        ensure!(total.to_vec()? == [sum], "the blocks' sum is wrong");
        Ok(())
    })
}

/// Launches one thread for each of `len` values, and prints the median cost of a block.
fn print_block_cost(
    title: &str,
    len: usize,
    mut launch: impl FnMut(NdRange) -> Result<()>,
) -> Result<()> {
    let range = NdRange::covering(len as u64, BLOCK)?;
    let runs = (0..3).map(|_| time(|| launch(range))).collect::<Result<Vec<_>>>()?;
    let per_block = 1e6 / f64::from(range.grid()[0]);
    let [clock, cpu] = [0, 1].map(|how| per_block * median(runs.iter().map(|run| run[how])));
    println!("| {title} | {clock:.1} | {cpu:.1} |");
    Ok(())
}
