//! What SeqCst adds to acquire and release: C++20's [atomics.order], paragraph 4.
//!
//! The single total order is the order in which the steps run. Like a release and an acquire, two
//! SeqCst fences order each other only if each one's scope includes the other's thread.

use super::access::Access;
use super::history::Sighting;
use super::thread::Thread;
use super::view::{Epoch, View};
use crate::sim::ScopeKind;
use crate::sim::topology::{SHARED_SCOPES, ThreadId, Topology};
use rustc_hash::FxHashMap;

/// For each warp, block and cluster, and for the device, what its SeqCst fences have made visible.
#[derive(Default)]
pub struct FenceOrder(FxHashMap<u32, View>);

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

    /// Whether the total order forbids `thread` a write older than that of `sighting`. `seq_cst` is
    /// the scope of its access, if that is SeqCst.
    pub fn shows(
        &self,
        sighting: Sighting,
        thread: &Thread,
        seq_cst: Option<ScopeKind>,
        topology: &Topology,
    ) -> bool {
        let Epoch { thread: other, time } = sighting.epoch;
        let fenced_since = |group| thread.view().fences.get(group) > time;
        let published =
            |group| self.0.get(&group).is_some_and(|view| view.visible.covers(sighting.epoch));
        match seq_cst {
            Some(scope) => sighting.seq_cst || groups(thread.id, scope, topology).any(published),
            None => {
                sighting.seq_cst && groups(other, ScopeKind::Device, topology).any(fenced_since)
            }
        }
    }
}

/// A number for each group that holds `thread` and lies within `scope`, widest first.
fn groups(thread: ThreadId, scope: ScopeKind, topology: &Topology) -> impl Iterator<Item = u32> {
    let within = (0..4).zip(SHARED_SCOPES).rev().filter(move |&(_, group)| group <= scope);
    within.map(move |(level, group)| topology.domain(group, thread) * 4 + level)
}
