//! What a launch of an empty kernel costs, beside a bare launch of the same kernel through cudarc.

use crate::Device;
use anyhow::Result;
use device_atomic::launch::NdRange;
use harness::launch;
use std::time::Instant;

const LAUNCHES: u32 = 1000;
const ROUNDS: usize = 41;

pub fn run(Device { gpu, kernels, executor }: &Device) -> Result<()> {
    let (kernel, range) = (kernels.load_function("empty")?, NdRange::covering(1, 1)?);
    let config = harness::config(range.grid(), range.block(), 0);
    let ours = || Ok(benches::empty::launch(executor, range)?);
    // SAFETY: the kernel has no parameters.
    let bare = || Ok(unsafe { launch!(gpu, &kernel, config) }?);
    // The microseconds for each launch, until the card has run them all.
    let time = |launch: &dyn Fn() -> Result<()>| {
        let start = Instant::now();
        (0..LAUNCHES).try_for_each(|_| launch())?;
        gpu.stream.synchronize()?;
        anyhow::Ok(1e6 * start.elapsed().as_secs_f64() / f64::from(LAUNCHES))
    };
    // The two take turns, so that a change in the machine's speed affects both.
    let rounds = (0..ROUNDS).map(|_| Ok([time(&ours)?, time(&bare)?]));
    let rounds = rounds.collect::<Result<Vec<_>>>()?;
    let [ours, bare] = [0, 1].map(|who| {
        let mut times = Vec::from_iter(rounds.iter().map(|round| round[who]));
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    });
    println!("\n| Launch | `#[kernel]`, µs | cudarc, µs | Ratio of times |\n|---|--:|--:|--:|");
    println!("| an empty kernel | {ours:.2} | {bare:.2} | {:.2} |", ours / bare);
    Ok(())
}
