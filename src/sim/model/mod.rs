//! The memory model: C++20's, with PTX's scopes, as Lustig et al. join them in "A Formal Analysis
//! of the NVIDIA PTX Memory Consistency Model".
//!
//! Steps run one at a time. Each cell keeps a [`History`] of its writes, so that a load can be stale
//! and a store can be overwritten by one that ran before it. Each [`Thread`] keeps vector clocks,
//! which say which of those writes it has seen and which accesses it can race with.
//!
//! Every run is one that the model allows. Not every allowed run can happen: a load never reads a
//! store that has yet to run, and SeqCst operations take effect in the order in which they run.

mod access;
mod history;
mod race;
mod release;
mod seq_cst;
mod thread;
mod time_map;
mod view;

pub use access::{Access, Effect, Kind, Request};
pub use history::{History, Write};
pub use race::AccessLog;
pub use release::Releases;
pub use thread::Thread;
pub use time_map::Time;
pub use view::{Epoch, View};

use super::ScopeKind;
use super::choices::Choices;
use super::topology::Topology;
use crate::Ordering::{self, SeqCst};
use history::{MAX_WRITES, Sighting};
use seq_cst::FenceOrder;

/// The part of the model's state that belongs to no cell and no thread.
pub struct Model {
    pub topology: Topology,
    /// The time of the step that is running.
    pub now: Time,
    fence_order: FenceOrder,
    /// How many releases of one sequence are kept apart.
    max_heads: usize,
}

impl Model {
    pub fn new(topology: Topology, choices: &mut Choices) -> Self {
        // It varies, so that no length of sequence is always cut just before its end.
        let max_heads = 32 + choices.below(32);
        Self { topology, now: 0, fence_order: FenceOrder::default(), max_heads }
    }

    /// The index of the oldest write that `thread` may use, for an access with `order` at `scope`.
    pub fn floor(
        &self,
        history: &History,
        thread: &Thread,
        order: Ordering,
        scope: ScopeKind,
    ) -> usize {
        let seq_cst = (order == SeqCst).then_some(scope);
        history.floor(|sighting| {
            thread.sees(sighting.epoch)
                || self.fence_order.shows(sighting, thread, seq_cst, &self.topology)
        })
    }

    /// Picks any write that `request` may read, or put its own after.
    pub fn choose(
        &self,
        history: &History,
        thread: &Thread,
        request: Request<'_>,
        scope: ScopeKind,
        choices: &mut Choices,
    ) -> usize {
        let (mut allowed, mut count) = ([0; MAX_WRITES], 0);
        // A compare-exchange may be SeqCst for one outcome only, so there are two floors.
        let mut floors = [None; 2];
        for (index, write) in history.writes.iter().enumerate() {
            let has_room = history.has_room_after(index);
            // Most writes to a hot counter end here, before the cost of working out the effect.
            if !has_room && matches!(request, Request::Update(..)) {
                continue;
            }
            let Effect { order, new, .. } = request.effect(write.value);
            let floor = || self.floor(history, thread, order, scope);
            if (new.is_none() || has_room)
                && (index + 1 == history.writes.len()
                    || index >= *floors[usize::from(order == SeqCst)].get_or_insert_with(floor))
            {
                allowed[count] = index;
                count += 1;
            }
        }
        allowed[choices.write_among(count)]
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
        let Some(value) = new else { return history.note_read(index, Sighting::from(access)) };
        let mut heads = thread.heads(access, &self.topology);
        if access.kind.reads() {
            heads = releases.continued(heads, self.max_heads, &self.topology);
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
}
