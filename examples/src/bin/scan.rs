//! `scan` takes the prefix sums of random values.

use anyhow::{Result, ensure};
use device_atomic::prelude::*;
use examples::scan::{QUADS_IN_CACHE, QUADS_IN_REGISTERS, Quad, scan_in_blocks, scan_in_threads};

fn main() -> Result<()> {
    let input = random(1_000_000);

    let executor = Executor::best()?;
    ensure!(run(&executor, &input)? == serial(&input), "the result differs from the serial one");
    println!("The prefix sums of {} values were taken in one pass", 4 * input.len());
    println!("The result from {} equals the serial one.", executor.name());
    Ok(())
}

pub(crate) fn random(quads: usize) -> Vec<Quad> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..quads).map(|_| Quad([(); 4].map(|()| random.u32(..)))).collect()
}

pub(crate) fn run(executor: &Executor, input: &[Quad]) -> Result<Vec<Quad>> {
    let (quads, threads) =
        if executor.is_gpu() { (QUADS_IN_REGISTERS, 1024) } else { (QUADS_IN_CACHE, 1) };
    let range = NdRange::covering(input.len().div_ceil(quads) as u64, threads)?;
    let input = executor.upload(input)?;
    let mut output = executor.zeros(input.len())?;
    let mut board = executor.zeros(1 + range.grid()[0] as usize)?;
    // SAFETY: the board is zeros, and the launch borrows it and the output exclusively.
    unsafe {
        if executor.is_gpu() {
            scan_in_blocks::launch(executor, range, &input, &mut output, &mut board)?;
        } else {
            scan_in_threads::launch(executor, range, &input, &mut output, &mut board)?;
        }
    }
    Ok(output.to_vec()?)
}

pub(crate) fn serial(input: &[Quad]) -> Vec<Quad> {
    let mut sum = 0_u32;
    let mut add = |value| {
        sum = sum.wrapping_add(value);
        sum
    };
    input.iter().map(|Quad(values)| Quad(values.map(&mut add))).collect()
}
