//! Global memory: the allocations, and a journal with which a launch can be undone.

use super::address::GLOBAL;
use super::{Location, Region};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The most bytes that can be allocated at once.
pub const MAX_ALLOCATED: usize = if usize::BITS < 64 { 1 << 30 } else { 1 << 33 };

/// The room between two allocations, so that an overrun of one never reaches the next.
const GAP: u64 = 1 << 24;

/// The journal keeps whole pages of this many bytes.
const PAGE: usize = 1 << 12;

pub struct Allocation {
    pub start: u64,
    pub len: usize,
    /// As a report calls it. The launch's parameters name one that has no name of its own.
    pub name: Option<Rc<str>>,
    pub is_constant: bool,
    /// Whether the host reads it without a copy.
    pub is_mapped: bool,
    /// It stays in the list after that, so that a later use can be told from a wild pointer.
    pub is_freed: bool,
    pub region: Region,
}

impl Allocation {
    pub fn new(start: u64, region: Region) -> Self {
        let (len, (name, is_constant, is_mapped, is_freed)) =
            (region.bytes.len(), Default::default());
        Self { start, len, name, is_constant, is_mapped, is_freed, region }
    }

    /// The offset of the `size` bytes at `address`, if they are all within it.
    #[inline]
    pub fn offset_of(&self, address: u64, size: usize) -> Option<usize> {
        let offset = address.wrapping_sub(self.start);
        (offset <= self.region.bytes.len().checked_sub(size)? as u64).then_some(offset as usize)
    }

    /// The `size` bytes at `address`, which may be outside it.
    pub fn location(&self, address: u64, size: usize) -> Location {
        let buffer = self.name.clone().unwrap_or_else(|| "an allocation".into());
        Location { buffer, len: self.len, offset: address.wrapping_sub(self.start) as i64, size }
    }
}

#[derive(Default)]
pub struct Global {
    /// In the order of their addresses.
    pub allocations: Vec<Allocation>,
    /// The addresses that have been given out.
    reserved: u64,
    allocated: usize,
    /// What each page held before the running launch first wrote it, by its address.
    journal: FxHashMap<u64, Region>,
    last_saved: u64,
}

impl Global {
    /// The start of `extent` addresses that have never been used, if `bytes` more fit in memory.
    pub fn reserve(&mut self, extent: u64, bytes: usize) -> Option<u64> {
        let start = GLOBAL.start + self.reserved + GAP;
        let end = start.checked_add(extent)?.checked_next_multiple_of(GAP)?;
        let fits = end < GLOBAL.end && self.has_room(bytes);
        fits.then(|| self.reserved = end - GLOBAL.start).map(|()| start)
    }

    pub fn has_room(&self, bytes: usize) -> bool {
        bytes <= MAX_ALLOCATED.saturating_sub(self.allocated)
    }

    /// Adds an allocation in place of any freed ones that it overlaps. It fails if it overlaps another.
    pub fn insert(&mut self, new: Allocation) -> bool {
        let end = new.start.saturating_add(new.len.max(1) as u64);
        let first =
            self.allocations.partition_point(|old| old.start + old.len.max(1) as u64 <= new.start);
        let overlapping = first..self.allocations.partition_point(|old| old.start < end);
        let is_free = self.allocations[overlapping.clone()].iter().all(|old| old.is_freed);
        if is_free {
            self.allocated += new.len;
            self.allocations.splice(overlapping, [new]);
        }
        is_free
    }

    /// Frees the allocation at `index`, and returns what it held.
    pub fn free(&mut self, index: usize) -> Region {
        let allocation = &mut self.allocations[index];
        allocation.is_freed = true;
        self.allocated -= allocation.len;
        core::mem::take(&mut allocation.region)
    }

    /// Undoes [`free`](Self::free).
    pub fn restore(&mut self, index: usize, region: Region) {
        self.allocated += region.bytes.len();
        (self.allocations[index].is_freed, self.allocations[index].region) = (false, region);
    }

    /// The index of the last allocation that starts at or before `address`.
    #[inline]
    pub fn before(&self, address: u64) -> Option<usize> {
        self.allocations.partition_point(|allocation| allocation.start <= address).checked_sub(1)
    }

    /// The allocation that holds `address`, or else the nearest one, if that is near enough to be meant.
    pub fn nearest(&self, address: u64) -> Option<&Allocation> {
        let distance = |it: &Allocation| {
            it.start.saturating_sub(address).max(address.saturating_sub(it.start + it.len as u64))
        };
        let next = self.before(address).map_or(0, |index| index + 1);
        let neighbours = self.allocations[next.saturating_sub(1)..].iter().take(2);
        neighbours.min_by_key(|it| distance(it)).filter(|it| distance(it) <= GAP)
    }

    /// Saves the page that holds `offset` of the allocation at `index`, before it is written.
    #[inline]
    pub fn save(&mut self, index: usize, offset: usize, size: usize) {
        let Allocation { start, region, .. } = &self.allocations[index];
        for page in [offset, offset + size - 1].map(|byte| byte - byte % PAGE) {
            if self.last_saved != start + page as u64 {
                self.last_saved = start + page as u64;
                let end = region.bytes.len().min(page + PAGE);
                self.journal.entry(self.last_saved).or_insert_with(|| region.extract(page..end));
            }
        }
    }

    /// Starts a new journal. Returns how many addresses are reserved, for [`undo`](Self::undo).
    pub fn commit(&mut self) -> u64 {
        (self.journal, self.last_saved) = Default::default();
        self.reserved
    }

    /// Puts memory back as it was at the last [`commit`](Self::commit).
    pub fn undo(&mut self, reserved: u64) {
        for (address, page) in core::mem::take(&mut self.journal) {
            let index = self.before(address).expect("the page is in an allocation");
            let Allocation { start, region, is_freed, .. } = &mut self.allocations[index];
            if !*is_freed {
                region.insert((address - *start) as usize, &page);
            }
        }
        let new = GLOBAL.start + reserved..GLOBAL.end;
        self.allocations.retain(|allocation| {
            let is_new = new.contains(&allocation.start) && allocation.start > new.start;
            self.allocated -= if is_new { allocation.region.bytes.len() } else { 0 };
            !is_new
        });
        (self.reserved, self.last_saved) = (reserved, 0);
    }
}
