//! Release sequences with scopes.
//!
//! A release and an acquire synchronize only if each one's scope includes the other's thread. So a
//! write carries the releases that head its sequences one by one, and an acquire takes some.

use super::access::Access;
use super::time_map::Time;
use super::view::{Epoch, View};
use crate::Scope;
use crate::topology::{ThreadId, Topology};
use core::iter;
use std::rc::Rc;

/// The most releases of one sequence that are kept apart. Older ones are joined into one view, which
/// is exact for an acquire that synchronizes with them all. Any other acquire also takes that view,
/// which cannot make up a fault but can hide one, so the result of the check says so.
pub const MAX_HEADS: u32 = 4096;

/// A release, by a write or a fence, and what it publishes.
#[derive(Clone)]
pub(crate) struct Head {
    pub release: Access,
    pub view: View,
}

/// A persistent list of heads, latest first.
#[derive(Clone, Default)]
pub(crate) struct Releases(Option<Rc<Node>>);

struct Node {
    /// `None` in a node that stands for all the older releases of a long sequence.
    head: Option<Head>,
    earlier: Releases,
    /// The join of the views from here back.
    all: View,
    /// The narrowest of their scopes.
    narrowest: Scope,
    /// The narrowest scope that holds all their threads.
    spread: Scope,
    /// One of those threads.
    thread: ThreadId,
    len: u32,
    /// The time of the first read-modify-write that added to the list, which identifies the sequence.
    /// It is 0 in a list of one thread's own releases.
    sequence: Time,
}

impl Drop for Node {
    // The default would recurse once for each node, on a coroutine's small stack.
    fn drop(&mut self) {
        let mut next = self.earlier.0.take();
        while let Some(node) = next.as_mut().and_then(Rc::get_mut) {
            next = node.earlier.0.take();
        }
    }
}

impl Releases {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Whether this list is known to hold all of an `earlier` one that the same thread has read.
    pub fn extends(&self, earlier: &Self) -> bool {
        let (Some(new), Some(old)) = (&self.0, &earlier.0) else { return earlier.is_empty() };
        Rc::ptr_eq(new, old) || (new.sequence != 0 && new.sequence == old.sequence)
    }

    /// All that its releases publish.
    pub fn view(&self) -> Option<&View> {
        self.0.as_ref().map(|node| &node.all)
    }

    pub fn heads(&self) -> impl Iterator<Item = &Head> {
        self.nodes().filter_map(|node| node.head.as_ref())
    }

    /// Adds a head to a list of one thread's own, and drops those that it makes redundant.
    pub fn supersede(&mut self, head: Head, topology: &Topology) {
        while let Some(node) = self.0.as_ref().filter(|node| node.narrowest <= head.release.scope) {
            *self = node.earlier.clone();
        }
        self.push(head, 0, topology);
    }

    /// Continues the sequences of `self` with a read-modify-write at the time `now`, which has heads
    /// of its `own`.
    pub fn continued(&self, own: Self, now: Time, topology: &Topology) -> Self {
        let Some(latest) = self.0.as_deref() else { return own };
        let mut list = self.clone();
        if latest.len >= MAX_HEADS && !own.is_empty() {
            let (all, earlier) = (latest.all.clone(), Self::default());
            list.0 = Some(Rc::new(Node { head: None, earlier, all, len: 0, ..*latest }));
        }
        let sequence = if latest.sequence == 0 { now } else { latest.sequence };
        own.heads().for_each(|head| list.push(head.clone(), sequence, topology));
        list
    }

    /// Passes `take` each view that an acquire by `thread` at `scope` synchronizes with, and the step
    /// of its release if it has only one. Returns false if it may have passed too much.
    pub fn acquire(
        &self,
        thread: ThreadId,
        scope: Scope,
        topology: &Topology,
        mut take: impl FnMut(&View, Option<Epoch>),
    ) -> bool {
        for node in self.nodes() {
            let distance = topology.distance(thread, node.thread);
            let takes_all = distance.max(node.spread) <= scope.min(node.narrowest);
            let Some(head) = node.head.as_ref().filter(|_| !takes_all) else {
                take(&node.all, None);
                return takes_all;
            };
            if distance <= scope.min(head.release.scope) {
                take(&head.view, Some(head.release.epoch));
            }
        }
        true
    }

    fn push(&mut self, head: Head, sequence: Time, topology: &Topology) {
        let (mut all, mut narrowest) = (head.view.clone(), head.release.scope);
        let (thread, mut spread, mut len) = (head.release.thread(), Scope::Thread, 1);
        if let Some(latest) = &self.0 {
            all.join(&latest.all);
            (narrowest, len) = (narrowest.min(latest.narrowest), latest.len + 1);
            spread = topology.distance(thread, latest.thread).max(latest.spread);
        }
        let (head, earlier) = (Some(head), Self(self.0.take()));
        self.0 =
            Some(Rc::new(Node { head, earlier, all, narrowest, spread, thread, len, sequence }));
    }

    fn nodes(&self) -> impl Iterator<Item = &Node> {
        iter::successors(self.0.as_deref(), |node| node.earlier.0.as_deref())
    }
}
