//! The threads that have read one write.
//!
//! A thread that is ordered after any of these reads must not use an older write. Only each thread's
//! first read matters, because whatever follows a later read follows the first one too. As in
//! FastTrack, a few readers are kept as epochs, and many as a vector of times. None is ever dropped.

use super::access::Access;
use super::seq_cst::groups;
use super::view::{Epoch, FirstSteps, FirstTimes};
use crate::Scope;
use crate::topology::{ThreadId, Topology};
use core::sync::atomic::Ordering::SeqCst;

/// The most reads that are kept in a list.
const FEW: usize = 8;

/// A step that made or read a write.
#[derive(Clone, Copy)]
pub(crate) struct Observation {
    pub epoch: Epoch,
    pub seq_cst: bool,
}

impl From<&Access> for Observation {
    fn from(access: &Access) -> Self {
        Self { epoch: access.epoch, seq_cst: access.order == SeqCst }
    }
}

impl Observation {
    /// Whether a `later` observation of the same write adds nothing to this one.
    pub fn implies(self, later: Self) -> bool {
        self.epoch.thread == later.epoch.thread && (self.seq_cst || !later.seq_cst)
    }
}

pub(crate) enum Readers {
    Few(Vec<Observation>),
    Many(Box<ManyReaders>),
}

#[derive(Default)]
pub(crate) struct ManyReaders {
    pub steps: FirstSteps,
    /// The time of the first SeqCst read in each group of threads.
    pub seq_cst: FirstTimes,
}

impl Default for Readers {
    fn default() -> Self {
        Self::Few(Vec::new())
    }
}

impl Readers {
    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Few(reads) if reads.is_empty())
    }

    pub fn include(&self, thread: ThreadId) -> bool {
        match self {
            Self::Few(reads) => reads.iter().any(|read| read.epoch.thread == thread),
            Self::Many(reads) => reads.steps.include(thread),
        }
    }

    pub fn add(&mut self, read: Observation, topology: &Topology) {
        match self {
            Self::Few(reads) if reads.iter().any(|old| old.implies(read)) => {}
            Self::Few(reads) if reads.len() < FEW => reads.push(read),
            Self::Few(reads) => {
                let mut many = Box::<ManyReaders>::default();
                reads.iter().chain([&read]).for_each(|&read| many.add(read, topology));
                *self = Self::Many(many);
            }
            Self::Many(reads) => reads.add(read, topology),
        }
    }
}

impl ManyReaders {
    fn add(&mut self, Observation { epoch, seq_cst }: Observation, topology: &Topology) {
        self.steps.add(epoch);
        if seq_cst {
            for group in groups(epoch.thread, Scope::Device, topology) {
                self.seq_cst.add(group, epoch.time);
            }
        }
    }
}
