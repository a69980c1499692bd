//! What one thread knows, and how acquires, releases and fences change that.

use super::access::Access;
use super::release::{Head, Releases};
use super::time_map::Time;
use super::view::{Epoch, FirstSteps, View};
use crate::sim::ScopeKind;
use crate::sim::topology::{ThreadId, Topology};
use core::mem;
use std::vec::Vec;

pub struct Thread {
    pub id: ThreadId,
    /// It need not cover the thread's own steps.
    view: View,
    /// When `view` last changed.
    changed: Time,
    /// The release fences so far, which head the sequence of each later write.
    fences: Releases,
    /// The releases that reads have found, which a later acquire fence may synchronize with. Each has
    /// the widest scope of the fences since then, so the scopes never grow along the list.
    pending: Vec<(Releases, ScopeKind)>,
    /// Whether it may have synchronized with a release that its scope leaves out. That happens only
    /// in a sequence of more than [`MAX_HEADS`](super::MAX_HEADS) releases.
    pub acquired_too_much: bool,
}

impl Thread {
    pub fn new(id: ThreadId) -> Self {
        let (view, fences, pending) = Default::default();
        Self { id, view, changed: 1, fences, pending, acquired_too_much: false }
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

    /// Whether [`sees`](Self::sees) holds for any of `steps`.
    pub fn sees_any(&self, steps: &FirstSteps) -> bool {
        let View { before, visible, .. } = &self.view;
        steps.include(self.id) || before.covers_any(steps) || visible.covers_any(steps)
    }

    /// Makes all that `other` knows known to the thread.
    pub fn learn(&mut self, other: &View, now: Time) {
        // A view that covers the last change holds this one whole. A hot lock so needs no join.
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
        // A thread that polls a few cells keeps only the latest list of each sequence.
        let recent = self.pending.iter_mut().rev().take(4);
        let mut unfenced = recent.take_while(|(_, fenced)| *fenced == ScopeKind::Thread);
        match unfenced.find(|(earlier, _)| releases.extends(earlier)) {
            Some((earlier, _)) => *earlier = releases.clone(),
            None => self.pending.push((releases.clone(), ScopeKind::Thread)),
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
        let mut pending = mem::take(&mut self.pending);
        for (releases, fenced) in pending.iter_mut().rev().take_while(|read| read.1 < fence.scope) {
            self.acquire(fence, releases, topology);
            *fenced = fence.scope;
        }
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
        let is_exact = releases.acquire(self.id, acquire.scope, topology, |view, release| {
            if !release.is_some_and(|release| self.follows(release)) {
                self.learn(view, now);
            }
        });
        self.acquired_too_much |= !is_exact;
    }

    fn head(&self, release: &Access) -> Head {
        let mut view = self.view.clone();
        view.before.add(release.epoch);
        Head { release: *release, view }
    }

    /// The step at which the thread last learned anything.
    pub fn last_change(&self) -> Epoch {
        Epoch { thread: self.id, time: self.changed }
    }
}
