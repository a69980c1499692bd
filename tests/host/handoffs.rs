//! Threads hand plain data to each other through a cell. x86 would hide a missing ordering, so
//! `cargo xtask test tsan` runs these tests under ThreadSanitizer.

use crate::support::race;
use device_atomic::DeviceAtomic;
use device_atomic::Ordering::{self, Acquire, Relaxed, Release};
use std::cell::UnsafeCell;
use std::thread;

struct Plain(UnsafeCell<u32>);

// SAFETY: the threads take turns, through the cell under test.
unsafe impl Sync for Plain {}

impl Plain {
    /// # Safety
    ///
    /// It must be the caller's turn.
    unsafe fn increment(&self) {
        // SAFETY: the caller's promise.
        unsafe { *self.0.get() += 1 };
    }
}

/// Two threads take turns to increment a plain counter. `read` finds whose turn it is, and `pass`
/// raises the turn to the value given.
fn take_turns<T: device_atomic::Value + From<u8> + PartialEq>(
    read: impl Fn(&DeviceAtomic<T>) -> T + Sync,
    pass: impl Fn(&DeviceAtomic<T>, T) + Sync,
) {
    let (turn, count) = (DeviceAtomic::new(T::from(0)), Plain(UnsafeCell::new(0)));
    race(2, |thread| {
        for mine in (thread as u8..20).step_by(2) {
            while read(&turn) != T::from(mine) {
                thread::yield_now();
            }
            // SAFETY: the other thread waits for the next turn.
            unsafe { count.increment() };
            pass(&turn, T::from(mine + 1));
        }
    });
    assert_eq!(count.0.into_inner(), 20);
}

/// Tries every way to pass the turn with every way to read it. Integer min and max are left out,
/// because ThreadSanitizer does not instrument them.
fn every_form<T: device_atomic::Number + From<u8>>(acquire: Ordering, release: Ordering) {
    let reads: [fn(&DeviceAtomic<T>, Ordering) -> T; 4] = [
        |cell, order| cell.load(order),
        |cell, order| cell.fetch_add(T::from(0), order),
        |cell, order| cell.wait_until(order, |_| true),
        |cell, order| {
            cell.compare_exchange(99.into(), 0.into(), order, order).unwrap_or_else(|old| old)
        },
    ];
    let passes: [fn(&DeviceAtomic<T>, T, Ordering); 4] = [
        |cell, next, order| cell.store(next, order),
        |cell, next, order| _ = cell.swap(next, order),
        |cell, _, order| cell.store_add(T::from(1), order),
        |cell, next, order| _ = cell.update(order, Relaxed, |_| next),
    ];
    for read in reads {
        for pass in passes {
            take_turns(|cell| read(cell, acquire), |cell, next| pass(cell, next, release));
        }
    }
}

#[test]
fn release_and_acquire_order_plain_data() {
    every_form::<u8>(Acquire, Release);
    every_form::<i64>(Acquire, Release);
    every_form::<f32>(Acquire, Release);
}

#[test]
#[ignore = "the control: a data race, for ThreadSanitizer to find"]
fn relaxed_does_not_order_plain_data() {
    every_form::<i64>(Relaxed, Relaxed);
}
