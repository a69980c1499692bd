//! The memory model. For Rust source it is C++20's, with PTX's scopes, as Lustig et al. combine them
//! in "A Formal Analysis of the NVIDIA PTX Memory Consistency Model". For PTX it is that model itself.
//!
//! Steps run one at a time. Each cell keeps a history of its writes, so that a load can be stale
//! and a store can be overwritten by one that ran before it. Each thread keeps vector clocks,
//! which say which of those writes it has seen and which accesses it can race with.
//!
//! Every run is one that the model allows. Not every allowed run can happen: a load never reads a
//! store that has yet to run. And unless the search is exhaustive, SeqCst operations take effect in
//! the order in which they run.
//!
//! The model makes no random choices. It lists the writes that an access may use, and the caller
//! picks one.

mod access;
mod history;
mod observation;
mod readers;
mod release;
mod seq_cst;
mod thread;
mod time_map;
mod view;

pub use access::{Access, Kind, Reduction, Request};
pub use history::MAX_WRITES;
pub use release::MAX_HEADS;
pub use thread::Witness;
pub use time_map::Time;
pub use view::Epoch;

pub(crate) use access::Effect;
pub(crate) use history::{History, Write};
pub(crate) use observation::Observed;
pub(crate) use readers::Observation;
pub(crate) use release::Releases;
pub(crate) use thread::Thread;
pub(crate) use time_map::TimeMap;
pub(crate) use view::View;

use crate::{Scope, Topology};
use core::sync::atomic::Ordering::{self, SeqCst};
use readers::Readers;
use seq_cst::FenceOrder;

/// The time at which a launch's threads start. Their first step is later.
pub(crate) const START: Time = 1;

/// Whose memory model a launch runs under.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rules {
    /// C++20's, with scopes.
    Cxx,
    /// PTX's, which differs from it in five ways:
    ///
    /// - A `fence.sc` synchronizes with each later one whose scope it shares.
    /// - A thread's later write to an address continues its own release there.
    /// - An acquire also takes what its thread's earlier reads of that address found.
    /// - Each link of a release sequence, and the read of it, must be within both accesses' scopes.
    /// - A write that a thread has observed is ordered before that thread's later accesses.
    Ptx,
}

/// The part of the model's state that belongs to no cell and no thread.
pub(crate) struct Model {
    pub topology: Topology,
    pub rules: Rules,
    /// The time of the step that is running.
    pub now: Time,
    /// Whether C++'s order of SeqCst operations is the order in which they run. If not, the scheduler
    /// must pick only the writes that some order allows.
    orders_seq_cst: bool,
    fence_order: FenceOrder,
}

impl Model {
    pub fn new(topology: Topology, rules: Rules, orders_seq_cst: bool) -> Self {
        Self { topology, rules, now: START, orders_seq_cst, fence_order: FenceOrder::default() }
    }

    /// Whether `access` by `thread` may still read the value that the cell started with.
    pub fn may_read_initial(&self, history: &History, thread: &Thread, access: &Access) -> bool {
        let has_seen = |write| self.has_seen(write, thread, access.order, access.scope);
        !history.writes.iter().skip(1).any(has_seen)
    }

    /// The index of the latest write that `thread` has seen.
    pub fn last_seen(&self, history: &History, thread: &Thread, scope: Scope) -> usize {
        let has_seen = |write| self.has_seen(write, thread, Ordering::Relaxed, scope);
        history.writes.iter().rposition(has_seen).unwrap_or(0)
    }

    /// Whether `access` by `thread` might have used a write that `history` has dropped. To be quick
    /// it looks only at the two ends of the history, and answers `true` if in doubt.
    pub fn may_use_dropped(&self, history: &History, thread: &Thread, access: &Access) -> bool {
        let has_seen = |write| self.has_seen(write, thread, Ordering::Relaxed, access.scope);
        !history.writes.front().into_iter().chain(history.writes.back()).any(has_seen)
    }

    /// Yields an item for each write, from the latest back to the oldest that `thread` may use. The
    /// item is the write's index if `request` may read it or put its own write after it. An update
    /// that `overtakes` may also go before the pending updates at the end of the history.
    pub fn usable_writes(
        &self,
        history: &History,
        thread: &Thread,
        request: Request<'_>,
        access: &Access,
        mut overtakes: bool,
    ) -> impl Iterator<Item = Option<usize>> {
        // A compare-exchange may be SeqCst for one outcome only, and so have two oldest writes.
        let orders = request.orders();
        let mut may_go_back = [true, (orders[0] == SeqCst) != (orders[1] == SeqCst)];
        (0..history.writes.len()).rev().map_while(move |index| {
            let write = &history.writes[index];
            if let Some(later) = history.writes.get(index + 1) {
                for (may, order) in may_go_back.iter_mut().zip(orders) {
                    *may = *may && !self.has_seen(later, thread, order, access.scope);
                }
                // An update that can acquire has already taken what it found, and could take no more.
                overtakes &= later.pending.is_some()
                    && later.by.is_some_and(|by| by.discards || !thread.would_release(orders[0]));
            }
            let is_stuck =
                matches!(request, Request::Update(..)) && !history.has_stores && !overtakes;
            if may_go_back == [false; 2] || (is_stuck && index + 1 < history.writes.len()) {
                return None;
            }
            let (order, writes) = request.order_and_writes(write.value);
            let is_visible = may_go_back[usize::from((order == SeqCst) != (orders[0] == SeqCst))];
            let has_room =
                history.has_room_after(index) || (overtakes && self.links(write, access));
            Some((is_visible && (!writes || has_room)).then_some(index))
        })
    }

    /// Makes an atomic `access` at `address` to the write at `index`, and puts any `new` write after it.
    pub fn commit(
        &self,
        (history, address): (&mut History, u64),
        thread: &mut Thread,
        access: &Access,
        index: usize,
        new: Option<(u128, Option<Reduction>)>,
    ) {
        let (topology, time) = (&self.topology, access.epoch.time);
        let (found, none) = (&history.writes[index], Releases::default());
        let is_linked = found.releases.is_empty() || self.links(found, access);
        let releases = if is_linked { &found.releases } else { &none };
        if access.kind.reads() {
            if self.rules == Rules::Ptx && access.acquires() {
                thread.acquire_earlier(access, address, topology);
            }
            thread.read(access, address, releases, topology);
        }
        let Some((value, pending)) = new else {
            return history.note_read(index, Observation::from(access), topology);
        };
        let own = match self.rules {
            Rules::Cxx => thread.heads(access, topology),
            Rules::Ptx => thread.heads_on(access, address, topology),
        };
        let heads = match access.kind.reads() {
            true => releases.continued(own.clone(), time, topology),
            false => own.clone(),
        };
        // Any pending updates that it overtakes now continue from its value, and from its releases.
        let mut latest = value;
        for later in history.writes.range_mut(index + 1..) {
            let Some(pending) = later.pending else { break };
            latest = pending.after(latest);
            (later.value, later.releases) =
                (latest, later.releases.continued(own.clone(), time, topology));
        }
        history.insert_after(index, Write { pending, ..Write::new(value, Some(*access), heads) });
    }

    /// Whether `access` can take the releases that `write` carries, or continue them.
    fn links(&self, write: &Write, access: &Access) -> bool {
        self.rules == Rules::Cxx
            || write.by.is_none_or(|by| by.is_in_scope_with(access, &self.topology))
    }

    pub fn fence(&mut self, thread: &mut Thread, fence: &Access) {
        if fence.acquires() {
            thread.acquire_fence(fence, &self.topology);
        }
        if fence.order == SeqCst {
            match self.rules {
                Rules::Cxx if !self.orders_seq_cst => {}
                Rules::Cxx => self.fence_order.fence(thread, fence, &self.topology),
                Rules::Ptx => self.fence_order.synchronize(thread, fence, &self.topology),
            }
        }
        if fence.releases() {
            thread.release_fence(fence, &self.topology);
        }
    }

    /// Whether an access by `thread`, with `order` at `scope`, must use `write` or a later one.
    fn has_seen(&self, write: &Write, thread: &Thread, order: Ordering, scope: Scope) -> bool {
        let Self { topology, fence_order, .. } = self;
        let seq_cst = (order == SeqCst && self.orders_seq_cst).then_some(scope);
        let knows = |step: Observation| {
            thread.sees(step.epoch) || fence_order.shows(step, thread, seq_cst, topology)
        };
        write.by.as_ref().is_some_and(|by| knows(by.into()))
            || match &write.readers {
                Readers::Few(reads) => reads.iter().copied().any(knows),
                Readers::Many(reads) => {
                    thread.sees_any(&reads.steps)
                        || fence_order.shows_any(reads, thread, seq_cst, topology)
                }
            }
    }
}
