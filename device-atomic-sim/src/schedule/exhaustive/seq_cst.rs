//! C++20's single total order of SeqCst operations, as a graph that must stay acyclic.
//!
//! The sampling scheduler takes that order from the order in which the steps run. A search that did
//! so would have to try each order of running, and would still miss the executions in which the two
//! differ. So here the edges of [atomics.order] are collected, and an access may use any write that
//! closes no cycle. The latest write never does.

use crate::Topology;
use crate::grid::lanes;
use crate::model::{Access, Epoch, History, Kind, Thread, Time};
use core::cmp::Ordering::{Equal, Greater, Less};
use core::sync::atomic::Ordering::SeqCst;
use rustc_hash::FxHashMap;

/// A launch gives up at the first atomic after this many SeqCst operations.
pub const MAX_SEQ_CST: usize = Set::BITS as usize;

/// A bit for each SeqCst operation so far.
type Set = u64;

/// An atomic access of any ordering, which can link two SeqCst operations by coherence.
struct Link {
    epoch: Epoch,
    /// The time of the write that it made or read. It is 0 for a cell's first value.
    write: Time,
    writes: bool,
    /// The access itself if it is SeqCst, and the SeqCst fences that happen before it.
    before: Set,
    /// The access itself if it is SeqCst, and the SeqCst fences that happen after it.
    after: Set,
    /// The union of `before`, over the accesses that are earlier in the cell's coherence order.
    earlier: Set,
}

/// An access that a thread could make, to the write at `index` of the cell at `address`.
pub struct Candidate<'a> {
    pub access: Access,
    pub thread: &'a Thread,
    pub address: u64,
    pub history: &'a History,
    pub index: usize,
}

#[derive(Clone, Default)]
struct Graph {
    operations: Vec<Access>,
    /// For each operation, all that must come after it.
    successors: Vec<Set>,
}

#[derive(Default)]
pub struct TotalOrder {
    graph: Graph,
    cells: FxHashMap<u64, Vec<Link>>,
}

impl TotalOrder {
    pub fn is_full(&self) -> bool {
        self.graph.operations.len() == MAX_SEQ_CST
    }

    pub fn allows(&self, candidate: &Candidate<'_>, topology: &Topology) -> bool {
        self.graph.operations.is_empty()
            || self.graph.clone().add(candidate, self.links(candidate), topology).1
    }

    pub fn add_access(&mut self, candidate: &Candidate<'_>, topology: &Topology) {
        let Candidate { access, address, history, index, .. } = *candidate;
        let (links, writes) = (self.cells.entry(address).or_default(), access.kind.writes());
        let (before, _) = self.graph.add(candidate, links, topology);
        let mut earlier = 0;
        for link in links.iter_mut().filter(|link| link.before | before != 0) {
            match link.rank(history).cmp(&candidate.rank()) {
                Less => earlier |= link.before,
                Equal => {}
                Greater => link.earlier |= before,
            }
        }
        let after = if access.order == SeqCst { self.graph.last() } else { 0 };
        let read = history.writes[index].by.map_or(0, |by| by.epoch.time);
        let write = if writes { access.epoch.time } else { read };
        links.push(Link { epoch: access.epoch, write, writes, before, after, earlier });
    }

    /// Adds a SeqCst `fence` that `thread` is about to run.
    pub fn add_fence(&mut self, fence: &Access, thread: &Thread, topology: &Topology) {
        self.graph.push(fence, thread, topology);
    }

    /// Completes the last fence, now that its `thread` has acquired.
    pub fn finish_fence(&mut self, thread: &Thread, topology: &Topology) {
        let fence = self.graph.last();
        for link in self.cells.values_mut().flatten().filter(|link| thread.follows(link.epoch)) {
            link.after |= fence;
            self.graph.order(link.earlier, fence, topology);
        }
    }

    fn links(&self, candidate: &Candidate<'_>) -> &[Link] {
        self.cells.get(&candidate.address).map_or(&[], Vec::as_slice)
    }
}

impl Graph {
    fn last(&self) -> Set {
        1 << (self.operations.len() - 1)
    }

    /// Adds an operation that `thread` is about to make, after those that strongly happen before it.
    fn push(&mut self, operation: &Access, thread: &Thread, topology: &Topology) {
        // Another thread's operation must be followed by a step that happens before this one.
        let later = |epoch: Epoch| Epoch { time: epoch.time + 1, ..epoch };
        let before = self.those(|other| thread.follows(later(other.epoch)));
        self.operations.push(*operation);
        self.successors.push(0);
        self.order(before, self.last(), topology);
    }

    /// Adds the edges of `candidate`, whose cell has these `links`. Returns its [`Link::before`], and
    /// whether the graph is still acyclic.
    fn add(
        &mut self,
        candidate: &Candidate<'_>,
        links: &[Link],
        topology: &Topology,
    ) -> (Set, bool) {
        let Candidate { access, thread, history, .. } = *candidate;
        let fences = self.those(|it| it.kind == Kind::Fence && thread.follows(it.epoch));
        let mut own = 0;
        if access.order == SeqCst {
            self.push(&access, thread, topology);
            own = self.last();
        }
        let mut is_acyclic = true;
        for link in links.iter().filter(|link| fences | own != 0 && link.before | link.after != 0) {
            is_acyclic &= match link.rank(history).cmp(&candidate.rank()) {
                Less => self.order(link.before, own, topology),
                Equal => true,
                Greater => self.order(fences | own, link.after, topology),
            };
        }
        (fences | own, is_acyclic)
    }

    /// Puts each of `first` before each of `second` whose scope it shares. Returns whether the graph is
    /// still acyclic.
    fn order(&mut self, first: Set, second: Set, topology: &Topology) -> bool {
        let mut is_acyclic = true;
        for (a, b) in lanes(first).flat_map(|a| lanes(second).map(move |b| (a, b))) {
            if a != b && self.operations[a].is_in_scope_with(&self.operations[b], topology) {
                let reached = self.successors[b] | 1 << b;
                is_acyclic &= reached >> a & 1 == 0;
                for (other, successors) in self.successors.iter_mut().enumerate() {
                    if other == a || *successors >> a & 1 == 1 {
                        *successors |= reached;
                    }
                }
            }
        }
        is_acyclic
    }

    fn those(&self, holds: impl Fn(&Access) -> bool) -> Set {
        self.operations.iter().enumerate().map(|(at, it)| Set::from(holds(it)) << at).sum()
    }
}

/// A place in a cell's coherence order: the index of a write, and then 0 for that write, 1 for a read
/// of it, and 2 for a new write after it. It is `None` if a plain write has replaced the history.
type Rank = Option<(usize, u8)>;

impl Link {
    fn rank(&self, history: &History) -> Rank {
        let mut times = history.writes.iter().map(|write| write.by.map_or(0, |by| by.epoch.time));
        Some((times.position(|time| time == self.write)?, u8::from(!self.writes)))
    }
}

impl Candidate<'_> {
    fn rank(&self) -> Rank {
        Some((self.index, 1 + u8::from(self.access.kind.writes())))
    }
}
