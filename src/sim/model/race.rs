//! Finding races: accesses that conflict, are not ordered, and are not in each other's scope.

use super::access::Access;
use super::thread::Thread;
use crate::sim::ScopeKind;
use crate::sim::topology::Topology;
use std::collections::VecDeque;

/// The most reads, and the most writes, that are kept for one cell.
const MAX_ACCESSES: usize = 32;

/// The recent accesses to one cell.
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
        if !access.kind.writes() {
            self.reads.push(access, topology);
            return Ok(());
        }
        self.reads.check(&access, thread, topology)?;
        if access.scope == ScopeKind::Thread {
            // All the others happen before this write, so whatever races with one races with it.
            self.reads.list.clear();
            self.writes.list.clear();
        }
        self.writes.push(access, topology);
        Ok(())
    }
}

/// Accesses in the order in which they ran, with bounds that spare most checks the search.
struct Accesses {
    list: VecDeque<Access>,
    /// None of them has a narrower scope.
    narrowest: ScopeKind,
    /// A scope that holds all their threads.
    spread: ScopeKind,
}

impl Default for Accesses {
    fn default() -> Self {
        Self { list: VecDeque::new(), narrowest: ScopeKind::System, spread: ScopeKind::Thread }
    }
}

impl Accesses {
    fn check(&self, access: &Access, thread: &Thread, topology: &Topology) -> Result<(), Access> {
        let distance = |other: &Access| topology.distance(access.thread(), other.thread());
        let Some(last) = self.list.back() else { return Ok(()) };
        if distance(last).max(self.spread) <= access.scope.min(self.narrowest) {
            return Ok(());
        }
        let races = |other: &&Access| {
            distance(other) > access.scope.min(other.scope) && !thread.follows(other.epoch)
        };
        self.list.iter().rev().find(races).map_or(Ok(()), |&other| Err(other))
    }

    fn push(&mut self, access: Access, topology: &Topology) {
        let Some(last) = self.list.back() else {
            (self.narrowest, self.spread) = (access.scope, ScopeKind::Thread);
            // Most cells of a large array are only ever accessed once or twice.
            self.list.reserve_exact(1);
            return self.list.push_back(access);
        };
        self.spread = self.spread.max(topology.distance(access.thread(), last.thread()));
        self.narrowest = self.narrowest.min(access.scope);

        // Drop an access that this one stands for, or else an old one that can race with no more.
        let is_wider = |old: &Access| old.scope >= access.scope;
        let dropped = match self.list.len() {
            MAX_ACCESSES => Some(self.list.iter().position(is_wider).unwrap_or(0)),
            _ => self.list.iter().rposition(|old| old.thread() == access.thread() && is_wider(old)),
        };
        if let Some(index) = dropped {
            self.list.remove(index);
        }
        self.list.push_back(access);
    }
}
