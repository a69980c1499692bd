//! A cluster's barrier. A thread first arrives, and later waits until all the others have arrived.

use super::{Call, Grid, Slot, Status};
use crate::model::View;
use crate::report::{self, Report};
use crate::schedule::What;
use core::mem;

#[derive(Default)]
pub(super) struct ClusterBarrier {
    /// How many times it has opened.
    phase: u32,
    arrived: u32,
    /// The cluster's threads that have ended.
    ended: u32,
    published: View,
    /// What was published before it last opened.
    opened: View,
    waiting: Vec<Slot>,
}

impl Grid {
    /// Counts `slot` as arrived. If it `releases`, its earlier accesses come before the others' waits.
    ///
    /// # Errors
    ///
    /// If it has not waited since it last arrived.
    pub fn arrive_in_cluster(&mut self, slot: Slot, releases: bool) -> Result<(), Report> {
        if self.tasks[slot].cluster_phase.is_some() {
            return Err(report::misused_cluster_barrier(self, slot));
        }
        self.model.now += 1;
        self.note_release(slot);
        self.note(slot, What::Changed);
        let (cluster, task) = (self.cluster_of(slot), &mut self.tasks[slot]);
        let barrier = self.clusters.entry(cluster).or_default();
        match (releases, task.thread.fenced()) {
            (true, _) => task.thread.publish_to(&mut barrier.published, self.model.now),
            (false, Some(fenced)) => barrier.published.join(fenced),
            (false, None) => {}
        }
        task.cluster_phase = Some(barrier.phase);
        barrier.arrived += 1;
        self.open_cluster(cluster);
        Ok(())
    }

    /// Blocks `slot` until all its cluster's threads have arrived or ended.
    ///
    /// # Errors
    ///
    /// If it has not arrived itself.
    pub fn wait_in_cluster(&mut self, slot: Slot, call: Call) -> Result<(), Report> {
        let Some(phase) = self.tasks[slot].cluster_phase.take() else {
            return Err(report::misused_cluster_barrier(self, slot));
        };
        self.model.now += 1;
        let (cluster, task) = (self.cluster_of(slot), &mut self.tasks[slot]);
        let barrier = self.clusters.entry(cluster).or_default();
        if barrier.phase == phase {
            (task.status, task.call) = (Status::AtClusterBarrier, call);
            barrier.waiting.push(slot);
        } else {
            task.thread.learn(&barrier.opened, self.model.now);
            self.make_ready(slot);
        }
        Ok(())
    }

    /// Notes that the thread in `slot` has ended.
    pub(super) fn leave_cluster(&mut self, slot: Slot) {
        let (cluster, phase) = (self.cluster_of(slot), self.tasks[slot].cluster_phase);
        let threads = self.topology().cluster_len * self.topology().block_len;
        let barrier = self.clusters.entry(cluster).or_default();
        barrier.ended += 1;
        barrier.arrived -= u32::from(phase == Some(barrier.phase));
        if barrier.ended == threads {
            self.clusters.remove(&cluster);
        } else if barrier.arrived > 0 {
            self.open_cluster(cluster);
        }
    }

    fn open_cluster(&mut self, cluster: u32) {
        let threads = self.topology().cluster_len * self.topology().block_len;
        let barrier = self.clusters.entry(cluster).or_default();
        if barrier.arrived + barrier.ended < threads {
            return;
        }
        (barrier.phase, barrier.arrived) = (barrier.phase + 1, 0);
        barrier.opened = barrier.published.clone();
        let (view, waiting) = (barrier.opened.clone(), mem::take(&mut barrier.waiting));
        for slot in waiting {
            self.tasks[slot].thread.learn(&view, self.model.now);
            self.make_ready(slot);
        }
    }

    fn cluster_of(&self, slot: Slot) -> u32 {
        self.thread(slot).block() / self.topology().cluster_len
    }
}
