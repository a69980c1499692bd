//! `scatter-add` adds random `f16` values to random sums.

use anyhow::{Result, ensure};
use device_atomic::prelude::*;
use examples::scatter_add::scatter_add;
use half::f16;

fn main() -> Result<()> {
    let updates = Updates::random(1_000_000);

    let executor = Executor::best()?;
    let sums = run(&executor, &updates)?;
    ensure!(sums == serial(&updates), "the result differs from the serial one");
    println!("{} values were added to {} sums", updates.values.len(), sums.len());
    println!("The result from {} equals the serial one.", executor.name());
    Ok(())
}

pub(crate) struct Updates {
    indices: Vec<u32>,
    values: Vec<f16>,
    sums: usize,
}

impl Updates {
    /// About 64 values for each sum, in eighths from -1 to 1. Such sums stay under 256, where `f16`
    /// holds every eighth, so they are exact in any order.
    pub(crate) fn random(len: usize) -> Self {
        let (sums, mut random) = (len.div_ceil(64), fastrand::Rng::with_seed(1));
        let indices = (0..len).map(|_| random.u32(..sums as u32)).collect();
        let values = (0..len).map(|_| f16::from_f32(f32::from(random.i8(-8..=8)) / 8.0)).collect();
        Self { indices, values, sums }
    }
}

pub(crate) fn run(executor: &Executor, updates: &Updates) -> Result<Vec<f16>> {
    let indices = executor.upload(&updates.indices)?;
    let values = executor.upload(&updates.values)?;
    let mut sums = executor.zeros(updates.sums)?;
    scatter_add::launch(executor, Strided(indices.len()), &indices, &values, &mut sums)?;
    Ok(sums.to_vec()?)
}

pub(crate) fn serial(updates: &Updates) -> Vec<f16> {
    let mut sums = vec![0.0; updates.sums];
    for (&index, value) in updates.indices.iter().zip(&updates.values) {
        sums[index as usize] += value.to_f32();
    }
    sums.into_iter().map(f16::from_f32).collect()
}
