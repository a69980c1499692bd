//! The scheduler that samples: it draws every choice from a seed.
//!
//! What matters to a fault is the order of a few conflicting accesses. A thread may make thousands
//! of other accesses between those. If each had the same chance of a switch, all threads would
//! advance at about one speed, and most orders would never be tried. So most schedules seldom switch
//! within a run of uneventful steps.

use super::choices::{Choices, Policy};
use super::pace::Pace;
use super::queue::Queue;
use super::stale::WritePicker;
use super::{Pick, Query, Scheduler, Step, Turn};
use crate::Plan;
use crate::grid::Slot;
use core::ops::Range;

/// A thread always lets others run after this many uneventful steps, in case it is spinning.
const TIME_SLICE: u32 = 4096;

/// After its time slice, a thread that keeps using one contended cell is parked this often. It is
/// probably in a spin that also writes, and so does not count as polling.
const SHORT_SLICE: u32 = 31;

/// One plain access in this many can have a switch before it. It is prime, so that it does not
/// keep in step with a loop.
const PLAIN_PERIOD: u32 = 61;

/// Samples one schedule.
pub struct Random {
    choices: Choices,
    queue: Queue,
    picker: WritePicker,
    /// For each slot.
    priorities: Vec<i64>,
    paces: Vec<Pace>,
}

impl Random {
    /// The scheduler for launch number `launch` of the schedule `seed`. Each launch has a style of
    /// its own.
    pub fn new(seed: u64, launch: u64) -> Self {
        let choices = Choices::new(seed ^ launch.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let (queue, picker, priorities, paces) = Default::default();
        Self { choices, queue, picker, priorities, paces }
    }

    /// Whether the order of this step and of other threads' steps is likely to matter.
    fn is_event(&self, turn: &Turn<'_>) -> bool {
        match turn.step {
            Step::Atomic { address, writes } => {
                self.paces[turn.slot].is_event(address)
                    && turn.shadow.conflicts_with(address, turn.thread, writes)
            }
            step => matches!(step, Step::Event | Step::SeqCstFence(_)),
        }
    }
}

impl Scheduler for Random {
    fn start_launch(&mut self, plan: &Plan, clusters: &mut [u32]) {
        let choices = &mut self.choices;
        if plan.settings.resident_blocks.is_some() && choices.below(2) == 0 {
            (1..clusters.len()).for_each(|last| clusters.swap(last, choices.below(last + 1)));
        }
        let slots = (plan.resident_blocks * plan.topology.block_len) as usize;
        if slots > 1024 {
            choices.switch_seldom();
        }
        (self.priorities, self.paces) = (vec![0; slots], vec![Pace::default(); slots]);
    }

    fn start_block(&mut self, slots: Range<Slot>) {
        let base = match self.choices.policy {
            Policy::BlockPriority => self.choices.priority() << 30,
            _ => 0,
        };
        for slot in slots {
            self.priorities[slot] = base + self.choices.priority();
            self.paces[slot] = Pace::default();
            self.push(slot);
        }
    }

    fn push(&mut self, slot: Slot) {
        self.queue.push(slot, self.priorities[slot], &self.choices);
    }

    fn park(&mut self, slot: Slot) {
        self.queue.park(slot);
    }

    fn pop(&mut self) -> Option<Slot> {
        self.queue.pop(&mut self.choices)
    }

    fn gives_way(&mut self, turn: Turn<'_>) -> bool {
        let Turn { slot, step, now, .. } = turn;
        self.choices.hurries = turn.hurries;
        if self.queue.is_empty() {
            return false;
        }
        if turn.is_spinning || step == Step::TimeSlice {
            self.queue.park(slot);
            return true;
        }
        if matches!(step, Step::Plain | Step::Collective) && now % PLAIN_PERIOD != 0 {
            return false;
        }
        let pace = &mut self.paces[slot];
        pace.uneventful = pace.uneventful.wrapping_add(1).max(1);
        let run = pace.uneventful;
        let repeats = matches!(step, Step::Atomic { address, .. } if !pace.is_event(address));
        if run >= TIME_SLICE && run % SHORT_SLICE == 0 && repeats {
            self.queue.park(slot);
            return true;
        }
        if run % TIME_SLICE == 0
            || self.choices.switches()
                && (self.choices.switches_in_run(run) || self.is_event(&turn))
        {
            self.priorities[slot] = match self.choices.policy {
                Policy::RandomPriority if !self.choices.hurries => self.choices.priority(),
                _ => -i64::from(now),
            };
        } else if !self.queue.outranks(self.priorities[slot]) {
            return false;
        }
        self.push(slot);
        true
    }

    fn note_conflict(&mut self, slot: Slot, address: u64) {
        self.paces[slot].note_conflict(address);
    }

    fn pick_write(&mut self, query: Query<'_>) -> Pick {
        Pick::Write(self.picker.pick(query, &mut self.choices))
    }

    fn patience(&self) -> u64 {
        self.choices.patience()
    }

    fn fails_spuriously(&mut self) -> bool {
        self.choices.fails_spuriously()
    }

    fn converge(&mut self, _: [Slot; 2], key: u64, _: Option<u64>) -> Option<u64> {
        self.choices.converges().then_some(key)
    }

    fn lingers(&mut self) -> bool {
        self.choices.lingers()
    }
}
