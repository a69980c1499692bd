//! The strategy for few cells: keep one or more private copies of every cell.

use super::arena::Arena;
use super::partials::{Partials, Place};
use super::target::{Merge, Part};

/// With this many copies, each lane of a warp has a bank of shared memory to itself.
const BANKS: u32 = 32;

/// Where an update can take a compare-exchange loop, a large block gets a copy for every so many threads.
const THREADS_FOR_A_COPY: u32 = 8;

/// With fewer copies than this, a run of equal indices would put too many lanes in the same
/// compare-exchange loop.
const ENOUGH_COPIES: u32 = 8;

/// The private copies. Their positions are in the order `[word][cell]`.
pub struct Copies<O, C> {
    pub partials: Partials<O, C>,
    cells: u32,
}

impl<O, C: Merge<O>> Copies<O, C> {
    const PARTS: u32 = C::PARTS as u32;

    /// The most cells of which `arena` can hold a copy.
    #[inline(always)]
    pub fn room(arena: Arena) -> u32 {
        arena.bytes / (Self::PARTS * size_of::<C::Partial>() as u32)
    }

    /// Makes as many copies as fit. Returns `None` if there is no room for even one copy of each
    /// cell.
    #[inline(always)]
    pub fn fit(arena: Arena, cells: usize) -> Option<Self> {
        let cells = u32::try_from(cells).ok().filter(|&cells| cells <= Self::room(arena))?;
        Some(Self::of_first(arena, cells))
    }

    /// Makes as many copies as fit of the first `cells` cells, which is at most [`room`](Self::room).
    #[inline(always)]
    pub fn of_first(arena: Arena, cells: u32) -> Self {
        let room = Self::room(arena);
        let cells = cells.min(room);
        // Doubling costs a GPU less than a division.
        let mut count = 1;
        let most = match Self::is_fast_under_conflicts(arena) {
            true => BANKS,
            false => BANKS.max(arena.threads() / THREADS_FOR_A_COPY),
        };
        while arena.is_shared() && count < most && 2 * count * cells <= room {
            count *= 2;
        }
        // SAFETY: that many fit.
        unsafe { Self::new(arena, 0, cells, count) }
    }

    /// # Safety
    ///
    /// `arena` must have room for `count` copies of each cell from `offset` on, which must be a multiple of 16.
    #[inline(always)]
    pub unsafe fn new(arena: Arena, offset: u32, cells: u32, count: u32) -> Self {
        // SAFETY: the caller's promise.
        let partials = unsafe { Partials::new(arena, offset, Self::PARTS * cells, count) };
        Self { partials, cells }
    }

    /// The same copies, in a form that the compiler can see belongs to one thread.
    ///
    /// # Safety
    ///
    /// The arena must not be shared, and the copies must be at its start.
    #[inline(always)]
    pub unsafe fn private(&self) -> Self {
        let mut arena = self.partials.arena;
        arena.item = None;
        // SAFETY: there is at least one copy.
        unsafe { Self::new(arena, 0, self.cells, 1) }
    }

    /// Whether there are so few copies that lanes on the same cell should merge their updates
    /// first.
    #[inline(always)]
    pub fn needs_merged_lanes(&self) -> bool {
        self.partials.count < ENOUGH_COPIES && !Self::is_fast_under_conflicts(self.partials.arena)
    }

    /// Whether an update stays fast when a whole warp makes it to one slot.
    #[inline(always)]
    pub fn is_fast_under_conflicts(arena: Arena) -> bool {
        // SAFETY: the slot is not accessed.
        unsafe { arena.slot(0, 0) }.is_fast_under_conflicts(C::monoid().op)
    }

    #[inline(always)]
    pub fn clear(&self) {
        self.partials.clear();
    }

    /// # Safety
    ///
    /// `part` must belong to one of the cells, and the copies must have been cleared.
    #[inline(always)]
    pub unsafe fn merge(&self, cell: &C, part: Part, partial: C::Partial) {
        // SAFETY: the caller's promise.
        unsafe { self.place(part).merge(self.partials.arena, cell, part.word, partial) }
    }

    /// This thread's copy of `part`. It means nothing unless the part belongs to one of the cells.
    #[inline(always)]
    pub fn place(&self, part: Part) -> Place {
        self.partials.place((part.word as u32 * self.cells).wrapping_add(part.index as u32))
    }

    /// The same, or none if the part is past the cells.
    #[inline(always)]
    pub fn place_if_kept(&self, part: Part) -> Place {
        if part.index < self.cells as usize { self.place(part) } else { Place::NONE }
    }

    /// The part that a position stands for.
    #[inline(always)]
    pub fn part_at(&self, position: u32) -> Part {
        let word = if C::PARTS == 1 { 0 } else { position / self.cells };
        Part { index: (position - word * self.cells) as usize, word: word as usize }
    }

    /// Passes this thread's share of the totals to `apply`.
    ///
    /// # Safety
    ///
    /// The copies must have been cleared.
    #[inline(always)]
    pub unsafe fn flush(&self, cells: &[C], apply: impl Fn(Part, C::Partial)) {
        self.partials.arena.for_each_in_share(
            self.partials.len,
            #[inline(always)]
            |position| {
                let part = self.part_at(position);
                // SAFETY: the caller's promise, and the position is in range.
                if let Some(total) = unsafe { self.partials.total(position, cells, part) } {
                    apply(part, total);
                }
            },
        );
    }
}
