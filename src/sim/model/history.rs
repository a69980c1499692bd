//! The recent writes to one cell, in modification order.
//!
//! As in Doherty et al., "Verifying C11 Programs Operationally", a thread may read any write from
//! the last that it has seen onwards, and may put its own after any of those. Dropping an old write
//! only takes choices away, so the limits here can hide a fault but cannot make one up.

use super::access::Access;
use super::release::Releases;
use super::view::Epoch;
use crate::Ordering::SeqCst;
use std::collections::VecDeque;
use std::vec::Vec;

/// The most writes that are kept.
pub const MAX_WRITES: usize = 16;

/// A write that more threads than this have read counts as seen by all.
const MAX_READERS: usize = 16;

pub struct Write {
    pub value: u128,
    /// `None` for the value that the cell was found with.
    pub by: Option<Access>,
    pub releases: Releases,
    /// Each reader's first sighting. None are kept for the oldest write, as they would bound nothing.
    readers: Vec<Sighting>,
}

/// A step that made or read a write.
#[derive(Clone, Copy)]
pub struct Sighting {
    pub epoch: Epoch,
    pub seq_cst: bool,
}

impl From<&Access> for Sighting {
    fn from(access: &Access) -> Self {
        Self { epoch: access.epoch, seq_cst: access.order == SeqCst }
    }
}

impl Write {
    pub fn new(value: u128, by: Option<Access>, releases: Releases) -> Self {
        Self { value, by, releases, readers: Vec::new() }
    }

    fn sightings(&self) -> impl Iterator<Item = Sighting> {
        self.by.iter().map(Sighting::from).chain(self.readers.iter().copied())
    }
}

/// It is empty until the cell's first atomic access, and again after a plain write.
#[derive(Default)]
pub struct History {
    pub writes: VecDeque<Write>,
    /// Whether the oldest write stands for shared memory that nothing has written.
    pub starts_unwritten: bool,
}

impl History {
    /// The index of the latest write that one of the sightings `is_known` has seen.
    pub fn floor(&self, is_known: impl Fn(Sighting) -> bool) -> usize {
        let seen = |&index: &usize| self.writes[index].sightings().any(&is_known);
        (1..self.writes.len()).rev().find(seen).unwrap_or(0)
    }

    /// Whether a write may go right after the one at `index`. Nothing may come between a
    /// read-modify-write and the write that it read.
    pub fn has_room_after(&self, index: usize) -> bool {
        self.writes.get(index + 1).and_then(|next| next.by).is_none_or(|next| !next.kind.reads())
    }

    pub fn insert_after(&mut self, index: usize, write: Write) {
        self.writes.insert(index + 1, write);
        self.drop_before(self.writes.len().saturating_sub(MAX_WRITES));
    }

    pub fn note_read(&mut self, index: usize, read: Sighting) {
        let write = &mut self.writes[index];
        let implies =
            |old: Sighting| old.epoch.thread == read.epoch.thread && (old.seq_cst || !read.seq_cst);
        if index == 0 || write.sightings().any(implies) {
            return;
        }
        if write.readers.len() < MAX_READERS {
            write.readers.push(read);
        } else {
            self.drop_before(index);
        }
    }

    /// Makes every thread see the latest write.
    pub fn settle(&mut self) {
        self.drop_before(self.writes.len().saturating_sub(1));
    }

    fn drop_before(&mut self, index: usize) {
        for _ in 0..index {
            self.writes.pop_front();
            self.starts_unwritten = false;
        }
    }
}
