//! Tests merging on a warp whose lanes are ordinary threads. The lanes wait for each other at every
//! shuffle, so there is only one schedule, and loom is not needed.

use super::Model;
use crate::algorithm::float::{FloatOp, FloatStep};
use crate::algorithm::merge;
use crate::bits::{Bits, Op};
use crate::contract::{Groups, Operation, Warp, Word};
use core::array;
use core::sync::atomic::Ordering;
use std::sync::{Condvar, Mutex};

const LANES: usize = 32;
const START: u64 = 0x0123_4567_89ab_cdef;

struct State {
    /// What each lane has passed to its shuffles and votes so far.
    offers: [Vec<u64>; LANES],
    gone: [bool; LANES],
    cells: [u64; LANES],
    writes: [u32; LANES],
    /// How many more compare-exchanges on each cell will be made to fail.
    failures: [u32; LANES],
}

struct SharedWarp {
    state: Mutex<State>,
    changed: Condvar,
}

/// A lane, as a handle on its cell and as a member of its group.
#[derive(Clone, Copy)]
struct Lane<'a> {
    warp: &'a SharedWarp,
    lane: usize,
    cell: usize,
    members: u64,
}

impl Lane<'_> {
    /// Waits for the other lanes, and returns the `value` that each one passed. A lane that has
    /// ended gives `None`.
    fn gather(self, value: u64) -> [Option<u64>; LANES] {
        let mut state = self.warp.state.lock().unwrap();
        let round = state.offers[self.lane].len();
        state.offers[self.lane].push(value);
        self.warp.changed.notify_all();
        let late = |s: &mut State| (0..LANES).any(|i| !s.gone[i] && s.offers[i].len() <= round);
        let state = self.warp.changed.wait_while(state, late).unwrap();
        array::from_fn(|lane| state.offers[lane].get(round).copied())
    }

    /// Like [`gather`](Self::gather), but panics if a lane that took part in the first step is
    /// missing.
    fn gather_all(self, value: u64) -> [Option<u64>; LANES] {
        let offers = self.gather(value);
        let came = self.warp.state.lock().unwrap().offers.each_ref().map(|all| !all.is_empty());
        assert_eq!(offers.map(|offer| offer.is_some()), came, "a GPU would hang here");
        offers
    }
}

impl Warp for Lane<'_> {
    const WIDE: bool = false;

    fn lane(self) -> u32 {
        self.lane as u32
    }

    fn shuffle_word(self, value: u32, from: u32) -> u32 {
        self.gather_all(value.into())[from as usize].expect("the source lane is active") as u32
    }

    fn ballot(self, vote: bool) -> u64 {
        let votes = self.gather_all(vote.into());
        (0..LANES).filter_map(|lane| Some(votes[lane]? << lane)).sum()
    }
}

impl Groups for Lane<'_> {
    fn members(self) -> u64 {
        self.members
    }

    fn finish(self) {
        self.gather_all(0);
    }
}

impl Word for Lane<'_> {
    type Bits = u64;
    type Platform = Model;

    fn load(self, _: Ordering) -> u64 {
        self.warp.state.lock().unwrap().cells[self.cell]
    }

    fn compare_exchange(self, old: u64, new: u64, _: Ordering, _: Ordering) -> Result<u64, u64> {
        let (mut state, cell) = (self.warp.state.lock().unwrap(), self.cell);
        if state.cells[cell] != old || state.failures[cell] > 0 {
            state.failures[cell] = state.failures[cell].saturating_sub(1);
            return Err(state.cells[cell]);
        }
        state.cells[cell] = new;
        state.writes[cell] += 1;
        Ok(old)
    }

    fn fence(self, order: Ordering) {
        core::sync::atomic::fence(order);
    }

    fn backs_off(self) -> bool {
        false
    }

    fn peers(self, _: u64) -> Option<impl Groups> {
        let cells = self.gather(self.cell as u64);
        let same = (0..LANES).filter(|&lane| cells[lane] == Some(self.cell as u64));
        Some(Self { members: same.map(|lane| 1 << lane).sum(), ..self })
    }
}

/// Marks a lane as ended when it is dropped, so that the others do not wait for it even after a
/// panic.
struct Leaving<'a>(&'a SharedWarp, usize);

impl Drop for Leaving<'_> {
    fn drop(&mut self) {
        self.0.state.lock().unwrap().gone[self.1] = true;
        self.0.changed.notify_all();
    }
}

/// Each lane's cell, or `None` if the lane is not active.
const LAYOUTS: [fn(usize) -> Option<usize>; 6] = [
    |_| Some(0),
    Some,
    |lane| Some(lane % 3),
    |lane| Some((lane + 1).ilog2() as usize),
    |lane| (lane % 5 != 0 && lane < 29).then_some(lane * lane % 7),
    |lane| (lane == 17).then_some(1),
];

/// Runs `operation` in every lane. Each cell must be written once, with the result of applying
/// `serial` to its lanes' operands in lane order.
fn check(
    operation: impl Fn(Lane, u64) -> Option<u64> + Sync,
    serial: impl Fn(u64, u64) -> u64,
    operand: impl Fn(usize) -> u64,
) {
    for layout in LAYOUTS {
        let state = Mutex::new(State {
            offers: Default::default(),
            gone: array::from_fn(|lane| layout(lane).is_none()),
            cells: [START; LANES],
            writes: [0; LANES],
            failures: array::from_fn(|cell| cell as u32 % 3),
        });
        let (warp, operation) = (&SharedWarp { state, changed: Condvar::new() }, &operation);
        let mut expected = [START; LANES];
        std::thread::scope(|threads| {
            let start = |(lane, cell)| {
                let operand = operand(lane);
                let thread = threads.spawn(move || {
                    let _leaving = Leaving(warp, lane);
                    operation(Lane { warp, lane, cell, members: 0 }, operand)
                });
                (cell, operand, thread)
            };
            let active = (0..LANES).filter_map(|lane| Some((lane, layout(lane)?)));
            for (cell, operand, thread) in active.map(start).collect::<Vec<_>>() {
                if let Some(old) = thread.join().unwrap() {
                    assert_eq!(old, expected[cell]);
                }
                expected[cell] = serial(expected[cell], operand);
            }
        });
        let state = warp.state.lock().unwrap();
        assert_eq!(state.cells, expected);
        assert_eq!(state.writes, expected.map(|end| u32::from(end != START)));
    }
}

fn scattered(lane: usize) -> u64 {
    (lane as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

#[test]
fn groups_share_one_atomic_and_get_serial_results() {
    for op in [Op::Add, Op::Sub, Op::Xor, Op::MaxUnsigned] {
        // The operands are above the starting value, so that no lane's max can be skipped.
        let operand = |lane| scattered(lane) | 1 << 62;
        let serial = |old: u64, operand| old.apply(op, operand);
        check(|lane, operand| Some(merge::rmw(lane, op, operand)), serial, operand);
        let without_result = |lane: Lane, operand| {
            merge::rmw::<_, ()>(lane, op, operand);
            None
        };
        check(without_result, serial, operand);
    }
}

#[test]
fn increments_get_their_place_in_the_group() {
    check(|lane, _| Some(merge::increment(lane)), u64::wrapping_add, |_| 1);
}

#[test]
fn updates_pass_through_each_lanes_own_function() {
    let f = |old: u64, operand: u64| old.rotate_left(7).wrapping_add(operand);
    check(|lane, operand| Some(merge::update(lane, |old| f(old, operand))), f, scattered);
}

#[test]
fn lanes_that_take_turns_round_as_a_serial_sum_does() {
    let add = FloatOp::<f64, Model>::new(FloatStep::Add);
    let operand = |lane| (scattered(lane) as f64).to_bits();
    let in_turn = |lane: Lane, operand| Some(merge::in_turn(lane, add, operand));
    check(in_turn, |old, operand| Operation::apply(add, old, operand), operand);
}

#[test]
#[should_panic = "assertion"]
fn a_lane_that_ignores_its_group_is_caught() {
    let add = |lane: Lane, operand| Some(lane.rmw(Op::Add, operand, Ordering::Relaxed));
    check(add, u64::wrapping_add, scattered);
}
