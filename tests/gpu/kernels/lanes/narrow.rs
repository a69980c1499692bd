//! Narrow cells beside other bytes, and a static whose name could collide with a label in asm.

use super::Job;
use device_atomic::{DeviceAtomic, Ordering::Relaxed};

/// Each thread owns a word. Its closure writes the byte beside its cell, and must run once.
pub fn neighbours(job: Job) {
    let [mine, beside, ..] = &job.cells::<u8, 4096>()[4 * job.item.local_index() as usize..] else {
        unreachable!()
    };
    let mut calls = 0;
    // Stop writing the neighbour after a few calls, so that a bug fails the test instead of hanging
    // it.
    let mut step = |old: u8| {
        calls += 1;
        beside.store_add((calls < 10).into(), Relaxed);
        old + 1
    };
    let _ = mine.try_update(Relaxed, Relaxed, |old| Some(step(old)));
    mine.contended().update(step);
    job.check((calls, mine.load(Relaxed), beside.load(Relaxed)) == (2, 2, 2));
}

/// Uses a narrow static and a static named `DONE`. Only compute-sanitizer's memcheck can tell
/// whether the accesses stay within the padding that the builder adds.
pub fn statics(job: Job) {
    static FLAG: DeviceAtomic<bool> = DeviceAtomic::new(false);
    #[unsafe(no_mangle)]
    static DONE: DeviceAtomic<u32> = DeviceAtomic::new(0);

    FLAG.swap(true, Relaxed);
    let before = DONE.load(Relaxed);
    DONE.contended().store_add(1);
    job.check(FLAG.load(Relaxed) && DONE.load(Relaxed) > before);
}
