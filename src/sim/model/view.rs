//! Vector clocks, and what a thread passes on when it synchronizes.

use super::time_map::{Time, TimeMap};
use crate::sim::topology::ThreadId;

/// One step of one thread, as in Flanagan and Freund's FastTrack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Epoch {
    pub thread: ThreadId,
    pub time: Time,
}

/// A set of steps that holds, with each step, the earlier ones of its thread.
#[derive(Clone, Default)]
pub struct Clock {
    threads: TimeMap,
    /// A barrier adds one entry for all of a block's threads, as in Eizenberg et al.'s Barracuda.
    blocks: TimeMap,
}

impl Clock {
    pub fn covers(&self, Epoch { thread, time }: Epoch) -> bool {
        self.blocks.get(thread.block) >= time || self.threads.get(thread.index) >= time
    }

    pub fn add(&mut self, epoch: Epoch) {
        self.threads.raise(epoch.thread.index, epoch.time);
    }

    pub fn add_block(&mut self, block: u32, time: Time) {
        self.blocks.raise(block, time);
    }

    pub fn join(&mut self, other: &Self) {
        self.threads.join(&other.threads);
        self.blocks.join(&other.blocks);
    }
}

/// What is known at one step. A view that covers a step holds all that was known at that step.
#[derive(Clone, Default)]
pub struct View {
    /// The steps that happen before this one.
    pub before: Clock,
    /// The steps that SeqCst fences have made visible. They bound stale reads, but can still race.
    pub visible: Clock,
    /// The time of the last SeqCst fence that is known, for each group of threads.
    pub fences: TimeMap,
}

impl View {
    pub fn join(&mut self, other: &Self) {
        self.before.join(&other.before);
        self.visible.join(&other.visible);
        self.fences.join(&other.fences);
    }
}
