//! Vector clocks, and what a thread passes on when it synchronizes.

use super::time_map::{Time, TimeMap};
use crate::topology::ThreadId;

/// One step of one thread, as in Flanagan and Freund's FastTrack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Epoch {
    /// The thread.
    pub thread: ThreadId,
    /// The launch's count of steps at that step.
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
    #[inline]
    pub fn covers(&self, Epoch { thread, time }: Epoch) -> bool {
        self.blocks.get(thread.block()) >= time || self.threads.get(thread.key()) >= time
    }

    /// Whether it covers at least one of `steps`.
    pub fn covers_any(&self, steps: &FirstSteps) -> bool {
        steps.blocks.any_reached(&self.blocks) || steps.threads.any_reached(&self.threads)
    }

    pub fn add(&mut self, epoch: Epoch) {
        self.threads.raise(epoch.thread.key(), epoch.time);
    }

    pub fn add_block(&mut self, block: u32, time: Time) {
        self.blocks.raise(block, time);
    }

    pub fn join(&mut self, other: &Self) {
        self.threads.join(&other.threads);
        self.blocks.join(&other.blocks);
    }
}

/// The earliest time that has been added for each key. It stores each time inverted, so that a
/// missing key reads as the latest possible time.
#[derive(Default)]
pub struct FirstTimes(TimeMap);

impl FirstTimes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, key: u32, time: Time) {
        self.0.raise(key, !time);
    }

    fn is_reached(&self, key: u32, time: Time) -> bool {
        let inverted = self.0.get(key);
        inverted != 0 && !inverted <= time
    }

    /// Whether `times` has reached the first time of any key.
    pub fn any_reached(&self, times: &TimeMap) -> bool {
        self.0.any_pair(times, |inverted, time| time >= !inverted)
    }
}

/// A set of steps, reduced to the first of each thread and of each block. That is enough to tell
/// whether a [`Clock`] covers any of them.
#[derive(Default)]
pub struct FirstSteps {
    threads: FirstTimes,
    blocks: FirstTimes,
}

impl FirstSteps {
    pub fn include(&self, thread: ThreadId) -> bool {
        self.threads.0.get(thread.key()) != 0
    }

    /// Whether a thread of `block` has a step at or before `time`.
    pub fn reach_block(&self, block: u32, time: Time) -> bool {
        self.blocks.is_reached(block, time)
    }

    /// Whether `thread` has a step at or before `time`.
    pub fn reach_thread(&self, thread: ThreadId, time: Time) -> bool {
        self.threads.is_reached(thread.key(), time)
    }

    /// Adds a step that is no earlier than those added before.
    pub fn add(&mut self, Epoch { thread, time }: Epoch) {
        if !self.include(thread) {
            self.threads.add(thread.key(), time);
            self.blocks.add(thread.block(), time);
        }
    }
}

/// What is known at one step. A view that covers a step holds all that was known at that step.
#[derive(Clone, Default)]
pub(crate) struct View {
    /// The steps that happen before this one.
    pub before: Clock,
    /// The steps that SeqCst fences, or a warp's collectives, have made visible. They bound stale reads, but can still race.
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
