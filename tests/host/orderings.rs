//! Invalid orderings must panic, and valid ones must pass litmus tests.

use crate::support::{assert_panics, holds_until_control_fails, race, sometimes_yield};
use device_atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use device_atomic::scope::System;
use device_atomic::{DeviceAtomic, Ordering, fence};
use std::thread;

type Cell = DeviceAtomic<u32>;

/// Each of `actions` must panic with each of `orders`, before it writes.
#[track_caller]
fn refuse(words: &str, orders: [Ordering; 2], actions: &[fn(&Cell, Ordering)]) {
    for (index, action) in actions.iter().enumerate() {
        for order in orders {
            let cell = Cell::new(6);
            assert_panics(words, || action(&cell, order));
            assert_eq!(cell.into_inner(), 6, "action {index} wrote");
        }
    }
}

#[test]
fn a_load_cannot_release() {
    let actions: [fn(&Cell, Ordering); 8] = [
        |cell, order| _ = cell.load(order),
        |cell, order| _ = cell.update(Relaxed, order, |_| 0),
        |cell, order| _ = cell.try_update(Relaxed, order, |_| Some(0)),
        |cell, order| _ = cell.fetch_update(Relaxed, order, |_| Some(0)),
        |cell, order| _ = cell.wait(0, order),
        |cell, order| _ = cell.wait_until(order, |_| true),
        |cell, order| _ = cell.try_wait(0, order, 0),
        |cell, order| _ = cell.try_wait_until(order, 0, |_| true),
    ];
    refuse("release load; use", [Release, AcqRel], &actions);
}

#[test]
fn a_store_cannot_acquire() {
    let actions: [fn(&Cell, Ordering); 8] = [
        |cell, order| cell.store(1, order),
        |cell, order| cell.store_add(1, order),
        |cell, order| cell.store_sub(1, order),
        |cell, order| cell.store_min(1, order),
        |cell, order| cell.store_max(9, order),
        |cell, order| cell.store_and(1, order),
        |cell, order| cell.store_or(1, order),
        |cell, order| cell.store_xor(1, order),
    ];
    refuse("store; use", [Acquire, AcqRel], &actions);
}

#[test]
fn a_failed_exchange_cannot_release() {
    let actions: [fn(&Cell, Ordering); 2] = [
        |cell, order| _ = cell.compare_exchange(6, 0, Relaxed, order),
        |cell, order| _ = cell.compare_exchange_weak(6, 0, Relaxed, order),
    ];
    refuse("failure ordering; use", [Release, AcqRel], &actions);
}

#[test]
fn a_fence_cannot_be_relaxed() {
    assert_panics("relaxed fence; use", || fence::<System>(Relaxed));
}

/// Whether 4 threads count to 4,000 with separate loads and stores, under the lock that `try_lock`
/// takes.
fn counts_under(try_lock: fn(&DeviceAtomic<bool>) -> bool) -> bool {
    let (lock, count) = (DeviceAtomic::new(false), Cell::new(0));
    race(4, |_| {
        for round in 0..1000 {
            while !try_lock(&lock) {
                thread::yield_now();
            }
            let seen = count.load(Relaxed);
            // Yield, so that other threads can interfere even on one core.
            if round % 250 == 0 {
                thread::yield_now();
            }
            count.store(seen + 1, Relaxed);
            lock.store(false, Release);
        }
    });
    count.into_inner() == 4000
}

#[test]
fn a_lock_gives_mutual_exclusion() {
    let locks: [fn(&DeviceAtomic<bool>) -> bool; 3] = [
        |lock| !lock.swap(true, Acquire),
        |lock| !lock.fetch_or(true, Acquire),
        |lock| lock.compare_exchange_weak(false, true, Acquire, Relaxed).is_ok(),
    ];
    for lock in locks {
        holds_until_control_fails(|| counts_under(lock), || counts_under(|_| true));
    }
}

const ROUNDS: u32 = 100_000;

/// Whether the payload is always at least as new as the round number that `receive` returns.
fn passes_messages(send: impl Fn(&Cell, &Cell, u32) + Sync, receive: fn(&Cell) -> u32) -> bool {
    let (payload, flag) = (Cell::new(0), Cell::new(0));
    let outcomes = race(2, |thread| {
        (1..=ROUNDS).all(|round| match thread {
            0 => {
                send(&payload, &flag, round);
                true
            }
            _ => receive(&flag) <= payload.load(Relaxed),
        })
    });
    outcomes[1]
}

/// x86 never reorders stores, so the control swaps them by hand, as Relaxed would allow.
#[test]
fn acquiring_a_released_flag_makes_the_payload_visible() {
    type Form = (fn(&Cell, u32), fn(&Cell) -> u32);
    let forms: [Form; 4] = [
        (|flag, round| flag.store(round, Release), |flag| flag.load(Acquire)),
        (|flag, _| flag.store_add(1, Release), |flag| flag.fetch_or(0, Acquire)),
        (
            |flag, round| _ = flag.swap(round, Release),
            |flag| flag.compare_exchange(u32::MAX, 0, Release, Acquire).unwrap_err(),
        ),
        (
            |flag, round| {
                fence::<System>(Release);
                flag.store(round, Relaxed);
            },
            |flag| {
                let round = flag.load(Relaxed);
                fence::<System>(Acquire);
                round
            },
        ),
    ];
    for (publish, receive) in forms {
        let in_order = |payload: &Cell, flag: &Cell, round| {
            payload.store(round, Relaxed);
            publish(flag, round);
        };
        let reordered = |payload: &Cell, flag: &Cell, round| {
            publish(flag, round);
            sometimes_yield();
            payload.store(round, Relaxed);
        };
        holds_until_control_fails(
            || passes_messages(in_order, receive),
            || passes_messages(reordered, receive),
        );
    }
}

/// Store buffering is the only reordering that x86 makes. Other CPUs are tested under emulators,
/// which would not show it.
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
mod store_buffering {
    use super::*;
    use device_atomic::Ordering::SeqCst;

    /// Two threads each store increasing numbers, and load the other's cell after each store.
    /// Returns false if two stores ever both missed each other.
    fn one_sees_the_other(step: fn(&Cell, u32, &Cell) -> u32) -> bool {
        let cells = [0; 64].map(Cell::new);
        let cells = [&cells[0], &cells[63]];
        let seen: Vec<Vec<u32>> =
            race(2, |me| (1..=ROUNDS).map(|round| step(cells[me], round, cells[1 - me])).collect());
        // After its store of `round`, thread 0 saw `theirs`. So after thread 1's next store, thread
        // 1 must see at least `round`.
        let mut mine = (1..).zip(&seen[0]);
        mine.all(|(round, &theirs)| seen[1].get(theirs as usize).is_none_or(|&saw| saw >= round))
    }

    #[test]
    #[cfg_attr(device_atomic_selected = "cas", ignore = "a store made of an exchange is SeqCst")]
    #[cfg_attr(
        all(device_atomic_platform = "sim", not(device_atomic_selected = "cas")),
        ignore = "unoptimized, the simulator's forwarding holds_until_control_fails the store buffer"
    )]
    fn is_forbidden_by_seq_cst() {
        let accesses = |mine: &Cell, round, theirs: &Cell| {
            mine.store(round, SeqCst);
            theirs.load(SeqCst)
        };
        let fenced = |mine: &Cell, round, theirs: &Cell| {
            mine.store(round, Relaxed);
            fence::<System>(SeqCst);
            theirs.load(Relaxed)
        };
        let control = |mine: &Cell, round, theirs: &Cell| {
            mine.store(round, Release);
            theirs.load(Acquire)
        };
        // One core has one store buffer, so there the control cannot fail.
        let parallel = thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
        holds_until_control_fails(
            || one_sees_the_other(accesses) && one_sees_the_other(fenced),
            || parallel && one_sees_the_other(control),
        );
    }
}
