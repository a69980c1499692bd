//! What one thread knows, and how acquires, releases and fences change that.

use super::access::Access;
use super::release::{Head, Releases};
use super::time_map::Time;
use super::view::{Epoch, View};
use crate::sim::ScopeKind;
use crate::sim::topology::{ThreadId, Topology};
use core::mem;
use std::vec::Vec;

/// The most relaxed reads whose releases are kept apart until an acquire fence.
const MAX_PENDING: usize = 32;

pub struct Thread {
    pub id: ThreadId,
    /// It need not cover the thread's own steps.
    view: View,
    /// When `view` last changed.
    changed: Time,
    /// The release fences so far, which head the sequence of each later write.
    fences: Releases,
    /// The releases that reads have met, which a later acquire fence may synchronize with.
    pending: Vec<Releases>,
    /// Those that did not fit in `pending`. An acquire fence of any scope takes them.
    overflow: View,
}

impl Thread {
    pub fn new(id: ThreadId) -> Self {
        let (view, fences, pending, overflow) = Default::default();
        Self { id, view, changed: 1, fences, pending, overflow }
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    /// Whether `epoch` happens before the thread's next step.
    pub fn follows(&self, epoch: Epoch) -> bool {
        epoch.thread == self.id || self.view.before.covers(epoch)
    }

    /// Whether the thread must see what was seen at `epoch`.
    pub fn sees(&self, epoch: Epoch) -> bool {
        self.follows(epoch) || self.view.visible.covers(epoch)
    }

    /// Makes all that `other` knows known to the thread.
    pub fn learn(&mut self, other: &View, now: Time) {
        // A view that covers the last change holds this one whole. That spares a hot lock the join.
        if other.before.covers(self.last_change()) {
            self.view = other.clone();
        } else {
            self.view.join(other);
        }
        self.changed = now;
    }

    /// Takes the visible steps and fences of `shown`, and returns them with the thread's own added.
    pub fn make_visible(&mut self, mut shown: View, now: Time) -> View {
        if !shown.visible.covers(self.last_change()) {
            shown.visible.join(&self.view.visible);
            shown.visible.join(&self.view.before);
            shown.fences.join(&self.view.fences);
        }
        shown.visible.add(Epoch { thread: self.id, time: now });
        (self.view.visible, self.view.fences) = (shown.visible.clone(), shown.fences.clone());
        self.changed = now;
        shown
    }

    /// Notes a `read` of a write that carries `releases`.
    pub fn read(&mut self, read: &Access, releases: &Releases, topology: &Topology) {
        if releases.is_empty() || read.discards {
            return;
        }
        if read.acquires() {
            self.acquire(read, releases, topology);
            if read.scope >= ScopeKind::Device {
                return;
            }
        }
        if !self.pending.last().is_some_and(|last| last.is(releases)) {
            if self.pending.len() == MAX_PENDING {
                self.pending.remove(0).all().inspect(|view| self.overflow.join(view));
            }
            self.pending.push(releases.clone());
        }
    }

    /// The releases that head a sequence at this `write`.
    pub fn heads(&self, write: &Access, topology: &Topology) -> Releases {
        let mut heads = self.fences.clone();
        if write.releases() {
            heads.supersede(self.head(write), topology);
        }
        heads
    }

    pub fn acquire_fence(&mut self, fence: &Access, topology: &Topology) {
        let (mut pending, overflow) = (mem::take(&mut self.pending), mem::take(&mut self.overflow));
        pending.iter().rev().for_each(|releases| self.acquire(fence, releases, topology));
        self.learn(&overflow, fence.epoch.time);
        // A wider fence may yet take what a narrow one has left.
        if fence.scope >= ScopeKind::Device {
            pending.clear();
        }
        self.pending = pending;
    }

    pub fn release_fence(&mut self, fence: &Access, topology: &Topology) {
        self.fences = self.heads(fence, topology);
    }

    fn acquire(&mut self, acquire: &Access, releases: &Releases, topology: &Topology) {
        let now = acquire.epoch.time;
        releases.acquire(self.id, acquire.scope, topology, |view| self.learn(view, now));
    }

    fn head(&self, release: &Access) -> Head {
        let mut view = self.view.clone();
        view.before.add(release.epoch);
        Head { release: *release, view }
    }

    fn last_change(&self) -> Epoch {
        Epoch { thread: self.id, time: self.changed }
    }
}
