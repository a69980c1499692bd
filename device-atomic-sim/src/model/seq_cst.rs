//! What SeqCst adds to acquire and release: C++20's [atomics.order], paragraph 4.
//!
//! The single total order is the order in which the steps run. Like a release and an acquire, two
//! SeqCst fences order each other only if each one's scope includes the other's thread.

use super::access::Access;
use super::readers::{ManyReaders, Observation};
use super::thread::Thread;
use super::view::{Clock, Epoch, View};
use crate::Scope;
use crate::topology::{SHARED_SCOPES, ThreadId, Topology};
use rustc_hash::FxHashMap;

/// For each warp, block and cluster, and for the device, what its SeqCst fences have made visible.
#[derive(Default)]
pub(crate) struct FenceOrder(FxHashMap<u32, View>);

impl FenceOrder {
    /// Shows `thread` what earlier fences made visible, and adds what happens before this `fence`.
    pub fn fence(&mut self, thread: &mut Thread, fence: &Access, topology: &Topology) {
        let Some(widest) = groups(thread.id, fence.scope, topology).next() else { return };
        let mut shown = View::default();
        for group in groups(thread.id, fence.scope, topology) {
            self.0.get(&group).inspect(|view| shown.join(view));
        }
        shown.fences.raise(widest, fence.epoch.time);
        let shown = thread.make_visible(shown, fence.epoch.time);
        for group in groups(thread.id, fence.scope, topology) {
            self.0.insert(group, shown.clone());
        }
    }

    /// A `fence.sc` of PTX, which synchronizes with every earlier one whose scope it shares.
    pub fn synchronize(&mut self, thread: &mut Thread, fence: &Access, topology: &Topology) {
        for group in groups(thread.id, fence.scope, topology) {
            self.0.get(&group).inspect(|view| thread.learn(view, fence.epoch.time));
        }
        let published = thread.publish(fence.epoch.time);
        for group in groups(thread.id, fence.scope, topology) {
            self.0.insert(group, published.clone());
        }
    }

    /// Whether the total order forbids `thread` to use a write older than the one that `step`
    /// observed. `seq_cst` is the scope of the thread's access, if that access is SeqCst.
    pub fn shows(
        &self,
        step: Observation,
        thread: &Thread,
        seq_cst: Option<Scope>,
        topology: &Topology,
    ) -> bool {
        let Epoch { thread: other, time } = step.epoch;
        let fenced_since = |group| thread.view().fences.get(group) > time;
        match seq_cst {
            Some(scope) => {
                step.seq_cst
                    || self.published(thread, scope, topology).any(|steps| steps.covers(step.epoch))
            }
            None => step.seq_cst && groups(other, Scope::Device, topology).any(fenced_since),
        }
    }

    /// Whether [`shows`](Self::shows) holds for any of `reads`.
    pub fn shows_any(
        &self,
        reads: &ManyReaders,
        thread: &Thread,
        seq_cst: Option<Scope>,
        topology: &Topology,
    ) -> bool {
        let Some(scope) = seq_cst else { return reads.seq_cst.any_reached(&thread.view().fences) };
        !reads.seq_cst.is_empty()
            || self.published(thread, scope, topology).any(|steps| steps.covers_any(&reads.steps))
    }

    /// The steps that fences have made visible to a SeqCst access by `thread` at `scope`.
    fn published(
        &self,
        thread: &Thread,
        scope: Scope,
        topology: &Topology,
    ) -> impl Iterator<Item = &Clock> {
        groups(thread.id, scope, topology).filter_map(|group| Some(&self.0.get(&group)?.visible))
    }
}

/// A number for each group that holds `thread` and lies within `scope`, widest first.
pub fn groups(thread: ThreadId, scope: Scope, topology: &Topology) -> impl Iterator<Item = u32> {
    let within = (0..4).zip(SHARED_SCOPES).rev().filter(move |&(_, group)| group <= scope);
    within.map(move |(level, group)| topology.domain(group, thread) * 4 + level)
}
