//! Threads race on one cell, or on neighbouring cells. Each control replaces the atomic with a load
//! and a store.

use crate::samples::Sample;
use crate::support::{Offset, holds_until_control_fails, non_atomic_update, race};
use device_atomic::Ordering::{AcqRel, Relaxed};
use device_atomic::{DeviceAtomic, Integer, Number};
use std::sync::atomic::AtomicU16;

const THREADS: usize = 4;
const STEPS: usize = 20_000;

/// Whether `increment` returns the same values to racing threads as it would to one thread alone.
fn hands_out_tickets<T: Sample>(increment: impl Fn(&DeviceAtomic<T>) -> T + Sync) -> bool {
    let cell = DeviceAtomic::new(T::from_wide(0));
    let take = |_| (0..STEPS).map(|_| increment(&cell).wide()).collect::<Vec<_>>();
    let mut surplus = vec![0_i32; THREADS * STEPS];
    let slot = |ticket: u128| ticket as usize & (usize::MAX >> unused_bits::<T>());
    race(THREADS, take).concat().into_iter().for_each(|ticket| surplus[slot(ticket)] += 1);
    (0..THREADS * STEPS).for_each(|ticket| surplus[slot(ticket as u128)] -= 1);
    surplus.iter().all(|&count| count == 0)
}

/// How many of a `usize`'s bits a `T` lacks.
fn unused_bits<T>() -> usize {
    8 * size_of::<usize>().saturating_sub(size_of::<T>())
}

fn results_fit_one_serial_order<T: Sample + Integer>() {
    let one = T::from_wide(1);
    let next = |old: T| T::from_wide(old.wide().wrapping_add(1));
    holds_until_control_fails(
        || {
            hands_out_tickets(|cell| cell.fetch_add(one, Relaxed))
                && hands_out_tickets(|cell| cell.update(Relaxed, Relaxed, next))
                && hands_out_tickets(|cell| cell.contended().fetch_add(one))
                && hands_out_tickets(|cell| cell.contended().update(next))
        },
        || hands_out_tickets(|cell| non_atomic_update(cell, next)),
    );
}
test_each!(results_fit_one_serial_order: u8, i16, u32, i64, #[cfg(feature = "portable-atomic")] u128);

#[test]
fn a_wrapping_increment_loses_no_update() {
    holds_until_control_fails(
        || hands_out_tickets(|cell| cell.fetch_inc(u16::MAX, Relaxed)),
        || hands_out_tickets(|cell| non_atomic_update(cell, |old: u16| old.wrapping_add(1))),
    );
}

/// The value after 2^20 steps from zero.
fn total<T: Number>(step: impl Fn(&DeviceAtomic<T>) + Sync) -> T {
    let cell = DeviceAtomic::default();
    race(THREADS, |_| (0..(1 << 20) / THREADS).for_each(|_| step(&cell)));
    cell.into_inner()
}

#[test]
fn float_sums_lose_no_update() {
    holds_until_control_fails(
        || {
            total(|cell| cell.store_add(1.0_f32, Relaxed)) == 1_048_576.0
                && total(|cell| cell.store_sub(1.0_f64, Relaxed)) == -1_048_576.0
                && total(|cell| cell.contended().store_add(1.0_f32)) == 1_048_576.0
        },
        || total(|cell| _ = non_atomic_update(cell, |old: f32| old + 1.0)) == 1_048_576.0,
    );
}

/// Whether the cell is always at least as large as every value whose `max` has returned.
fn only_rises<T: Number + From<u16>>(max: impl Fn(&DeviceAtomic<T>, T) -> T + Sync) -> bool {
    let (cell, clock) = (DeviceAtomic::new(T::from(0)), DeviceAtomic::new(0));
    let highest_offered = AtomicU16::new(0);
    let rises = |_| {
        (0..usize::from(u16::MAX) / THREADS).all(|_| {
            let offer = clock.fetch_add(1, Relaxed);
            max(&cell, T::from(offer));
            let floor = highest_offered.fetch_max(offer, AcqRel).max(offer);
            cell.load(Relaxed) >= T::from(floor)
        })
    };
    !race(THREADS, rises).contains(&false)
}

fn a_maximum_never_falls<T: Number + From<u16>>() {
    holds_until_control_fails(
        || {
            only_rises::<T>(|cell, x| cell.fetch_max(x, Relaxed))
                && only_rises::<T>(|cell, x| cell.contended().fetch_max(x))
        },
        || only_rises::<T>(|cell, x| non_atomic_update(cell, |old| if x > old { x } else { old })),
    );
}
test_each!(a_maximum_never_falls: i32, f32, f64);

/// Whether the four bytes of a word stay independent. Three threads each count in their own byte,
/// through every carry and sign change, while a fourth swaps values into the remaining byte.
fn bytes_are_independent(add: impl Fn(&[DeviceAtomic<i8>], usize) -> i8 + Sync) -> bool {
    let mut memory = Offset((), [0_i8; 4]);
    let bytes = DeviceAtomic::from_mut_slice(&mut memory.1);
    let keeps_count = |lane| {
        (0..STEPS).all(|step| match lane {
            1 => bytes[lane].swap(step.wrapping_add(1) as i8, Relaxed) == step as i8,
            _ => add(bytes, lane) == step as i8,
        })
    };
    !race(4, keeps_count).contains(&false)
}

#[test]
fn neighbouring_bytes_are_independent() {
    // A strong compare-exchange must not fail because a neighbour changed.
    let exchange = |cell: &DeviceAtomic<i8>| {
        let old = cell.load(Relaxed);
        cell.compare_exchange(old, old.wrapping_add(1), Relaxed, Relaxed).unwrap()
    };
    let rewrite_word = |bytes: &[DeviceAtomic<i8>], lane: usize| {
        non_atomic_update(&bytes[(lane + 1) % 4], |neighbour| neighbour);
        bytes[lane].fetch_add(1, Relaxed)
    };
    holds_until_control_fails(
        || {
            bytes_are_independent(|bytes, lane| bytes[lane].fetch_add(1, Relaxed))
                && bytes_are_independent(|bytes, lane| exchange(&bytes[lane]))
        },
        || bytes_are_independent(rewrite_word),
    );
}

#[cfg(feature = "portable-atomic")]
mod wide {
    use super::*;
    use crate::support::sometimes_yield;

    #[test]
    fn a_compare_exchange_compares_and_stores_both_halves() {
        let [old, new] = [1 << 64 | 2, 3 << 64 | 4];
        let cell = DeviceAtomic::<u128>::new(old);
        for near_miss in [1 << 64 | 4, 3 << 64 | 2, 2 << 64 | 1] {
            assert_eq!(cell.compare_exchange(near_miss, new, Relaxed, Relaxed), Err(old));
        }
        assert_eq!(cell.compare_exchange(old, new, Relaxed, Relaxed), Ok(old));
        assert_eq!(cell.into_inner(), new);
    }

    /// Whether two readers always find equal halves, while a writer changes both.
    fn is_whole(write: impl Fn(u64) + Sync, read: impl Fn() -> [u64; 2] + Sync) -> bool {
        let whole = |thread| {
            (0..STEPS as u64).all(|step| {
                if thread == 0 {
                    write(step);
                }
                let [high, low] = read();
                high == low
            })
        };
        !race(3, whole).contains(&false)
    }

    #[test]
    fn no_read_is_torn() {
        let (cell, halves) = (DeviceAtomic::new(0_u128), [0_u64; 2].map(DeviceAtomic::new));
        let halve = |value: u128| [(value >> 64) as u64, value as u64];
        holds_until_control_fails(
            || {
                is_whole(
                    |step| cell.store(u128::from(step) << 64 | u128::from(step), Relaxed),
                    || halve(cell.load(Relaxed)),
                )
            },
            || {
                is_whole(
                    |step| {
                        halves[0].store(step, Relaxed);
                        sometimes_yield();
                        halves[1].store(step, Relaxed);
                    },
                    || halves.each_ref().map(|half| half.load(Relaxed)),
                )
            },
        );
    }
}
