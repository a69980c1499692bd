//! The schedules that kernels are run in.

use device_atomic_sim::grid::Slot;
use device_atomic_sim::schedule::{Random, Scheduler, Step, Turn};
use std::collections::{BTreeSet, VecDeque};

/// In all but [`Random`](Self::Random), no load is stale, and lanes wait for each other at an
/// `activemask`, so that they merge as much as they can.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schedule {
    /// Threads take turns of one access each.
    InStep,
    /// Low lanes and low warps run as far ahead as they can.
    LowFirst,
    /// High lanes and high warps do.
    HighFirst,
    /// The simulator's own: the seed decides the order, the stale loads and the converged lanes.
    Random(u64),
}

impl Schedule {
    /// The three fixed schedules, and then `random` seeded ones.
    pub fn several(random: u64) -> impl Iterator<Item = Self> + Clone {
        [Self::InStep, Self::LowFirst, Self::HighFirst]
            .into_iter()
            .chain((0..random).map(Self::Random))
    }

    pub(super) fn scheduler(self) -> Box<dyn Scheduler> {
        let (ready, parked, last) = Default::default();
        match self {
            Self::Random(seed) => Box::new(Random::new(seed, 0)),
            schedule => Box::new(Fixed { schedule, ready, parked, last }),
        }
    }
}

struct Fixed {
    schedule: Schedule,
    ready: BTreeSet<Slot>,
    /// These run only when no other thread can.
    parked: VecDeque<Slot>,
    last: Slot,
}

impl Scheduler for Fixed {
    fn push(&mut self, slot: Slot) {
        self.ready.insert(slot);
    }

    fn park(&mut self, slot: Slot) {
        self.parked.push_back(slot);
    }

    fn pop(&mut self) -> Option<Slot> {
        let next = match self.schedule {
            Schedule::InStep => self.ready.range(self.last + 1..).next().or(self.ready.first()),
            Schedule::HighFirst => self.ready.last(),
            _ => self.ready.first(),
        };
        self.last = next.copied().or_else(|| self.parked.pop_front())?;
        self.ready.remove(&self.last);
        Some(self.last)
    }

    fn gives_way(&mut self, Turn { slot, step, is_spinning, .. }: Turn<'_>) -> bool {
        match step {
            _ if is_spinning || step == Step::TimeSlice => self.park(slot),
            Step::Atomic { .. } if self.schedule == Schedule::InStep => self.push(slot),
            _ => return false,
        }
        true
    }
}
