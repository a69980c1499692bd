//! Lanes that wait for other lanes of their own warp.

use crate::device::{Device, Shape};
use crate::suite::{Suite, Verdict};
use anyhow::{Result, ensure};

/// The limits on polls to test, where 0 means no limit. The limited wait comes first, so that a bug
/// fails the test before the unlimited wait can hang it.
const POLLS: [u64; 2] = [1 << 20, 0];

pub fn add(suite: &mut Suite) {
    let builds = |device: &Device| device.build.sm >= 70 && !device.is_debug();
    suite.on_gpu("wait::in_line", builds, in_line);
    suite.on_gpu("wait::for_a_lock", builds, for_a_lock);
    suite.on_gpu("wait::gives_up", builds, gives_up);
}

/// Lane 0 waits for lane 1, and so on up to lane 31. The same then runs over several warps.
fn in_line(device: &Device) -> Result<Verdict> {
    for (threads, polls) in [32, 77].into_iter().flat_map(|n| POLLS.map(|polls| (n, polls))) {
        let (turn, order) = (device.zeros::<u32>(1)?, device.zeros::<u32>(1 + threads as usize)?);
        let arguments = [turn.address(), order.address(), polls];
        // SAFETY: `order` has a word for its length, and then one for each thread.
        unsafe { device.run("wait_in_line", Shape::new(1, threads), &arguments)? };
        let order = order.download()?;
        ensure!(order.iter().copied().eq((0..=threads).rev()), "the turns were {order:?}");
    }
    Ok(Verdict::Passed)
}

fn for_a_lock(device: &Device) -> Result<Verdict> {
    for polls in POLLS {
        let (lock, count) = (device.zeros::<u32>(2)?, device.zeros::<u32>(1)?);
        let arguments = [lock.address(), count.address(), polls];
        // SAFETY: the kernel takes two cells and a counter.
        unsafe { device.run("wait_for_lock", Shape::new(1, 32), &arguments)? };
        let count = count.download()?[0];
        ensure!(count == 3200, "32 lanes counted {count} in 100 turns each");
    }
    Ok(Verdict::Passed)
}

fn gives_up(device: &Device) -> Result<Verdict> {
    let cell = device.upload(&[7_u32])?;
    // SAFETY: the kernel takes one cell.
    unsafe { device.run("wait_gives_up", Shape::new(1, 1), &[cell.address()])? };
    ensure!(cell.download()? == [1], "a wait gave the wrong result");
    Ok(Verdict::Passed)
}
