//! Waiting for a cell to change.

use crate::samples::Sample;
use crate::support::{LOADS, holds_until_control_fails, pairs, race};
use device_atomic::DeviceAtomic;
use device_atomic::Ordering::{Acquire, Relaxed, Release};
use std::thread;

fn a_wait_compares_bits<T: Sample>() {
    for (value, old) in pairs::<T>() {
        let cell = DeviceAtomic::new(value);
        let changed = value.wide() != old.wide();
        for order in LOADS {
            let outcome = cell.try_wait(old, order, 2).map(T::wide).map_err(T::wide);
            assert_eq!(outcome, if changed { Ok(value.wide()) } else { Err(value.wide()) });
            if changed {
                assert_eq!(cell.wait(old, order).wide(), value.wide());
            }
        }
    }
}
test_primitives!(a_wait_compares_bits);

#[test]
fn a_bounded_wait_reads_as_often_as_asked_and_at_least_once() {
    for (polls, reads) in [(0, 1), (1, 1), (2, 2), (100, 100)] {
        let cell = DeviceAtomic::new(0);
        let outcome = cell.try_wait_until(Relaxed, polls, |_| cell.fetch_add(1, Relaxed) < 0);
        assert_eq!((outcome, cell.into_inner()), (Err(reads - 1), reads));
    }
}

#[test]
fn a_wait_returns_the_value_that_met_the_condition() {
    let cell = DeviceAtomic::new(0);
    assert_eq!(cell.wait_until(Acquire, |_| cell.fetch_add(1, Relaxed) == 70), 70);
    assert_eq!(cell.try_wait_until(Acquire, 10, |_| cell.fetch_add(1, Relaxed) == 80), Ok(80));
}

#[test]
fn the_first_thread_waits_for_the_last() {
    let sees_payload = |wait: fn(&DeviceAtomic<bool>)| {
        let (payload, ready) = (DeviceAtomic::new(0), DeviceAtomic::new(false));
        let seen = race(32, |lane| {
            match lane {
                0 => wait(&ready),
                31 => {
                    thread::yield_now();
                    payload.store(7, Relaxed);
                    ready.store(true, Release);
                }
                _ => {}
            }
            payload.load(Relaxed)
        });
        seen[0] == 7
    };
    holds_until_control_fails(
        || sees_payload(|ready| _ = ready.wait(false, Acquire)),
        || sees_payload(|_| {}),
    );
}

#[test]
fn thirty_two_threads_take_one_lock() {
    let counts = |locks: bool| {
        let (held, count) = (DeviceAtomic::new(false), DeviceAtomic::new(0));
        race(32, |lane| {
            for round in 0..100 {
                while locks && held.swap(true, Acquire) {
                    // There are more threads than cores, so the holder may need this one.
                    if held.try_wait(true, Relaxed, 8).is_err() {
                        thread::yield_now();
                    }
                }
                let seen = count.load(Relaxed);
                if round == lane {
                    thread::yield_now();
                }
                count.store(seen + 1, Relaxed);
                held.store(false, Release);
            }
        });
        count.into_inner() == 3200
    };
    holds_until_control_fails(|| counts(true), || counts(false));
}
