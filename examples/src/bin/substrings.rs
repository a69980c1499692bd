//! `substrings [FILE]` counts the 8-byte substrings of a file, or of this program.

use anyhow::{Context, Result, ensure};
use device_atomic::prelude::*;
use examples::substrings::{FREE, count_substrings};
use std::{env, fs};

fn main() -> Result<()> {
    let path = env::args_os().nth(1).map_or_else(env::current_exe, |path| Ok(path.into()))?;
    let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;

    let executor = Executor::best()?;
    let counts = run(&executor, &bytes)?;
    ensure!(counts == serial(&bytes), "the result differs from the serial one");
    println!("{} has {} different substrings of 8 bytes", path.display(), counts.len());
    println!("The result from {} equals the serial one.", executor.name());
    Ok(())
}

/// Each substring with its count, in the order of the keys.
pub(crate) fn run(executor: &Executor, bytes: &[u8]) -> Result<Vec<(u64, u32)>> {
    ensure!(u32::try_from(bytes.len()).is_ok(), "the counts have 32 bits; use a file under 4 GiB");
    // The table is at most half full, so searches stay short.
    let slots = 2 * bytes.len() + 1;
    let input = executor.upload(bytes)?;
    let (mut keys, mut counts) = (executor.filled(slots, FREE)?, executor.zeros(slots)?);
    count_substrings::launch(executor, Strided(bytes.len()), &input, &mut keys, &mut counts)?;

    let table = keys.to_vec()?.into_iter().zip(counts.to_vec()?);
    let mut found: Vec<_> = table.filter(|&(_, count)| count > 0).collect();
    found.sort_unstable();
    Ok(found)
}

pub(crate) fn serial(bytes: &[u8]) -> Vec<(u64, u32)> {
    let mut keys: Vec<_> = bytes.array_windows().map(|&key| u64::from_le_bytes(key)).collect();
    keys.sort_unstable();
    keys.chunk_by(u64::eq).map(|same| (same[0], same.len() as u32)).collect()
}
