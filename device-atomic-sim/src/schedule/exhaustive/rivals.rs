//! Finding the steps that are worth postponing.
//!
//! A later step is a rival of an earlier one if it could have come first, and that would have
//! changed the earlier one. It could have come first unless it depends on the earlier step, through
//! program order, the writes that were read, and collectives.

use crate::grid::Slot;
use crate::model::{Time, TimeMap};
use crate::{Scope, ThreadId, Topology};
use rustc_hash::FxHashMap;

/// What the order of two steps can matter for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    /// The address and size of a cell.
    Cell(u64, usize),
    /// A `fence.sc` of PTX, which synchronizes with the earlier ones.
    Fence(ThreadId, Scope),
    /// The lanes that converge at one place. `warp` is the slot of their lane 0.
    Lanes { warp: Slot, key: u64, address: Option<u64> },
}

impl Subject {
    pub fn overlaps(self, other: Self, topology: &Topology) -> bool {
        match (self, other) {
            (Self::Cell(a, a_len), Self::Cell(b, b_len)) => {
                a < b + b_len as u64 && b < a + a_len as u64
            }
            (Self::Fence(a, a_scope), Self::Fence(b, b_scope)) => {
                topology.distance(a, b) <= a_scope.min(b_scope)
            }
            _ => self == other,
        }
    }

    /// Subjects that overlap have the same bucket.
    fn bucket(self) -> u64 {
        match self {
            Self::Cell(address, _) => address / 16,
            Self::Fence(..) => 0,
            Self::Lanes { warp, .. } => !(warp as u64),
        }
    }
}

/// One step: the number of its thread, and a count of the launch's steps.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Stamp {
    pub thread: u32,
    pub tick: Time,
}

/// The steps that a step depends on, as a vector clock.
#[derive(Clone, Default)]
pub struct Past(TimeMap);

impl Past {
    pub fn add(&mut self, step: Stamp) {
        self.0.raise(step.thread, step.tick);
    }

    pub fn join(&mut self, other: &Self) {
        self.0.join(&other.0);
    }

    pub fn includes(&self, step: Stamp) -> bool {
        self.0.get(step.thread) >= step.tick
    }
}

/// A step that was taken, and could have been postponed.
pub struct Taken {
    pub step: Stamp,
    pub subject: Subject,
    /// The place of its choice in the path.
    pub depth: usize,
    /// Whether it can change a later step, as a read-modify-write does and a load does not.
    pub has_effect: bool,
}

#[derive(Default)]
pub struct Log(FxHashMap<u64, Vec<Taken>>);

impl Log {
    pub fn add(&mut self, taken: Taken) {
        self.0.entry(taken.subject.bucket()).or_default().push(taken);
    }

    /// The steps on `subject` that are not in `past`.
    pub fn unordered(
        &self,
        subject: Subject,
        past: &Past,
        topology: &Topology,
    ) -> impl Iterator<Item = &Taken> {
        let bucket = self.0.get(&subject.bucket()).into_iter().flatten();
        bucket.filter(move |it| it.subject.overlaps(subject, topology) && !past.includes(it.step))
    }
}
