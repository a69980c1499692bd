//! `line-ends [FILE]` finds the line ends of a file, or of this program.

use anyhow::{Context, Result, ensure};
use device_atomic::prelude::*;
use examples::line_ends::find_line_ends;
use std::{env, fs};

fn main() -> Result<()> {
    let path = env::args_os().nth(1).map_or_else(env::current_exe, |path| Ok(path.into()))?;
    let text = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;

    let executor = Executor::best()?;
    let ends = run(&executor, &text)?;
    ensure!(ends == serial(&text), "the result differs from the serial one");
    println!("{} has {} line ends", path.display(), ends.len());
    println!("The result from {} equals the serial one.", executor.name());
    Ok(())
}

pub(crate) fn run(executor: &Executor, text: &[u8]) -> Result<Vec<u64>> {
    let input = executor.upload(text)?;
    // This is a guess. If it is too small, the buffer's state gives the right capacity.
    let mut capacity = text.len() / 256 + 1;
    loop {
        let mut ends = executor.appended(capacity)?;
        find_line_ends::launch(executor, Strided(text.len()), &input, &mut ends)?;
        let state = ends.state()?;
        if !state.overflowed() {
            let mut ends = ends.to_vec()?;
            ends.sort_unstable();
            return Ok(ends);
        }
        capacity = state.requested().try_into()?;
    }
}

pub(crate) fn serial(text: &[u8]) -> Vec<u64> {
    (0..).zip(text).filter(|&(_, &byte)| byte == b'\n').map(|(offset, _)| offset).collect()
}
