//! PTX's observation order.
//!
//! A read observes the write that it takes its value from, and every write before that one in an
//! unbroken chain of read-modify-writes. Whatever comes after the read is then ordered after those
//! writes, although nothing was acquired. That is why the last block to count itself in may reset the
//! counter with a plain store.
//!
//! Here an observed write also stands for its thread's earlier atomics on that cell, such as the load
//! before a compare-exchange. The ISA leaves those out, but coherence keeps them before the write.

use super::readers::Readers;
use super::{Access, Epoch, History, Thread, Time};
use crate::{ThreadId, Topology};
use rustc_hash::FxHashMap;

/// The writes to one cell that were observed before a thread's next step. It walks back through the
/// history only as far as it is asked to.
pub(crate) struct Observed<'a> {
    history: &'a History,
    thread: &'a Thread,
    topology: &'a Topology,
    /// The time of that step. What it reads itself is not ordered before it.
    now: Time,
    /// The writes from this index on have been visited.
    visited: usize,
    /// Whether the write before those was observed through the one after it.
    is_chained: bool,
    /// The time of each thread's latest observed write among them.
    times: FxHashMap<ThreadId, Time>,
}

impl<'a> Observed<'a> {
    pub fn new(
        history: &'a History,
        thread: &'a Thread,
        topology: &'a Topology,
        now: Time,
    ) -> Self {
        let (visited, times) = (history.writes.len(), FxHashMap::default());
        Self { history, thread, topology, now, visited, is_chained: false, times }
    }

    /// Whether the atomic `access`, or a later write by its thread, was observed.
    pub fn includes(&mut self, access: &Access) -> bool {
        while self.visited > 0 && !self.times.contains_key(&access.thread()) {
            self.visit();
        }
        if let Some(&time) = self.times.get(&access.thread()) {
            return time >= access.epoch.time;
        }
        // A write that the history no longer has gets the benefit of the doubt.
        let History { is_truncated, is_merged, writes, .. } = self.history;
        let is_kept = || writes.iter().any(|it| it.by.is_some_and(|by| by.epoch == access.epoch));
        (*is_truncated || *is_merged) && self.is_chained && access.kind.writes() && !is_kept()
    }

    fn visit(&mut self) {
        self.visited -= 1;
        let (write, thread) = (&self.history.writes[self.visited], self.thread);
        let follows = |step: Epoch| step.time < self.now && thread.follows(step);
        let is_observed = self.is_chained
            || match &write.readers {
                Readers::Few(reads) => reads.iter().any(|read| follows(read.epoch)),
                Readers::Many(reads) => thread.saw_any(&reads.steps, self.now - 1),
            };
        let Some(by) = write.by else {
            self.is_chained = is_observed;
            return;
        };
        if is_observed {
            self.times.entry(by.thread()).or_insert(by.epoch.time);
        }
        let before = self.visited.checked_sub(1).and_then(|at| self.history.writes[at].by);
        self.is_chained = by.kind.reads()
            && (is_observed || (!by.discards && follows(by.epoch)))
            && before.is_none_or(|before| before.is_in_scope_with(&by, self.topology));
    }
}
