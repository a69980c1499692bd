//! What the tests share.

use crate::samples::Sample;
use device_atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};
use device_atomic::{DeviceAtomic, Value};
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

pub const ORDERS: [Ordering; 5] = [Relaxed, Acquire, Release, AcqRel, SeqCst];
pub const LOADS: [Ordering; 3] = [Relaxed, Acquire, SeqCst];
pub const STORES: [Ordering; 3] = [Relaxed, Release, SeqCst];

/// Places a `T` at an offset from a 16-byte boundary. The offset is the size of `Gap`.
#[repr(C, align(16))]
pub struct Offset<Gap, T>(pub Gap, pub T);

/// Every pair of a type's edge values.
pub fn pairs<T: Sample>() -> impl Iterator<Item = (T, T)> {
    T::edges().into_iter().flat_map(|a| T::edges().into_iter().map(move |b| (a, b)))
}

/// What an operation must leave in its cell.
pub enum Expected<T> {
    Bits(T),
    /// Any value that passes this test. It is used for NaNs, whose payloads are not specified.
    Passing(fn(T) -> bool),
}

impl<T> From<T> for Expected<T> {
    fn from(value: T) -> Self {
        Self::Bits(value)
    }
}

/// Runs `operation` for every pair of old value and operand. It must leave the value that
/// `reference` gives, and must not change the cells on either side. If it returns a value, that
/// must be the old one.
#[track_caller]
pub fn check<T: Sample, E: Into<Expected<T>>>(
    name: &str,
    reference: impl Fn(T, T) -> E,
    operation: impl Fn(&DeviceAtomic<T>, T) -> Option<T>,
) {
    let guard = T::from_wide(u128::MAX / 3);
    for (old, operand) in pairs::<T>() {
        let cells = [guard, old, guard].map(DeviceAtomic::new);
        let returned = operation(&cells[1], operand);
        let [before, new, after] = cells.map(DeviceAtomic::into_inner);
        let right = match reference(old, operand).into() {
            Expected::Bits(value) => value.wide() == new.wide(),
            Expected::Passing(test) => test(new),
        };
        assert!(right, "{name}({operand:?}) on {old:?} left {new:?}");
        assert!(
            returned.is_none_or(|value| value.wide() == old.wide()),
            "{name}({operand:?}) on {old:?} returned {returned:?}"
        );
        assert_eq!([before.wide(), after.wide()], [guard.wide(); 2], "{name} hit a neighbour");
    }
}

/// Runs `action`, which must panic with a message that holds `words`.
#[track_caller]
pub fn assert_panics<R>(words: &str, action: impl FnOnce() -> R) {
    let Err(payload) = catch_unwind(AssertUnwindSafe(action)) else {
        panic!("expected a panic with `{words}`");
    };
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default();
    assert!(message.contains(words), "expected `{words}` in `{message}`");
}

/// Runs `work` on `count` threads that start together, and returns their results in order.
pub fn race<R: Send>(count: usize, work: impl Fn(usize) -> R + Sync) -> Vec<R> {
    let (start, work) = (&Barrier::new(count), &work);
    thread::scope(|threads| {
        let spawn = |index| {
            threads.spawn(move || {
                start.wait();
                work(index)
            })
        };
        let running: Vec<_> = (0..count).map(spawn).collect();
        running.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// Yields on every 1,000th call. A control calls this at the point where it can go wrong.
/// Otherwise, on a busy machine, the scheduler would hardly ever switch threads at just that point.
pub fn sometimes_yield() {
    thread_local!(static CALLS: Cell<u32> = const { Cell::new(0) });
    CALLS.set((CALLS.get() + 1) % 1000);
    if CALLS.get() == 0 {
        thread::yield_now();
    }
}

/// A non-atomic `update`, made of a load and a store. The controls use it.
pub fn non_atomic_update<T: Value>(cell: &DeviceAtomic<T>, f: impl Fn(T) -> T) -> T {
    let old = cell.load(Relaxed);
    sometimes_yield();
    cell.store(f(old), Relaxed);
    old
}

/// Repeats a race and its weakened `control` until the control goes wrong, which shows that the
/// check can fail. Each closure returns whether its outcome was right. `real` must be right every
/// time.
#[track_caller]
pub fn holds_until_control_fails(real: impl Fn() -> bool, control: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        assert!(real(), "the race went wrong");
        if !control() {
            return;
        }
        assert!(Instant::now() < deadline, "the control never failed, so the test shows nothing");
    }
}
