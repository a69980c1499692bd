//! A waiting thread yields its core with the `std` feature, and only with it.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use device_atomic::{DeviceAtomic, Ordering::Relaxed};
use std::cell::Cell;

thread_local!(static YIELDS: Cell<u32> = const { Cell::new(0) });

/// Takes the place of the C library's, which `std::thread::yield_now` calls.
#[unsafe(no_mangle)]
extern "C" fn sched_yield() -> i32 {
    YIELDS.set(YIELDS.get() + 1);
    0
}

#[test]
fn a_long_wait_yields_and_a_short_one_spins() {
    let yields_in = |polls| {
        YIELDS.set(0);
        assert_eq!(DeviceAtomic::new(0).try_wait(0, Relaxed, polls), Err(0));
        YIELDS.get()
    };
    assert_eq!(yields_in(3), 0);
    assert_eq!(yields_in(100) > 90, cfg!(feature = "std"));
}
