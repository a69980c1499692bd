//! What one thread knows, and how acquires, releases and fences change that.

use super::START;
use super::access::Access;
use super::release::{Head, Releases};
use super::time_map::Time;
use super::view::{Epoch, FirstSteps, View};
use crate::Scope;
use crate::topology::{ThreadId, Topology};
use core::mem;
use core::sync::atomic::Ordering;
use rustc_hash::FxHashMap;

/// The part of the memory model's state that belongs to one thread.
pub(crate) struct Thread {
    pub id: ThreadId,
    /// It need not cover the thread's own steps, or those before `barrier`.
    view: View,
    /// When the last barrier of the whole block opened. Most barriers change nothing else.
    barrier: Time,
    /// When `view` or `barrier` last changed.
    changed: Time,
    /// The release fences so far, which head the sequence of each later write.
    fences: Releases,
    /// The releases that reads have found, which a later acquire may synchronize with. Each has the
    /// widest scope of the fences since then, so the scopes never grow along the list.
    pending: Vec<Found>,
    /// Under PTX's rules, the thread's releases on each address. Its later writes there continue them.
    released: FxHashMap<u64, Releases>,
    /// Whether it may have synchronized with a release that its scope leaves out. That happens only
    /// in a sequence of more than [`MAX_HEADS`](super::MAX_HEADS) releases.
    pub acquired_too_much: bool,
}

/// What happened before one step, kept to judge other accesses by later.
pub struct Witness(View);

impl Witness {
    /// Whether `earlier` races with `access`, which is that step, if the two conflict.
    pub fn is_race(&self, earlier: &Access, access: &Access, topology: &Topology) -> bool {
        !self.0.before.covers(earlier.epoch) && !earlier.is_in_scope_with(access, topology)
    }
}

struct Found {
    releases: Releases,
    address: u64,
    fenced: Scope,
}

impl Thread {
    pub fn new(id: ThreadId) -> Self {
        let (view, fences, pending, released) = Default::default();
        let (barrier, changed) = (0, START);
        Self { id, view, barrier, changed, fences, pending, released, acquired_too_much: false }
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    /// Whether `epoch` happens before the thread's next step.
    #[inline]
    pub fn follows(&self, epoch: Epoch) -> bool {
        epoch.thread == self.id
            || (epoch.time <= self.barrier && epoch.thread.block() == self.id.block())
            || self.view.before.covers(epoch)
    }

    /// Whether the thread must see what was seen at `epoch`.
    pub fn sees(&self, epoch: Epoch) -> bool {
        self.follows(epoch) || self.view.visible.covers(epoch)
    }

    /// Whether [`sees`](Self::sees) holds for any of `steps`.
    pub fn sees_any(&self, steps: &FirstSteps) -> bool {
        self.saw_any(steps, Time::MAX)
    }

    /// The same, without the thread's own steps after `time`.
    pub fn saw_any(&self, steps: &FirstSteps, time: Time) -> bool {
        let View { before, visible, .. } = &self.view;
        steps.reach_thread(self.id, time)
            || steps.reach_block(self.id.block(), self.barrier)
            || before.covers_any(steps)
            || visible.covers_any(steps)
    }

    /// Whether it may know something that the rest of its block does not.
    pub fn has_news(&self) -> bool {
        self.changed > self.barrier.max(START)
    }

    /// Passes a barrier of the whole block, at which it learns the `news` of the others.
    #[inline]
    pub fn pass_barrier(&mut self, news: Option<&View>, now: Time) {
        if let Some(news) = news {
            self.view = news.clone();
        }
        (self.barrier, self.changed) = (now, now);
    }

    /// Adds to `view` all that the thread knows, and its own steps up to `now`.
    pub fn publish_to(&self, view: &mut View, now: Time) {
        view.join(&self.view);
        view.before.add(Epoch { thread: self.id, time: now });
        if self.barrier > 0 {
            view.before.add_block(self.id.block(), self.barrier);
        }
    }

    /// Makes visible in `view` all that the thread has seen up to `now`.
    pub fn show_to(&self, view: &mut View, now: Time) {
        view.visible.join(&self.view.visible);
        view.visible.join(&self.view.before);
        view.visible.add(Epoch { thread: self.id, time: now });
    }

    /// All that the thread knows, and its own steps up to `now`.
    pub fn publish(&self, now: Time) -> View {
        let mut view = View::default();
        self.publish_to(&mut view, now);
        view
    }

    pub fn witness(&self) -> Witness {
        let mut view = self.view.clone();
        if self.barrier > 0 {
            view.before.add_block(self.id.block(), self.barrier);
        }
        Witness(view)
    }

    /// What its release fences have published.
    pub fn fenced(&self) -> Option<&View> {
        self.fences.view()
    }

    /// Makes all that `other` knows known to the thread.
    pub fn learn(&mut self, other: &View, now: Time) {
        // A view that covers the last change holds this one whole, so a hot lock needs no join.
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
        if self.barrier > 0 {
            shown.visible.add_block(self.id.block(), self.barrier);
        }
        shown.visible.add(Epoch { thread: self.id, time: now });
        (self.view.visible, self.view.fences) = (shown.visible.clone(), shown.fences.clone());
        self.changed = now;
        shown
    }

    /// Notes a `read` at `address`, of a write that carries `releases`.
    pub fn read(&mut self, read: &Access, address: u64, releases: &Releases, topology: &Topology) {
        if releases.is_empty() || read.discards {
            return;
        }
        if read.acquires() {
            self.acquire(read, releases, topology);
            if read.scope >= Scope::Device {
                return;
            }
        }
        // A thread that polls a few cells keeps only the latest list of each sequence.
        let recent = self.pending.iter_mut().rev().take(4);
        let mut unfenced = recent.take_while(|found| found.fenced == Scope::Thread);
        match unfenced.find(|found| found.address == address && releases.extends(&found.releases)) {
            Some(found) => found.releases = releases.clone(),
            None => {
                let (releases, fenced) = (releases.clone(), Scope::Thread);
                self.pending.push(Found { releases, address, fenced });
            }
        }
    }

    /// Under PTX's rules, an acquire also takes what the thread's earlier reads of `address` found.
    pub fn acquire_earlier(&mut self, read: &Access, address: u64, topology: &Topology) {
        let mut pending = mem::take(&mut self.pending);
        pending.retain(|found| {
            if found.address == address {
                self.acquire(read, &found.releases, topology);
            }
            found.address != address || read.scope < Scope::Device
        });
        self.pending = pending;
    }

    /// Whether a write with `order` would head a release sequence.
    pub fn would_release(&self, order: Ordering) -> bool {
        !matches!(order, Ordering::Relaxed | Ordering::Acquire)
            || !self.fences.is_empty()
            || !self.released.is_empty()
    }

    /// The releases that head a sequence at this `write`.
    pub fn heads(&self, write: &Access, topology: &Topology) -> Releases {
        let mut heads = self.fences.clone();
        if write.releases() {
            heads.supersede(self.head(write), topology);
        }
        heads
    }

    /// [`heads`](Self::heads) under PTX's rules, with the thread's earlier releases on `address`.
    pub fn heads_on(&mut self, write: &Access, address: u64, topology: &Topology) -> Releases {
        if write.releases() {
            let head = self.head(write);
            self.released.entry(address).or_default().supersede(head, topology);
        }
        match self.released.get(&address) {
            Some(own) => self.fences.continued(own.clone(), write.epoch.time, topology),
            None => self.fences.clone(),
        }
    }

    pub fn acquire_fence(&mut self, fence: &Access, topology: &Topology) {
        let mut pending = mem::take(&mut self.pending);
        for found in pending.iter_mut().rev().take_while(|found| found.fenced < fence.scope) {
            self.acquire(fence, &found.releases, topology);
            found.fenced = fence.scope;
        }
        // A wider fence may yet take what a narrow one has left.
        if fence.scope >= Scope::Device {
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
        Head { release: *release, view: self.publish(release.epoch.time) }
    }

    /// The step at which the thread last learned anything.
    pub fn last_change(&self) -> Epoch {
        Epoch { thread: self.id, time: self.changed }
    }
}
