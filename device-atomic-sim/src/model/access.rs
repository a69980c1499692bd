//! What a thread asks of memory, and the record of what it did.

use super::view::Epoch;
use crate::{Scope, Site, ThreadId, Topology};
use core::sync::atomic::Ordering::{self, AcqRel, Acquire, Release, SeqCst};

/// An atomic operation, on bits widened to 128.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the variants and fields are those of core's atomics")]
pub enum Request<'a> {
    Load(Ordering),
    Store(u128, Ordering),
    Update(&'a dyn Fn(u128) -> u128, Ordering),
    Exchange { current: u128, new: u128, success: Ordering, failure: Ordering, weak: bool },
}

/// An update whose result is not used, in a form that can be kept. It can then be applied again, if
/// another thread's update turns out to come before it.
#[derive(Clone, Copy)]
pub struct Reduction {
    /// Gives the new value from the old one and the operand.
    pub apply: fn(u64, u64) -> u64,
    /// The operand.
    pub operand: u64,
    /// The size of the cell, which is at most 8.
    pub bytes: u8,
}

impl Reduction {
    pub(crate) fn after(self, old: u128) -> u128 {
        ((self.apply)(old as u64, self.operand) & u64::MAX >> (64 - 8 * self.bytes)).into()
    }
}

/// What a request does when it finds a given value.
#[derive(Clone, Copy)]
pub(crate) struct Effect {
    pub kind: Kind,
    pub order: Ordering,
    pub new: Option<u128>,
}

impl Request<'_> {
    /// The value that it writes if it finds `old`.
    pub fn new_value(self, old: u128) -> Option<u128> {
        self.effect(old).new
    }

    pub(crate) fn effect(self, old: u128) -> Effect {
        let (kind, order, new) = match self {
            Self::Load(order) => (Kind::Load, order, None),
            Self::Store(new, order) => (Kind::Store, order, Some(new)),
            Self::Update(apply, order) => (Kind::Update, order, Some(apply(old))),
            Self::Exchange { current, new, success, .. } if old == current => {
                (Kind::Update, success, Some(new))
            }
            Self::Exchange { failure, .. } => (Kind::FailedExchange, failure, None),
        };
        Effect { kind, order, new }
    }

    /// The part of [`effect`](Self::effect) that needs no new value to be computed.
    pub(crate) fn order_and_writes(self, old: u128) -> (Ordering, bool) {
        match self {
            Self::Update(_, order) => (order, true),
            _ => {
                let Effect { order, new, .. } = self.effect(old);
                (order, new.is_some())
            }
        }
    }

    /// Its ordering on success and on failure.
    pub(crate) fn orders(self) -> [Ordering; 2] {
        match self {
            Self::Load(order) | Self::Store(_, order) | Self::Update(_, order) => [order; 2],
            Self::Exchange { success, failure, .. } => [success, failure],
        }
    }
}

/// What an access or a fence does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Kind {
    Load,
    Store,
    /// A read-modify-write.
    Update,
    FailedExchange,
    PlainRead,
    PlainWrite,
    Fence,
}

impl Kind {
    /// Whether it writes memory.
    #[inline]
    pub fn writes(self) -> bool {
        matches!(self, Self::Store | Self::Update | Self::PlainWrite)
    }

    /// Whether it reads memory.
    #[inline]
    pub fn reads(self) -> bool {
        !matches!(self, Self::Store | Self::PlainWrite | Self::Fence)
    }

    /// Whether it is an access that is not atomic.
    #[inline]
    pub fn is_plain(self) -> bool {
        matches!(self, Self::PlainRead | Self::PlainWrite)
    }
}

/// An access or a fence that has happened.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// Who made it, and when.
    pub epoch: Epoch,
    /// Where it was made.
    pub site: Site,
    /// What it did.
    pub kind: Kind,
    /// A plain access is Relaxed.
    pub order: Ordering,
    /// A plain access has `Thread` scope, as it races with the same accesses as such an atomic.
    pub scope: Scope,
    /// Whether it is part of an operation that returns nothing, and so never acquires.
    pub discards: bool,
    /// The ordering of the read-modify-write whose loop it is part of. Reports name that instead.
    pub within: Option<Ordering>,
    /// In the shadow of a word, a bit for each of the four bytes that it covers.
    pub(crate) bytes: u8,
}

impl Access {
    /// The thread that made it.
    #[inline]
    pub fn thread(&self) -> ThreadId {
        self.epoch.thread
    }

    pub(crate) fn acquires(&self) -> bool {
        matches!(self.order, Acquire | AcqRel | SeqCst)
    }

    pub(crate) fn releases(&self) -> bool {
        matches!(self.order, Release | AcqRel | SeqCst)
    }

    /// Whether each one's scope includes the other's thread. PTX calls that "morally strong".
    #[inline]
    pub(crate) fn is_in_scope_with(&self, other: &Self, topology: &Topology) -> bool {
        topology.distance(self.thread(), other.thread()) <= self.scope.min(other.scope)
    }
}
