//! A waiting thread yields its core, unless the program has turned off the default feature `std`.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use device_atomic::{DeviceAtomic, Ordering::Relaxed};
use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::sync::LazyLock;

thread_local!(static YIELDS: Cell<u32> = const { Cell::new(0) });

/// Replaces the C library's function, which `std::thread::yield_now` calls, to count the calls.
#[unsafe(no_mangle)]
extern "C" fn sched_yield() -> c_int {
    const RTLD_NEXT: *mut c_void = usize::MAX as _;
    unsafe extern "C" {
        fn dlsym(handle: *mut c_void, name: *const c_char) -> Option<extern "C" fn() -> c_int>;
    }
    static ORIGINAL: LazyLock<extern "C" fn() -> c_int> = LazyLock::new(|| {
        // SAFETY: the C library's `sched_yield` has this signature.
        unsafe { dlsym(RTLD_NEXT, c"sched_yield".as_ptr()) }.expect("the C library has it")
    });

    YIELDS.set(YIELDS.get().wrapping_add(1));
    // The other tests in this program need their yields to take effect.
    ORIGINAL()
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
