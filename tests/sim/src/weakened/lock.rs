//! Locks that guard a plain counter.

use super::Strength;
use crate::grid;
use crate::scoped::{Scope, at_scope};
use device_atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use device_atomic::launch::NdRange;
use device_atomic::{DeviceAtomic, DeviceCell, sim::Gpu};

fn increment(counter: &DeviceCell<u64>) {
    // SAFETY: the caller holds the lock, or the simulator stops here.
    unsafe { counter.write(counter.read() + 1) };
}

fn count(gpu: &Gpu, strength: &Strength, range: NdRange, scope: Scope) {
    let (lock, counter) = (DeviceAtomic::new(false), DeviceCell::new(0));
    // Other blocks cannot watch a lock of Block scope without a race.
    let watch = || _ = (scope == Scope::Device).then(|| lock.load(Relaxed));
    strength.launch(gpu, range, watch, |_| {
        at_scope!(strength.scope("lock", scope), lock, |lock| {
            while lock.swap(true, strength.order("lock", Acquire)) {}
        });
        increment(&counter);
        at_scope!(strength.scope("unlock", scope), lock, |lock| {
            lock.store(false, strength.order("unlock", Release));
        });
    });
    assert_eq!(counter.into_inner(), range.len());
}

pub fn across_blocks(gpu: &Gpu, strength: &Strength) {
    count(gpu, strength, grid(3, 2), Scope::Device);
}

pub fn within_a_block(gpu: &Gpu, strength: &Strength) {
    count(gpu, strength, grid(1, 34), Scope::Block);
}

pub fn with_fences(gpu: &Gpu, strength: &Strength) {
    let (lock, counter) = (DeviceAtomic::new(0), DeviceCell::new(0));
    let watch = || _ = lock.load(Relaxed);
    strength.launch(gpu, grid(3, 2), watch, |_| {
        while lock.compare_exchange_weak(0, 1, Relaxed, Relaxed).is_err() {}
        strength.fence("lock", Acquire);
        increment(&counter);
        strength.fence("unlock", Release);
        lock.store(0, Relaxed);
    });
    assert_eq!(counter.into_inner(), 6);
}

/// Each thread enters unless it sees that the other wants to.
pub fn dekker(gpu: &Gpu, strength: &Strength) {
    let (wants, counter) = ([false; 2].map(DeviceAtomic::new), DeviceCell::new(0));
    let watch = || wants.iter().for_each(|cell| _ = cell.load(Relaxed));
    strength.launch(gpu, grid(2, 1), watch, |item| {
        let me = item.index() as usize;
        wants[me].store(true, Relaxed);
        strength.fence("enter", strength.order("enter", SeqCst));
        if !wants[1 - me].load(Relaxed) {
            increment(&counter);
        }
    });
    assert!(counter.into_inner() <= 1);
}
