//! However the lanes diverge, a counter that uses `contended()` must hand out each ticket once.

use crate::device::{Device, Shape};
use crate::suite::{Suite, Verdict};
use anyhow::{Context, Result, ensure};
use fastrand::Rng;

/// How many tickets a thread draws, for each of the four values of its `choice`.
type Draws = [u64; 4];

const KERNELS: &[(&str, Draws)] = &[
    ("twin_arms", [1, 2, 1, 2]),
    ("mixed_arms", [1; 4]),
    ("uneven_loop", [1, 2, 3, 4]),
    ("early_return", [0, 1, 2, 3]),
    ("recursion", [1, 2, 3, 4]),
    ("nested", [1; 4]),
];

const BLOCKS: u32 = 6;

pub fn add(suite: &mut Suite, seed: u64) {
    for &(name, draws) in KERNELS {
        suite.on_gpu(
            &format!("branches::{name}"),
            |device| !device.is_debug(),
            move |device| {
                let mut rng = Rng::with_seed(seed);
                for block in [[1, 1, 1], [33, 1, 1], [128, 1, 1], [7, 9, 1], [5, 3, 7]] {
                    // Adjacent lanes share a choice in runs: of one lane, across warp boundaries,
                    // and of a warp.
                    for run in [1, 11, 32] {
                        let fault = draw(device, name, draws, block, run, &mut rng)?;
                        fault.with_context(|| format!("in blocks of {block:?}, runs of {run}"))?;
                    }
                }
                Ok(Verdict::Passed)
            },
        );
    }
    suite.on_gpu(
        "branches::control",
        |device| !device.is_debug(),
        move |device| {
            let fault = draw(device, "racy", [1; 4], [33, 1, 1], 1, &mut Rng::with_seed(seed))?;
            ensure!(fault.is_err(), "tickets that were drawn without atomicity passed");
            Ok(Verdict::Passed)
        },
    );
}

/// Runs a kernel and checks its tickets. The outer error is the launch's, the inner the check's.
fn draw(
    device: &Device,
    name: &str,
    draws: Draws,
    block: [u32; 3],
    run: usize,
    rng: &mut Rng,
) -> Result<Result<()>> {
    let mut choices = vec![0; (BLOCKS * block.iter().product::<u32>()) as usize];
    choices.chunks_mut(run).for_each(|run| run.fill(rng.u8(..4)));
    // Make sure that some ticket is drawn, because a device buffer cannot be empty.
    choices[0] = 3;
    let total: u64 = choices.iter().map(|&choice| draws[usize::from(choice)]).sum();
    let (counters, drawn) = (device.zeros::<u64>(2)?, device.zeros::<u32>(total as usize)?);
    let choices = device.upload(&choices)?;
    let arguments = [counters.address(), drawn.address(), total, choices.address()];
    let shape = Shape { block, ..Shape::new(BLOCKS, 1) };
    // SAFETY: there is a choice for each thread, and the kernel checks its tickets' bounds.
    unsafe { device.run(&format!("branches_{name}"), shape, &arguments)? };
    Ok(check(&counters.download()?, &drawn.download()?))
}

fn check(counters: &[u64], drawn: &[u32]) -> Result<()> {
    for (ticket, &times) in drawn.iter().enumerate() {
        ensure!(times == 1, "ticket {ticket} was drawn {times} times");
    }
    let total = drawn.len() as u64;
    ensure!(counters == [total; 2], "{total} tickets left the counters at {counters:?}");
    Ok(())
}
