//! The memory model: C++20's, with PTX's scopes, as Lustig et al. combine them in "A Formal Analysis
//! of the NVIDIA PTX Memory Consistency Model".
//!
//! Steps run one at a time. Each cell keeps a [`History`] of its writes, so that a load can be stale
//! and a store can be overwritten by one that ran before it. Each [`Thread`] keeps vector clocks,
//! which say which of those writes it has seen and which accesses it can race with.
//!
//! Every run is one that the model allows. Not every allowed run can happen: a load never reads a
//! store that has yet to run, and SeqCst operations take effect in the order in which they run.
//!
//! The model makes no random choices. It lists the writes that an access may use, and the caller
//! picks one.

mod access;
mod history;
mod race;
mod readers;
mod release;
mod seq_cst;
mod thread;
mod time_map;
mod view;

pub use access::{Access, Effect, Kind, Request};
pub use history::{History, MAX_WRITES, Write};
pub use race::AccessLog;
pub use readers::Observation;
pub use release::{MAX_HEADS, Releases};
pub use thread::Thread;
pub use time_map::Time;
pub use view::{Epoch, View};

use super::ScopeKind;
use super::topology::Topology;
use crate::Ordering::{self, SeqCst};
use readers::Readers;
use seq_cst::FenceOrder;

/// The part of the model's state that belongs to no cell and no thread.
pub struct Model {
    pub topology: Topology,
    /// The time of the step that is running.
    pub now: Time,
    fence_order: FenceOrder,
}

impl Model {
    pub fn new(topology: Topology) -> Self {
        Self { topology, now: 0, fence_order: FenceOrder::default() }
    }

    /// Whether `access` by `thread` may still read the value that the cell started with.
    pub fn may_read_initial(&self, history: &History, thread: &Thread, access: &Access) -> bool {
        let has_seen = |write| self.has_seen(write, thread, access.order, access.scope);
        !history.writes.iter().skip(1).any(has_seen)
    }

    /// Whether `access` by `thread` might have used a write that `history` has dropped. To be quick
    /// it looks only at the two ends of the history, and answers `true` if in doubt.
    pub fn may_use_dropped(&self, history: &History, thread: &Thread, access: &Access) -> bool {
        let has_seen = |write| self.has_seen(write, thread, Ordering::Relaxed, access.scope);
        !history.writes.front().into_iter().chain(history.writes.back()).any(has_seen)
    }

    /// Yields an item for each write, from the latest back to the oldest that `thread` may use. The
    /// item is the write's index if `request` may read it or put its own write after it.
    pub fn usable_writes(
        &self,
        history: &History,
        thread: &Thread,
        request: Request<'_>,
        scope: ScopeKind,
    ) -> impl Iterator<Item = Option<usize>> {
        // A compare-exchange may be SeqCst for one outcome only, and so have two oldest writes.
        let orders = request.orders();
        let mut may_go_back = [true, (orders[0] == SeqCst) != (orders[1] == SeqCst)];
        (0..history.writes.len()).rev().map_while(move |index| {
            if let Some(later) = history.writes.get(index + 1) {
                for (may, order) in may_go_back.iter_mut().zip(orders) {
                    *may = *may && !self.has_seen(later, thread, order, scope);
                }
            }
            if may_go_back == [false; 2] {
                return None;
            }
            let (order, writes) = request.order_and_writes(history.writes[index].value);
            let is_visible = may_go_back[usize::from((order == SeqCst) != (orders[0] == SeqCst))];
            Some((is_visible && (!writes || history.has_room_after(index))).then_some(index))
        })
    }

    /// Makes an atomic `access` to the write at `index`, and puts any `new` value after it.
    pub fn commit(
        &self,
        history: &mut History,
        thread: &mut Thread,
        access: &Access,
        index: usize,
        new: Option<u128>,
    ) {
        let releases = &history.writes[index].releases;
        if access.kind.reads() {
            thread.read(access, releases, &self.topology);
        }
        let Some(value) = new else {
            return history.note_read(index, Observation::from(access), &self.topology);
        };
        let mut heads = thread.heads(access, &self.topology);
        if access.kind.reads() {
            heads = releases.continued(heads, access.epoch.time, &self.topology);
        }
        history.insert_after(index, Write::new(value, Some(*access), heads));
    }

    pub fn fence(&mut self, thread: &mut Thread, fence: &Access) {
        if fence.acquires() {
            thread.acquire_fence(fence, &self.topology);
        }
        if fence.order == SeqCst {
            self.fence_order.fence(thread, fence, &self.topology);
        }
        if fence.releases() {
            thread.release_fence(fence, &self.topology);
        }
    }

    /// Whether an access by `thread`, with `order` at `scope`, must use `write` or a later one.
    fn has_seen(&self, write: &Write, thread: &Thread, order: Ordering, scope: ScopeKind) -> bool {
        let Self { topology, fence_order, .. } = self;
        let seq_cst = (order == SeqCst).then_some(scope);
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
