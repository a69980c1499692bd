//! Atomics on a variable that the compiler can see is on the stack.

use crate::device::{Device, Shape};
use crate::suite::{Suite, Verdict};
use anyhow::{Result, ensure};

const THREADS: u32 = 45;

pub fn add(suite: &mut Suite) {
    suite.on_gpu("stack::swaps_at_every_scope", |_| true, swaps);
    suite.on_gpu("stack::beside_global", |_| true, beside_global);
}

fn swaps(device: &Device) -> Result<Verdict> {
    let results = device.zeros::<[[u32; 4]; 6]>(THREADS as usize)?;
    // SAFETY: there is a result for each thread.
    unsafe { device.run("stack_swaps", Shape::new(1, THREADS), &[results.address(), 3])? };
    for (thread, scopes) in results.download()?.into_iter().enumerate() {
        ensure!(scopes == [[3, 123, 3, 123]; 6], "thread {thread} got {scopes:?}");
    }
    Ok(Verdict::Passed)
}

fn beside_global(device: &Device) -> Result<Verdict> {
    let (results, shared) = (device.zeros::<u64>(THREADS as usize)?, device.zeros::<u64>(1)?);
    let arguments = [results.address(), shared.address()];
    // SAFETY: there is a result for each thread.
    unsafe { device.run("stack_beside_global", Shape::new(1, THREADS), &arguments)? };
    for (thread, own) in (0..).zip(results.download()?) {
        let adds = if thread % 2 == 1 { 3 } else { 1 };
        ensure!(own == adds * thread, "thread {thread}'s variable ended at {own}");
    }
    let (total, expected) = (shared.download()?[0], (0..THREADS.into()).step_by(2).sum::<u64>());
    ensure!(total == 2 * expected, "the global cell ended at {total}");
    Ok(Verdict::Passed)
}
