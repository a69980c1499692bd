//! Deciding, before each step, whether another thread runs first.
//!
//! What matters to a fault is the order of a few conflicting accesses. A thread may make thousands
//! of other accesses between those. If each had the same chance of a switch, all threads would
//! advance at about one speed, and most orders would never be tried. So most schedules seldom switch
//! within a run of uneventful steps.

use super::Slot;
use super::grid::Grid;
use super::progress::Verdict;
use crate::sim::Site;
use crate::sim::choices::Policy;
use crate::sim::report::{self, Fault};
use core::ptr;

/// A thread always lets others run after this many uneventful steps, in case it is spinning.
const TIME_SLICE: u32 = 4096;

/// After its time slice, a thread that keeps using one contended cell is parked this often. It is
/// probably in a spin that also writes, and so does not count as polling.
const SHORT_SLICE: u32 = 31;

/// One plain access in this many can have a switch before it. It is prime, so that it does not
/// keep in step with a loop.
const PLAIN_PERIOD: u64 = 61;

/// How many of a thread's accesses to one contended cell count as events.
const EVENTS_FOR_A_CELL: u32 = 3;

/// What a thread is about to do, as far as the scheduler cares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Atomic {
        address: usize,
        writes: bool,
    },
    /// It commutes with every step that does not race with it.
    Plain,
    /// A fence, or a look for converged lanes.
    Event,
    /// A barrier or a warp's collective. Other threads run just after it.
    Collective,
}

/// How long a thread has gone without an access that conflicts with another thread's.
#[derive(Default)]
pub struct Pace {
    uneventful: u32,
    /// The last contended cells that it accessed, and how often. A loop on one soon stops counting.
    contended: [(usize, u32); 4],
}

impl Pace {
    /// Notes an access that conflicted with one by another thread.
    pub fn note_conflict(&mut self, address: usize) {
        if self.is_event(address) {
            self.uneventful = 0;
        }
        match self.contended.iter_mut().find(|cell| cell.0 == address) {
            Some((_, count)) => *count = count.saturating_add(1),
            None => {
                self.contended.copy_within(..3, 1);
                self.contended[0] = (address, 1);
            }
        }
    }

    fn is_event(&self, address: usize) -> bool {
        !self.contended.iter().any(|&(cell, count)| cell == address && count >= EVENTS_FOR_A_CELL)
    }
}

impl Grid {
    /// Counts a `step` that `slot` is about to take. Returns whether the thread must suspend first.
    pub fn before_step(&mut self, slot: Slot, site: Site, step: Step) -> Result<bool, Fault> {
        let task = &mut self.tasks[slot];
        if task.site.is_none_or(|last| !ptr::eq(last, site) && !is_in_this_crate(site)) {
            task.site = Some(site);
        }
        if !task.spin.polling {
            self.memory.forget_freed();
        }
        let verdict = self.budget.step(task.spin.polling);
        self.choices.hurries = verdict != Verdict::Fine;
        match verdict {
            Verdict::Idle if self.all_wait() => return Err(report::endless_wait(self)),
            Verdict::Fine | Verdict::Slow | Verdict::Idle => {}
            Verdict::Stalled => {
                self.is_stalled = true;
                return Ok(true);
            }
            Verdict::OverBudget => return Err(report::over_budget(self)),
        }
        if !self.memory.has_room(self.model.now, self.plan.memory) {
            return Err(report::out_of_memory(self, slot));
        }
        Ok(!self.queue.is_empty() && self.requeue(slot, step))
    }

    /// Puts `slot` back in the queue if another thread should run now, and returns whether it did.
    fn requeue(&mut self, slot: Slot, step: Step) -> bool {
        let now = self.model.now;
        if self.tasks[slot].spin.yields() {
            self.queue.park(slot);
            return true;
        }
        if matches!(step, Step::Plain | Step::Collective) && now % PLAIN_PERIOD != 0 {
            return false;
        }
        let pace = &mut self.tasks[slot].pace;
        pace.uneventful = pace.uneventful.wrapping_add(1).max(1);
        let run = pace.uneventful;
        let repeats = matches!(step, Step::Atomic { address, .. } if !pace.is_event(address));
        if run >= TIME_SLICE && run % SHORT_SLICE == 0 && repeats {
            self.queue.park(slot);
            return true;
        }
        if run % TIME_SLICE == 0
            || self.choices.switches()
                && (self.choices.switches_in_run(run) || self.is_event(slot, step))
        {
            self.tasks[slot].priority = match self.choices.policy {
                Policy::RandomPriority if !self.choices.hurries => self.choices.priority(),
                _ => -(now as i64),
            };
        } else if !self.queue.outranks(self.tasks[slot].priority) {
            return false;
        }
        self.make_ready(slot);
        true
    }

    /// Whether the order of this `step` and of other threads' steps is likely to matter.
    fn is_event(&self, slot: Slot, step: Step) -> bool {
        let task = &self.tasks[slot];
        match step {
            Step::Atomic { address, writes } => {
                task.pace.is_event(address)
                    && self.memory.conflicts_with(address, task.thread.id, writes)
            }
            _ => step == Step::Event,
        }
    }
}

fn is_in_this_crate(site: Site) -> bool {
    site.file().starts_with(&file!()[..file!().len() - "sim/run/switching.rs".len()])
}
