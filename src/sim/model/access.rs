//! What a thread asks of memory, and the record of what it did.

use super::view::Epoch;
use crate::Ordering::{self, AcqRel, Acquire, Release, SeqCst};
use crate::sim::topology::ThreadId;
use crate::sim::{ScopeKind, Site};

/// An atomic operation, on bits widened to 128.
#[derive(Clone, Copy)]
pub enum Request<'a> {
    Load(Ordering),
    Store(u128, Ordering),
    Update(&'a dyn Fn(u128) -> u128, Ordering),
    Exchange { current: u128, new: u128, success: Ordering, failure: Ordering, weak: bool },
}

/// What a request does when it finds a given value.
#[derive(Clone, Copy)]
pub struct Effect {
    pub kind: Kind,
    pub order: Ordering,
    pub new: Option<u128>,
}

impl Request<'_> {
    pub fn effect(self, old: u128) -> Effect {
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
    pub fn order_and_writes(self, old: u128) -> (Ordering, bool) {
        match self {
            Self::Update(_, order) => (order, true),
            _ => {
                let Effect { order, new, .. } = self.effect(old);
                (order, new.is_some())
            }
        }
    }

    /// Its ordering on success and on failure.
    pub fn orders(self) -> [Ordering; 2] {
        match self {
            Self::Load(order) | Self::Store(_, order) | Self::Update(_, order) => [order; 2],
            Self::Exchange { success, failure, .. } => [success, failure],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    pub fn writes(self) -> bool {
        matches!(self, Self::Store | Self::Update | Self::PlainWrite)
    }

    pub fn reads(self) -> bool {
        !matches!(self, Self::Store | Self::PlainWrite | Self::Fence)
    }

    pub fn is_plain(self) -> bool {
        matches!(self, Self::PlainRead | Self::PlainWrite)
    }
}

/// An access or a fence that has happened.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub epoch: Epoch,
    pub site: Site,
    pub kind: Kind,
    pub order: Ordering,
    /// A plain access has `Thread` scope, as it races with the same accesses as such an atomic.
    pub scope: ScopeKind,
    /// Whether it is part of an operation that returns nothing, and so never acquires.
    pub discards: bool,
    /// The ordering of the read-modify-write whose loop it is part of. Reports name that instead.
    pub within: Option<Ordering>,
}

impl Access {
    pub fn thread(&self) -> ThreadId {
        self.epoch.thread
    }

    pub fn acquires(&self) -> bool {
        matches!(self.order, Acquire | AcqRel | SeqCst)
    }

    pub fn releases(&self) -> bool {
        matches!(self.order, Release | AcqRel | SeqCst)
    }
}
