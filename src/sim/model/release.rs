//! Release sequences with scopes.
//!
//! A release and an acquire synchronize only if each one's scope includes the other's thread. So a
//! write carries the releases that head its sequences one by one, and an acquire takes some.

use super::access::Access;
use super::view::View;
use crate::sim::ScopeKind;
use crate::sim::topology::{ThreadId, Topology};
use core::iter;
use std::rc::Rc;

/// A release, by a write or a fence, and what it publishes.
#[derive(Clone)]
pub struct Head {
    pub release: Access,
    pub view: View,
}

/// A persistent list of heads, latest first.
#[derive(Clone, Default)]
pub struct Releases(Option<Rc<Node>>);

struct Node {
    /// `None` ends a list that grew too long. Any acquire takes its `all`, which can hide a fault
    /// but cannot make one up.
    head: Option<Head>,
    earlier: Releases,
    /// The join of the views from here back.
    all: View,
    /// The narrowest of their scopes.
    narrowest: ScopeKind,
    /// The narrowest scope that holds all their threads.
    spread: ScopeKind,
    len: usize,
}

impl Releases {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }

    pub fn heads(&self) -> impl Iterator<Item = &Head> {
        self.nodes().filter_map(|node| node.head.as_ref())
    }

    /// All that any acquire could take.
    pub fn all(&self) -> Option<&View> {
        self.0.as_ref().map(|node| &node.all)
    }

    /// Adds a head to a list of one thread's own, and drops those that it makes redundant.
    pub fn supersede(&mut self, head: Head, topology: &Topology) {
        while let Some(node) = self.0.as_ref().filter(|node| node.narrowest <= head.release.scope) {
            *self = node.earlier.clone();
        }
        self.push(head, topology);
    }

    /// Continues the sequences of `self` with a read-modify-write that has heads of its `own`.
    /// About `limit` heads are kept apart.
    pub fn continued(&self, own: Self, limit: usize, topology: &Topology) -> Self {
        let Some(latest) = &self.0 else { return own };
        let mut list = self.clone();
        if latest.len >= limit && !own.is_empty() {
            let (all, earlier) = (latest.all.clone(), Self::default());
            let (narrowest, spread) = (ScopeKind::System, ScopeKind::Thread);
            list.0 = Some(Rc::new(Node { head: None, earlier, all, narrowest, spread, len: 0 }));
        }
        own.heads().for_each(|head| list.push(head.clone(), topology));
        list
    }

    /// Passes `take` each view that an acquire by `thread` at `scope` synchronizes with.
    pub fn acquire(
        &self,
        thread: ThreadId,
        scope: ScopeKind,
        topology: &Topology,
        mut take: impl FnMut(&View),
    ) {
        for node in self.nodes() {
            let Some(head) = &node.head else { return take(&node.all) };
            let distance = topology.distance(thread, head.release.thread());
            if distance.max(node.spread) <= scope.min(node.narrowest) {
                return take(&node.all);
            }
            if distance <= scope.min(head.release.scope) {
                take(&head.view);
            }
        }
    }

    fn push(&mut self, head: Head, topology: &Topology) {
        let (mut all, mut narrowest) = (head.view.clone(), head.release.scope);
        let (mut spread, mut len) = (ScopeKind::Thread, 1);
        if let Some(latest) = &self.0 {
            all.join(&latest.all);
            (narrowest, len) = (narrowest.min(latest.narrowest), latest.len + 1);
            if let Some(previous) = &latest.head {
                let distance = topology.distance(head.release.thread(), previous.release.thread());
                spread = distance.max(latest.spread);
            }
        }
        let earlier = Self(self.0.take());
        self.0 = Some(Rc::new(Node { head: Some(head), earlier, all, narrowest, spread, len }));
    }

    fn nodes(&self) -> impl Iterator<Item = &Node> {
        iter::successors(self.0.as_deref(), |node| node.earlier.0.as_deref())
    }
}
