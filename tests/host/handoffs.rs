//! Plain data that passes between threads through a cell. ThreadSanitizer checks the ordering,
//! which x86 would hide: `cargo xtask test tsan`.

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
    /// It is the caller's turn.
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

/// Every way to pass the turn with every way to read it. ThreadSanitizer does not instrument
/// an integer minimum or maximum, so those are left out.
fn every_form<T: device_atomic::Number + From<u8> + PartialEq>(
    acquire: Ordering,
    release: Ordering,
) {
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
fn relaxed_does_not() {
    every_form::<i64>(Relaxed, Relaxed);
}
