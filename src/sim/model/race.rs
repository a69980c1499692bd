//! Finding races: accesses that conflict, are not ordered, and are not in each other's scope.
//!
//! An access is dropped only when a later one makes it redundant, which means that whatever would
//! race with it also races with the later one. So a cell keeps about one read and one write for
//! each thread, as FastTrack does, and no race is lost.

use super::access::Access;
use super::thread::Thread;
use super::view::Epoch;
use crate::sim::ScopeKind;
use crate::sim::topology::{ThreadId, Topology};
use rustc_hash::FxHashMap;
use std::vec::Vec;

/// A list that is shorter than this is not worth compacting or summarizing.
const SHORT: usize = 32;

/// The accesses to one cell that a later access could still race with.
#[derive(Default)]
pub struct AccessLog {
    reads: Accesses,
    writes: Accesses,
}

impl AccessLog {
    /// Records an `access` by `thread`, or returns an earlier one that it races with.
    pub fn record(
        &mut self,
        access: Access,
        thread: &Thread,
        topology: &Topology,
    ) -> Result<(), Access> {
        self.writes.check(&access, thread, topology)?;
        if access.kind.writes() {
            self.reads.check(&access, thread, topology)?;
        }
        if access.scope == ScopeKind::Thread {
            // This access races with anything unordered, so it replaces those that happen before it.
            if access.kind.writes() {
                self.reads.truncate(0);
                self.writes.truncate(0);
            } else if self.reads.list.last().is_some_and(|last| thread.follows(last.epoch)) {
                self.reads.truncate(self.reads.list.len() - 1);
            }
        }
        self.restore(access, topology);
        Ok(())
    }

    /// Records an `access` that is known not to race.
    pub fn restore(&mut self, access: Access, topology: &Topology) {
        let list = if access.kind.writes() { &mut self.writes } else { &mut self.reads };
        list.push(access, topology);
    }

    /// Whether an access by `thread`, which `writes` or not, conflicts with one by another thread.
    pub fn conflicts_with(&self, thread: ThreadId, writes: bool) -> bool {
        self.writes.has_other_than(thread) || (writes && self.reads.has_other_than(thread))
    }

    pub fn has_writes(&self) -> bool {
        !self.writes.list.is_empty()
    }

    /// The access that it holds, if it holds exactly one.
    pub fn only_access(&self) -> Option<Access> {
        match (&*self.reads.list, &*self.writes.list) {
            ([only], []) | ([], [only]) => Some(*only),
            _ => None,
        }
    }

    /// The bytes that it has allocated.
    pub fn footprint(&self) -> usize {
        (self.reads.list.capacity() + self.writes.list.capacity()) * size_of::<Access>()
    }
}

/// Accesses in the order in which they ran, with summaries that save most checks from a search.
struct Accesses {
    list: Vec<Access>,
    /// None of them has a narrower scope.
    narrowest: ScopeKind,
    /// A scope that holds all their threads.
    spread: ScopeKind,
    /// This many at the start of the list are known to happen before `ordered_before`.
    ordered: u32,
    ordered_before: Epoch,
}

impl Default for Accesses {
    fn default() -> Self {
        Self {
            list: Vec::new(),
            narrowest: ScopeKind::System,
            spread: ScopeKind::Thread,
            ordered: 0,
            ordered_before: Epoch::default(),
        }
    }
}

impl Accesses {
    fn check(
        &mut self,
        access: &Access,
        thread: &Thread,
        topology: &Topology,
    ) -> Result<(), Access> {
        let distance = |other: &Access| topology.distance(access.thread(), other.thread());
        let Some(last) = self.list.last() else { return Ok(()) };
        if distance(last).max(self.spread) <= access.scope.min(self.narrowest) {
            return Ok(());
        }
        let is_known = self.ordered > 0 && thread.follows(self.ordered_before);
        let mut start = if is_known { self.ordered as usize } else { 0 };
        if self.list.len() - start >= SHORT {
            // After a barrier every thread of the block would repeat this search, so keep its result.
            let synchronized = thread.last_change();
            let is_ordered =
                |old: &&Access| old.epoch.time <= synchronized.time && thread.follows(old.epoch);
            start += self.list[start..].iter().take_while(is_ordered).count();
            (self.ordered, self.ordered_before) = (start as u32, synchronized);
        }
        let races = |other: &&Access| {
            distance(other) > access.scope.min(other.scope) && !thread.follows(other.epoch)
        };
        self.list[start..].iter().rev().find(races).map_or(Ok(()), |&other| Err(other))
    }

    fn has_other_than(&self, thread: ThreadId) -> bool {
        let is_other = |last: &Access| self.spread > ScopeKind::Thread || last.thread() != thread;
        self.list.last().is_some_and(is_other)
    }

    fn truncate(&mut self, len: usize) {
        self.list.truncate(len);
        self.ordered = self.ordered.min(len as u32);
    }

    fn push(&mut self, access: Access, topology: &Topology) {
        let Some(&last) = self.list.last() else {
            (self.narrowest, self.spread) = (access.scope, ScopeKind::Thread);
            // Most cells of a large array are only ever accessed once or twice.
            self.list.reserve_exact(1);
            return self.list.push(access);
        };
        self.spread = self.spread.max(topology.distance(access.thread(), last.thread()));
        self.narrowest = self.narrowest.min(access.scope);
        if last.thread() == access.thread() && last.scope >= access.scope {
            self.truncate(self.list.len() - 1);
        } else if self.list.len() >= SHORT && self.list.len() == self.list.capacity() {
            self.compact();
        }
        self.list.push(access);
    }

    /// Drops each access whose thread made a later one, at the same scope or a narrower one.
    fn compact(&mut self) {
        let mut narrowest_later = FxHashMap::default();
        self.list.reverse();
        self.list.retain(|access| {
            let later = narrowest_later.get(&access.thread().index);
            let is_needed = later.is_none_or(|&scope| access.scope < scope);
            if is_needed {
                narrowest_later.insert(access.thread().index, access.scope);
            }
            is_needed
        });
        self.list.reverse();
        // Leave at least half of the list free, so that the cost for each access is constant.
        self.list.reserve_exact(self.list.len());
        self.ordered = 0;
    }
}
