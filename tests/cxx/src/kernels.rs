//! The kernels that run beside those of `cpp/kernels.cu`.

use crate::case::{Case, Outcome};
use crate::{Meeting, Memory};
use device_atomic::Ordering::{Acquire, Relaxed, Release};
use device_atomic::launch::{self, Item};
use device_atomic::{DeviceAtomicRef, Value, scope::Device};

/// Bounds every wait, so that kernels which do not run at once fail and do not hang.
const POLLS: u32 = 1 << 20;

#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn agree(
    cases: *const Case,
    outcomes: *mut Outcome,
    count: u32,
    memory: Memory,
) {
    let item = Item::current();
    let index = item.index() as usize;
    if index >= count as usize {
        return;
    }
    let mut stack = 0;
    // SAFETY: the launcher passes `count` cases and outcomes, and a shared slot for each thread.
    unsafe {
        let slot = match memory {
            Memory::Global => &raw mut (*outcomes.add(index)).slot,
            Memory::Shared => launch::shared::<u64>()[item.local_index() as usize].as_ptr(),
            Memory::Stack => &raw mut stack,
        };
        outcomes.add(index).write((*cases.add(index)).run(slot));
    }
}

/// `threads` counts those of both kernels.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn meet(meeting: *mut Meeting, threads: u32, rounds: u32) {
    unsafe fn cell<'a, T: Value>(value: *mut T) -> DeviceAtomicRef<'a, T, Device> {
        // SAFETY: both kernels run on one GPU, and use these fields only atomically.
        unsafe { DeviceAtomicRef::from_ptr(value) }
    }
    // SAFETY: the launcher passes one meeting.
    let (count, sum, [arrived, overlaps, lock]) = unsafe {
        let words =
            [&raw mut (*meeting).arrived, &raw mut (*meeting).overlaps, &raw mut (*meeting).lock];
        (
            cell(&raw mut (*meeting).count),
            cell(&raw mut (*meeting).sum),
            words.map(|word| cell(word)),
        )
    };
    arrived.fetch_add(1, Relaxed);
    let _ = (0..POLLS).any(|_| arrived.load(Relaxed) >= threads);

    for _ in 0..rounds {
        let theirs = (count.fetch_add(1, Relaxed) >> 32) as u32;
        overlaps.store_add((1..threads / 2 * rounds).contains(&theirs).into(), Relaxed);
        sum.fetch_add(1.0, Relaxed);
        if Item::current().local_index() == 0 && (0..POLLS).any(|_| lock.swap(1, Acquire) == 0) {
            // SAFETY: this thread holds the lock.
            unsafe { (*meeting).guarded += 1 };
            lock.store(0, Release);
        }
    }
}
