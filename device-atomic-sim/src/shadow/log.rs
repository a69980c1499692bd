//! Finding races: accesses that conflict, are not ordered, and are not in each other's scope.
//!
//! An access is dropped only when another one makes it redundant, which means that whatever would
//! race with it also races with that other one. So a word keeps about one read and one write for
//! each thread, as FastTrack does, and no race is lost.

use crate::model::{Access, Epoch, Thread, Time};
use crate::{Scope, ThreadId, Topology};
use rustc_hash::FxHashMap;

/// A list that is shorter than this is not worth compacting or summarizing.
const SHORT: usize = 32;

/// Earlier accesses that one access races with.
#[derive(Clone, Copy, Debug, Default)]
pub struct Races {
    /// The latest such write.
    pub write: Option<Access>,
    /// One such read.
    pub read: Option<Access>,
}

impl Races {
    /// Either of them.
    #[inline]
    pub fn any(&self) -> Option<Access> {
        self.write.or(self.read)
    }
}

/// The thread that makes an access, and what decides whether it races.
#[derive(Clone, Copy)]
pub(crate) struct Accessor<'a> {
    pub thread: &'a Thread,
    pub topology: &'a Topology,
    /// For each block that has ended, the time from which it released nothing.
    pub silent_since: &'a [Time],
}

impl Accessor<'_> {
    #[inline]
    fn races(&self, access: &Access, earlier: &Access) -> bool {
        earlier.bytes & access.bytes != 0
            && !self.thread.follows(earlier.epoch)
            && !earlier.is_in_scope_with(access, self.topology)
    }

    /// Whether whatever would race with `earlier` also races with `access`.
    #[inline]
    fn replaces(&self, access: &Access, earlier: &Access) -> bool {
        earlier.bytes & !access.bytes == 0
            && match access.scope {
                Scope::Thread => self.thread.follows(earlier.epoch),
                scope => earlier.thread() == access.thread() && earlier.scope >= scope,
            }
    }

    /// Whether `earlier` is a plain access that can never happen before anything, because its block
    /// has ended without a release after it. Every later conflict with its bytes is then a race.
    #[inline]
    fn is_final(&self, earlier: &Access) -> bool {
        let since = self.silent_since.get(earlier.thread().block() as usize);
        earlier.scope == Scope::Thread && since.is_some_and(|&since| earlier.epoch.time >= since)
    }
}

/// The accesses to one 4-byte word that a later access could still race with.
pub(crate) enum Log {
    Few { write: Option<Access>, read: Option<Access> },
    Many(Box<Lists>),
}

#[derive(Default)]
pub(crate) struct Lists {
    writes: Accesses,
    reads: Accesses,
}

impl Log {
    pub const EMPTY: Self = Self::Few { write: None, read: None };

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Few { write: None, read: None })
    }

    /// Records `access`, and adds to `races` what it races with. `is_excused` can rule one out.
    #[inline]
    pub fn record(
        &mut self,
        access: Access,
        by: Accessor<'_>,
        races: &mut Races,
        is_excused: &mut impl FnMut(&Access) -> bool,
    ) {
        if let Self::Few { write, read } = self {
            let is_replaced =
                |old: &Option<Access>| old.is_none_or(|old| by.replaces(&access, &old));
            if access.kind.writes() {
                if is_replaced(write) && is_replaced(read) {
                    (*write, *read) = (Some(access), None);
                    return;
                }
            } else if write.is_none_or(|write| !by.races(&access, &write)) {
                if is_replaced(read) {
                    *read = Some(access);
                    return;
                }
                if read.is_some_and(|read| access.bytes & !read.bytes == 0 && by.is_final(&read)) {
                    return;
                }
            }
        }
        self.record_in_lists(access, by, races, is_excused);
    }

    #[inline(never)]
    fn record_in_lists(
        &mut self,
        access: Access,
        by: Accessor<'_>,
        races: &mut Races,
        is_excused: &mut dyn FnMut(&Access) -> bool,
    ) {
        if let Self::Few { write, read } = *self {
            let mut lists = Box::<Lists>::default();
            write.inspect(|&write| lists.writes.push(write, by));
            read.inspect(|&read| lists.reads.push(read, by));
            *self = Self::Many(lists);
        }
        let Self::Many(lists) = self else { unreachable!("it has just been made so") };
        let Lists { writes, reads } = &mut **lists;
        let write = writes.find_race(&access, by, is_excused);
        races.write = races.write.or(write);
        if !access.kind.writes() {
            match (reads.list.first(), &*writes.list) {
                // A table that every thread reads would otherwise keep them all.
                (Some(&first), [] | [_]) if first.bytes == 0b1111 && by.is_final(&first) => {
                    *self = Self::Few { write: writes.list.pop(), read: Some(first) };
                }
                _ => reads.push(access, by),
            }
            return;
        }
        let read = reads.find_race(&access, by, is_excused);
        races.read = races.read.or(read);
        if access.scope == Scope::Thread && write.or(read).is_none() {
            // This access races with anything unordered, so it replaces those that come before it.
            if access.bytes == 0b1111 {
                *self = Self::Few { write: Some(access), read: None };
                return;
            }
            writes.remove_within(access.bytes);
            reads.remove_within(access.bytes);
        }
        writes.push(access, by);
    }

    /// Whether an access by `thread`, which `writes` or not, conflicts with one by another thread.
    pub fn conflicts_with(&self, thread: ThreadId, writes: bool) -> bool {
        let is_other = |access: &Option<Access>| access.is_some_and(|it| it.thread() != thread);
        match self {
            Self::Few { write, read } => is_other(write) || (writes && is_other(read)),
            Self::Many(lists) => {
                lists.writes.has_other_than(thread)
                    || (writes && lists.reads.has_other_than(thread))
            }
        }
    }

    /// Whether any of `bytes` has been written.
    pub fn has_write(&self, bytes: u8) -> bool {
        let overlaps = |write: &Access| write.bytes & bytes != 0;
        match self {
            Self::Few { write, .. } => write.iter().any(overlaps),
            Self::Many(lists) => lists.writes.list.iter().any(overlaps),
        }
    }

    /// The bytes that it has allocated.
    pub fn footprint(&self) -> usize {
        let Self::Many(lists) = self else { return 0 };
        let accesses = lists.reads.list.capacity() + lists.writes.list.capacity();
        size_of::<Lists>() + accesses * size_of::<Access>()
    }
}

/// Accesses in the order in which they ran, with summaries that save most checks from a search.
struct Accesses {
    list: Vec<Access>,
    /// None of them has a narrower scope.
    narrowest: Scope,
    /// A scope that holds all their threads.
    spread: Scope,
    /// This many at the start of the list are known to happen before `ordered_before`.
    ordered: u32,
    ordered_before: Epoch,
}

impl Default for Accesses {
    fn default() -> Self {
        let (list, ordered, ordered_before) = Default::default();
        Self { list, narrowest: Scope::System, spread: Scope::Thread, ordered, ordered_before }
    }
}

impl Accesses {
    fn find_race(
        &mut self,
        access: &Access,
        by: Accessor<'_>,
        is_excused: &mut dyn FnMut(&Access) -> bool,
    ) -> Option<Access> {
        let (last, thread) = (self.list.last()?, by.thread);
        let distance = by.topology.distance(access.thread(), last.thread());
        if distance.max(self.spread) <= access.scope.min(self.narrowest) {
            return None;
        }
        let is_known = self.ordered > 0 && thread.follows(self.ordered_before);
        let mut start = if is_known { self.ordered as usize } else { 0 };
        if self.list.len() - start >= SHORT {
            // After a barrier every thread of the block would repeat this search, so keep its result.
            let synchronized = thread.last_change();
            let is_ordered =
                |old: &&Access| old.epoch.time <= synchronized.time && thread.follows(old.epoch);
            start += self.list[start..].iter().take_while(is_ordered).count();
            (self.ordered, self.ordered_before) = (start as u32, synchronized);
        }
        let races = |other: &&Access| by.races(access, other) && !is_excused(other);
        self.list[start..].iter().rev().find(races).copied()
    }

    fn has_other_than(&self, thread: ThreadId) -> bool {
        let is_other = |last: &Access| self.spread > Scope::Thread || last.thread() != thread;
        self.list.last().is_some_and(is_other)
    }

    fn remove_within(&mut self, bytes: u8) {
        self.list.retain(|access| access.bytes & !bytes != 0);
        self.ordered = 0;
    }

    fn push(&mut self, access: Access, by: Accessor<'_>) {
        let Some(&last) = self.list.last() else {
            (self.narrowest, self.spread) = (access.scope, Scope::Thread);
            return self.list.push(access);
        };
        self.spread = self.spread.max(by.topology.distance(access.thread(), last.thread()));
        self.narrowest = self.narrowest.min(access.scope);
        if by.replaces(&access, &last) {
            self.list.pop();
            self.ordered = self.ordered.min(self.list.len() as u32);
        } else if self.list.len() >= SHORT && self.list.len() == self.list.capacity() {
            self.compact();
        }
        self.list.push(access);
    }

    /// Drops each access whose thread made a later one to the same bytes, at no wider a scope.
    fn compact(&mut self) {
        let mut narrowest_later =
            FxHashMap::with_capacity_and_hasher(self.list.len(), Default::default());
        self.list.reverse();
        self.list.retain(|access| {
            let later = narrowest_later.entry((access.thread(), access.bytes)).or_insert(None);
            let is_needed = later.is_none_or(|scope| access.scope < scope);
            if is_needed {
                *later = Some(access.scope);
            }
            is_needed
        });
        self.list.reverse();
        // Leave most of the list free, so that the cost for each access is small.
        self.list.reserve_exact(3 * self.list.len());
        self.ordered = 0;
    }
}
