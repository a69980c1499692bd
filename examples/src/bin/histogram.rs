//! `histogram [FILE]` counts the bytes of a file, or of this program, and draws the commonest.

use anyhow::{Context, Result, ensure};
use device_atomic::prelude::*;
use examples::histogram::{Chunk, count_bytes};
use std::cmp::Reverse;
use std::{env, fs};

fn main() -> Result<()> {
    let path = env::args_os().nth(1).map_or_else(env::current_exe, |path| Ok(path.into()))?;
    let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;

    let executor = Executor::best()?;
    let totals = run(&executor, &bytes)?;
    ensure!(totals == serial(&bytes), "the result differs from the serial one");
    println!("{} has {} bytes", path.display(), bytes.len());
    draw(&totals);
    println!("The result from {} equals the serial one.", executor.name());
    Ok(())
}

pub(crate) fn run(executor: &Executor, bytes: &[u8]) -> Result<Vec<u64>> {
    let mut totals = executor.zeros(256)?;
    // With 1 GiB in each launch, no block's 32-bit counts can overflow.
    for part in bytes.chunks(1 << 30) {
        let chunks = part.len().div_ceil(size_of::<Chunk>());
        count_bytes::launch(executor, Strided(chunks), &executor.upload(part)?, &mut totals)?;
    }
    Ok(totals.to_vec()?)
}

pub(crate) fn serial(bytes: &[u8]) -> Vec<u64> {
    let mut totals = vec![0; 256];
    bytes.iter().for_each(|&byte| totals[usize::from(byte)] += 1);
    totals
}

fn draw(totals: &[u64]) {
    const ROWS: usize = 16;
    const WIDTH: u64 = 50;
    let mut bins: Vec<_> = (0..=u8::MAX).zip(totals).filter(|&(_, &total)| total > 0).collect();
    bins.sort_by_key(|&(_, total)| Reverse(total));
    for &(byte, total) in bins.iter().take(ROWS) {
        let shown = if byte.is_ascii_graphic() { char::from(byte) } else { ' ' };
        let bar = "█".repeat((total * WIDTH).div_ceil(*bins[0].1) as usize);
        println!("  {byte:#04x} {shown} {total:>11} {bar}");
    }
    if bins.len() > ROWS {
        println!("  others {:>11}", bins[ROWS..].iter().map(|&(_, total)| total).sum::<u64>());
    }
}
