//! The kernels that run beside those of `cpp/kernels.cu`.

use crate::case::{Case, Outcome, Slot};
use crate::{Counters, Memory};
use device_atomic::Ordering::{Acquire, Relaxed, Release};
use device_atomic::launch::{self, Item};
use device_atomic::{DeviceAtomicRef, Value, scope::Device};

/// Limits every spin, so that the test fails instead of hanging if the kernels do not run at once.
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
    let mut stack = Slot::default();
    // SAFETY: the launcher passes `count` cases and outcomes, and a shared slot for each thread.
    unsafe {
        let slot = match memory {
            Memory::Global => &raw mut (*outcomes.add(index)).slot,
            Memory::Shared => {
                launch::shared::<u64>()[2 * item.local_index() as usize].as_ptr().cast()
            }
            Memory::Stack => &raw mut stack,
        };
        outcomes.add(index).write((*cases.add(index)).run(slot));
    }
}

/// Runs at the same time as the C++ kernel of this name, on the same counters. `threads` is the
/// number of threads in both kernels together.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn contend(counters: *mut Counters, threads: u32, rounds: u32) {
    unsafe fn cell<'a, T: Value>(value: *mut T) -> DeviceAtomicRef<'a, T, Device> {
        // SAFETY: both kernels run on one GPU, and use these fields only atomically.
        unsafe { DeviceAtomicRef::from_ptr(value) }
    }
    // SAFETY: the launcher passes a valid `Counters`.
    let (count, sum, [arrived, overlaps, lock]) = unsafe {
        let words = [
            &raw mut (*counters).arrived,
            &raw mut (*counters).overlaps,
            &raw mut (*counters).lock,
        ];
        (
            cell(&raw mut (*counters).count),
            cell(&raw mut (*counters).sum),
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
            unsafe { (*counters).guarded += 1 };
            lock.store(0, Release);
        }
    }
}
