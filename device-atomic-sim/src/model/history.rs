//! The writes to one cell, in modification order.
//!
//! As in Doherty et al., "Verifying C11 Programs Operationally", a thread may read any write from
//! the last that it has seen onwards, and may put its own after any of those.

use super::access::{Access, Reduction};
use super::readers::{Observation, Readers};
use super::release::Releases;
use crate::topology::Topology;
use std::collections::VecDeque;

/// The most writes that a cell keeps. Dropping an old write cannot make up a fault, but it can hide
/// one, so the result of a check says when an access might have used a dropped write.
pub const MAX_WRITES: usize = 1 << 16;

/// The writes that a cell keeps when the simulator is short of memory.
const FEW_WRITES: usize = 16;

pub(crate) struct Write {
    pub value: u128,
    /// `None` for the value that the cell was found with.
    pub by: Option<Access>,
    pub releases: Releases,
    pub readers: Readers,
    /// Set while nothing depends on `value`: the update's own thread did not use the old value, and
    /// no thread has read the new one.
    pub pending: Option<Reduction>,
}

impl Write {
    pub fn new(value: u128, by: Option<Access>, releases: Releases) -> Self {
        Self { value, by, releases, readers: Readers::default(), pending: None }
    }
}

#[derive(Default)]
pub(crate) struct History {
    pub writes: VecDeque<Write>,
    /// Whether the oldest write stands for memory that nothing has written.
    pub starts_unwritten: bool,
    /// Whether any write was a plain store. If none was, a read-modify-write can only go last.
    pub has_stores: bool,
    /// Whether writes have been dropped, because there were too many or memory was short.
    pub is_truncated: bool,
    /// Whether the oldest write stands for the writes to other cells, which overlapped this one.
    pub is_merged: bool,
}

impl History {
    /// The history of a cell that holds `value`, which carries `releases`.
    pub fn new(value: u128, releases: Releases) -> Self {
        let mut writes = VecDeque::with_capacity(2);
        writes.push_back(Write::new(value, None, releases));
        Self { writes, ..Self::default() }
    }

    pub fn latest(&self) -> &Write {
        self.writes.back().expect("a history starts with a value")
    }

    /// Whether a write may go right after the one at `index`. Nothing may come between a
    /// read-modify-write and the write that it read.
    pub fn has_room_after(&self, index: usize) -> bool {
        let next = self.writes.get(index + 1).and_then(|next| next.by.as_ref());
        next.is_none_or(|next| !next.kind.reads())
    }

    pub fn insert_after(&mut self, mut index: usize, write: Write) {
        self.has_stores |= write.by.is_some_and(|by| !by.kind.reads());
        index += 1;
        if self.writes.len() == MAX_WRITES {
            self.writes.pop_front();
            (self.starts_unwritten, self.is_truncated) = (false, true);
            index -= 1;
        }
        self.writes.insert(index, write);
    }

    /// The value that the cell ends with, if a write of `value` goes right after the one at `index`.
    /// It is `None` if a store that comes later overwrites it.
    pub fn final_value(&self, index: usize, value: u128) -> Option<u128> {
        self.writes
            .range(index + 1..)
            .try_fold(value, |value, later| Some(later.pending?.after(value)))
    }

    pub fn is_long(&self) -> bool {
        self.writes.len() > FEW_WRITES
    }

    /// Drops all but the last few writes, to save memory.
    pub fn shorten(&mut self) {
        if self.is_long() {
            self.writes.drain(..self.writes.len() - FEW_WRITES);
            self.writes.shrink_to_fit();
            (self.starts_unwritten, self.is_truncated) = (false, true);
        }
    }

    /// Notes that a thread has used the value of the write at `index`, and so of the pending updates
    /// that lead up to it.
    pub fn note_used(&mut self, index: usize) {
        for write in self.writes.range_mut(..=index).rev() {
            if write.pending.take().is_none() {
                break;
            }
        }
    }

    pub fn note_read(&mut self, index: usize, read: Observation, topology: &Topology) {
        // Reading the only write rules out nothing, and most cells of an input are only read.
        if self.writes.len() > 1 {
            let write = &mut self.writes[index];
            if !write.by.is_some_and(|by| Observation::from(&by).implies(read)) {
                write.readers.add(read, topology);
            }
        }
    }

    /// An estimate of the bytes that it has allocated.
    pub fn footprint(&self) -> usize {
        // A release keeps a vector clock alive. The latest write stands for the others.
        let has_releases = self.writes.back().is_some_and(|write| !write.releases.is_empty());
        self.writes.capacity() * size_of::<Write>()
            + usize::from(has_releases) * self.writes.len().saturating_sub(1) * 512
    }
}
