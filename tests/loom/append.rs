//! Loom's check of [`reserve_slots`]: `cargo xtask test loom`.

use super::{Model, outcomes};
use crate::append_state::{AppendState, CEILING, MAX_CAPACITY, reserve_slots};
use crate::bits::Op;
use crate::contract::cas::Cas;
use crate::contract::{Returned, Word};
use core::sync::atomic::Ordering::{self, Relaxed};
use loom::sync::atomic::AtomicU64;
use std::collections::BTreeSet;
use std::sync::Arc;

/// How the model's word behaves. The last two are the faults that the controls use.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    NativeAdd,
    LoopedAdd,
    TornAdd,
    LostStore,
}

impl Word for (&AtomicU64, Kind) {
    type Bits = u64;
    type Platform = Model;

    fn load(self, order: Ordering) -> u64 {
        self.0.load(order)
    }

    fn store(self, value: u64, order: Ordering) {
        if self.1 != Kind::LostStore {
            // Loom does not put a plain store in the same modification order as the adds, so use a
            // swap.
            self.0.swap(value, order);
        }
    }

    fn compare_exchange(self, old: u64, new: u64, ok: Ordering, err: Ordering) -> Result<u64, u64> {
        self.0.compare_exchange(old, new, ok, err)
    }

    fn fence(self, order: Ordering) {
        loom::sync::atomic::fence(order);
    }

    fn backs_off(self) -> bool {
        false
    }

    fn rmw<R: Returned<u64>>(self, op: Op, operand: u64, order: Ordering) -> R {
        assert!(op == Op::Add);
        R::from_old(match self.1 {
            Kind::LoopedAdd => Cas(self).rmw(op, operand, order),
            Kind::TornAdd => self.0.swap(self.load(order) + operand, order),
            Kind::NativeAdd | Kind::LostStore => self.0.fetch_add(operand, order),
        })
    }
}

/// What each request got, and the final length, overflow and count of requests.
type Outcome = ([Option<u64>; 3], usize, bool, u64);

/// Every outcome of three threads that each ask for one of `counts`.
fn raced(kind: Kind, start: [u64; 2], capacity: u64, counts: [u64; 3]) -> BTreeSet<Outcome> {
    outcomes(move || {
        let words = Arc::new(start.map(AtomicU64::new));
        let threads = counts.map(|count| {
            let words = words.clone();
            loom::thread::spawn(move || {
                reserve_slots((&words[0], kind), (&words[1], kind), capacity, count)
            })
        });
        let starts = threads.map(|thread| thread.join().unwrap());
        let state = AppendState::from(words.each_ref().map(|word| word.load(Relaxed)));
        (starts, state.len(), state.overflowed(), state.requested())
    })
}

/// The outcomes of a list that takes requests one at a time, and closes at its first refusal.
fn in_turn(capacity: u64, counts: [u64; 3]) -> BTreeSet<Outcome> {
    let run = |order: [usize; 3]| {
        let (mut starts, mut len, mut closed) = ([None; 3], 0, false);
        for thread in order {
            closed |= len + counts[thread] > capacity;
            if !closed {
                starts[thread] = Some(len);
                len += counts[thread];
            }
        }
        (starts, len as usize, closed, counts.iter().sum())
    };
    [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]].map(run).into()
}

#[test]
fn racing_requests_get_the_slots_of_some_serial_order() {
    for counts in [[1, 1, 1], [1, 2, 3], [0, 1, 3]] {
        for capacity in 0..=counts.iter().sum() {
            let serial = in_turn(capacity, counts);
            assert_eq!(raced(Kind::NativeAdd, [0, 0], capacity, counts), serial);
        }
    }
    let looped = raced(Kind::LoopedAdd, [0, 0], 4, [1, 2, 3]);
    assert_eq!(looped, in_turn(4, [1, 2, 3]));
}

#[test]
fn a_torn_add_gives_one_slot_to_two_threads() {
    let shared = |(starts, ..): &Outcome| starts[0].is_some() && starts[0] == starts[1];
    assert!(raced(Kind::TornAdd, [0, 0], 3, [1, 1, 1]).iter().any(shared));
}

#[test]
fn an_unrecorded_refusal_shows_unwritten_slots() {
    let lengths = |kind| Vec::from_iter(raced(kind, [0, 0], 3, [2, 2, 2]).iter().map(|end| end.1));
    assert_eq!(lengths(Kind::NativeAdd), [2; 3]);
    assert_eq!(lengths(Kind::LostStore), [6; 3]);
}

#[test]
fn refused_requests_stop_counting_before_they_wrap() {
    // The buffer has 9 of 10 slots written, and has been refusing for a long time.
    let run = |kind| raced(kind, [CEILING + 1, 10], 10, [u64::MAX, 1, 3]);
    // One request can start exactly at the ceiling. The count then stays above it until the next
    // request resets it.
    let at_rest = CEILING..=CEILING + MAX_CAPACITY + 1;
    for (starts, len, overflowed, requested) in run(Kind::NativeAdd) {
        assert_eq!((starts, len, overflowed), ([None; 3], 9, true));
        assert!(at_rest.contains(&requested), "{requested:#x}");
    }
    assert!(run(Kind::LostStore).iter().all(|(.., requested)| !at_rest.contains(requested)));
}
