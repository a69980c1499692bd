//! Two threads that each take a spin lock once. The simulator samples, and it and loom try every execution.

use crate::{grid, timed};
use anyhow::Result;
use device_atomic::Ordering::{Acquire, Relaxed, Release};
use device_atomic::{DeviceAtomic, DeviceCell, sim::Checker};
use loom::cell::UnsafeCell;
use loom::sync::{Arc, atomic::AtomicU32};

pub fn report() -> Result<()> {
    println!("\n| Two-thread lock | Schedules | Whole check | One schedule |\n|---|--:|--:|--:|");
    let contenders: [(_, &dyn Fn() -> Result<u32>); 3] = [
        ("simulator, sampling", &|| simulated(Checker::new())),
        ("simulator, exhaustive", &|| simulated(Checker::new().exhaustive())),
        ("loom", &|| Ok(in_loom())),
    ];
    for (name, check) in contenders {
        let mut runs = Vec::from_iter((0..21).map(|_| timed(check)));
        runs.sort_by(|a, b| a.1.total_cmp(&b.1));
        let (schedules, seconds) = runs.swap_remove(10);
        let schedules = schedules?;
        let (whole, each) = (seconds * 1e3, seconds * 1e6 / f64::from(schedules));
        println!("| {name} | {schedules} | {whole:.2} ms | {each:.1} µs |");
    }
    Ok(())
}

/// Returns the number of schedules.
fn simulated(checker: Checker) -> Result<u32> {
    let summary = checker.run(|gpu| {
        let (lock, count) = (DeviceAtomic::new(0_u32), DeviceCell::new(0));
        gpu.launch(grid(2, 1), |_| {
            while lock.compare_exchange(0, 1, Acquire, Relaxed).is_err() {}
            // SAFETY: the lock is held.
            unsafe { count.write(count.read() + 1) };
            lock.store(0, Release);
        });
        assert_eq!(count.into_inner(), 2);
    })?;
    Ok(summary.schedules)
}

fn in_loom() -> u32 {
    static SCHEDULES: DeviceAtomic<u32> = DeviceAtomic::new(0);

    fn increment((lock, count): &(AtomicU32, UnsafeCell<u32>)) {
        while lock.compare_exchange(0, 1, Acquire, Relaxed).is_err() {
            loom::thread::yield_now();
        }
        // SAFETY: the lock is held.
        count.with_mut(|count| unsafe { *count += 1 });
        lock.store(0, Release);
    }

    loom::model(|| {
        SCHEDULES.store_add(1, Relaxed);
        let shared = Arc::new((AtomicU32::new(0), UnsafeCell::new(0)));
        let theirs = shared.clone();
        let other = loom::thread::spawn(move || increment(&theirs));
        increment(&shared);
        other.join().expect("the thread does not panic");
        // SAFETY: the other thread has ended.
        assert_eq!(shared.1.with(|count| unsafe { *count }), 2);
    });
    SCHEDULES.swap(0, Relaxed)
}
