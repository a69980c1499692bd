//! What is known of each byte that a launch has accessed, keyed by address.
//!
//! Each 4-byte word has a log of the accesses that could still race, with the bytes that each one
//! covered. Bytes that are accessed atomically also have a history of their writes.

mod cells;
mod log;

pub(crate) use log::Accessor;
pub use log::Races;

use crate::model::{Access, History, Observed, Rules, Time};
use crate::{ThreadId, Topology};
use cells::Cells;
use core::ops::Range;
use log::Log;
use rustc_hash::FxHashMap;

/// The shadow is kept in pages of this many bytes. An atomic access is aligned, and so is within one.
pub const PAGE_BYTES: usize = 64;

/// The fewest steps between two counts of the memory in use.
const CENSUS_STEPS: Time = 1 << 17;

/// About the most bytes that one step adds.
const BYTES_FOR_A_STEP: usize = 1024;

/// Cells are packed once there are this many pages. Below that, it would cost time and save little.
const MANY_PAGES: usize = 1 << 13;

pub(crate) struct Page {
    words: [Log; PAGE_BYTES / 4],
    cells: Option<Box<Cells>>,
}

/// The shadow of one launch.
#[derive(Default)]
pub struct Shadow {
    pages: FxHashMap<u64, Box<Page>>,
    next_census: Time,
}

/// The number of the page that holds `address`, and the offset in it.
#[inline]
fn split(address: u64) -> (u64, usize) {
    (address / PAGE_BYTES as u64, address as usize % PAGE_BYTES)
}

/// The offsets in its page of the `size` bytes at `address`.
#[inline]
pub(crate) fn offsets(address: u64, size: usize) -> Range<usize> {
    split(address).1..split(address).1 + size
}

/// Each word that `bytes` touch, and a bit for each of its bytes among them.
#[inline]
fn words(bytes: Range<usize>) -> impl Iterator<Item = (usize, u8)> {
    let mask = (u64::MAX >> (64 - bytes.len())) << bytes.start;
    (bytes.start / 4..bytes.end.div_ceil(4))
        .map(move |word| (word, (mask >> (4 * word)) as u8 & 15))
}

impl Page {
    /// Records an `access` to `bytes`, and adds to `races` what it races with. Returns whether it is
    /// the first access to them.
    #[inline]
    pub fn record(
        &mut self,
        bytes: Range<usize>,
        access: Access,
        by: Accessor<'_>,
        rules: Rules,
        races: &mut Races,
    ) -> bool {
        let is_first = self.words[bytes.start / 4].is_empty();
        let Some(cells) = self.cells.as_deref_mut().filter(|cells| cells.overlap(bytes.clone()))
        else {
            for (word, bytes) in words(bytes) {
                self.words[word].record(Access { bytes, ..access }, by, races, &mut |_| false);
            }
            return is_first;
        };
        for (word, bytes) in words(bytes.clone()) {
            let first = 4 * word + bytes.trailing_zeros() as usize;
            let history = cells.find(first).filter(|_| rules == Rules::Ptx);
            let mut observed = history
                .map(|history| Observed::new(history, by.thread, by.topology, access.epoch.time));
            let mut is_excused = |old: &Access| {
                !old.kind.is_plain() && observed.as_mut().is_some_and(|it| it.includes(old))
            };
            self.words[word].record(Access { bytes, ..access }, by, races, &mut is_excused);
        }
        if access.kind.is_plain() && access.kind.writes() {
            cells.overwrite(bytes);
        }
        is_first
    }

    pub fn conflicts_with(&self, offset: usize, thread: ThreadId, writes: bool) -> bool {
        self.words[offset / 4].conflicts_with(thread, writes)
    }

    pub fn has_cell(&self, bytes: Range<usize>) -> bool {
        self.cells.as_ref().is_some_and(|cells| cells.overlap(bytes))
    }

    /// The history of exactly `bytes`, which hold `value`, and whether it has just been started.
    pub fn history(
        &mut self,
        bytes: Range<usize>,
        value: u128,
        when: (Time, &Topology),
    ) -> (&mut History, bool) {
        let cells = self.cells.get_or_insert_with(|| Box::new(Cells::new()));
        // Memory holds the latest write. If it holds something else, then code that the engine does
        // not see has put a new cell there.
        let is_exact =
            cells.span(bytes.clone()) == bytes && cells.span(bytes.start..bytes.start + 1) == bytes;
        if is_exact && cells.find(bytes.start).is_some_and(|old| old.latest().value != value) {
            cells.overwrite(bytes.clone());
            for (word, _) in words(bytes.clone()).filter(|&(_, bytes)| bytes == 0b1111) {
                self.words[word] = Log::EMPTY;
            }
        }
        cells.open(bytes, value, when)
    }
}

impl Shadow {
    /// The page that holds `address`.
    #[inline]
    pub(crate) fn page(&mut self, address: u64) -> &mut Page {
        let empty = || Box::new(Page { words: [Log::EMPTY; PAGE_BYTES / 4], cells: None });
        self.pages.entry(split(address).0).or_insert_with(empty)
    }

    /// The address and size of the smallest range that holds the `size` bytes at `address`, and
    /// every atomic cell that overlaps them.
    pub fn cell_around(&self, address: u64, size: usize) -> (u64, usize) {
        let (page, offset) = split(address);
        let Some(cells) = self.pages.get(&page).and_then(|page| page.cells.as_ref()) else {
            return (address, size);
        };
        let span = cells.span(offset..offset + size);
        (address - (offset - span.start) as u64, span.len())
    }

    /// Whether the engine has seen a write to the byte at `address`.
    pub fn has_write(&self, address: u64) -> bool {
        let (page, offset) = split(address);
        self.pages.get(&page).is_some_and(|it| it.words[offset / 4].has_write(1 << (offset % 4)))
    }

    /// Makes the atomic cell at `address` count as written from the start.
    pub fn mark_written(&mut self, address: u64) {
        if let Some(history) = self.history(address) {
            history.starts_unwritten = false;
        }
    }

    /// The latest atomic write to the cell at `address`.
    pub fn last_write(&mut self, address: u64) -> Option<Access> {
        self.history(address)?.latest().by
    }

    /// Forgets the pages that hold `addresses`, as when a block's shared memory ends.
    pub fn forget(&mut self, addresses: Range<u64>) {
        for page in split(addresses.start).0..addresses.end.div_ceil(PAGE_BYTES as u64) {
            self.pages.remove(&page);
        }
    }

    /// Whether an access by `thread` to `address` would conflict with one by another thread.
    pub(crate) fn conflicts_with(&self, address: u64, thread: ThreadId, writes: bool) -> bool {
        let (page, offset) = split(address);
        self.pages.get(&page).is_some_and(|page| page.conflicts_with(offset, thread, writes))
    }

    /// Whether the shadow fits in about `limit` bytes. Now and then it packs and counts the pages.
    #[inline]
    pub(crate) fn has_room(&mut self, now: Time, limit: usize) -> bool {
        now < self.next_census.max(CENSUS_STEPS) || self.take_census(now, limit)
    }

    fn history(&mut self, address: u64) -> Option<&mut History> {
        let (page, offset) = split(address);
        self.pages.get_mut(&page)?.cells.as_mut()?.find(offset)
    }

    #[cold]
    fn take_census(&mut self, now: Time, limit: usize) -> bool {
        let packs = self.pages.len() >= MANY_PAGES;
        let (mut bytes, mut in_old_writes) = (self.pages.len() * (size_of::<Page>() + 32), 0);
        for page in self.pages.values_mut() {
            bytes += page.words.iter().map(Log::footprint).sum::<usize>();
            let Some(cells) = &mut page.cells else { continue };
            if packs {
                cells.pack();
            }
            bytes += cells.footprint();
            let long = cells.histories().filter(|history| history.is_long());
            in_old_writes += long.map(|history| history.footprint()).sum::<usize>();
        }
        // Old writes may take a quarter of the memory. Dropping them is better than refusing to go on.
        if in_old_writes > limit / 4 {
            let cells = self.pages.values_mut().filter_map(|page| page.cells.as_mut());
            cells.flat_map(|cells| cells.histories()).for_each(History::shorten);
            bytes -= in_old_writes;
        }
        let Some(room) = limit.checked_sub(bytes) else { return false };
        // A census visits every page, so it waits until it is worth that, or room runs short.
        let steps = (32 * self.pages.len()).min(room / BYTES_FOR_A_STEP);
        self.next_census = now.saturating_add(CENSUS_STEPS.max(steps as Time));
        true
    }
}
