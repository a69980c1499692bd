//! The strategy for few cells: keep one or more private copies of every cell.

use super::arena::{Arena, Slot};
use super::target::{Merge, Part};
use crate::contract::Operation;
use core::iter;
use core::marker::PhantomData;

/// With this many copies, each lane of a warp has a bank of shared memory to itself.
const BANKS: u32 = 32;

/// Where an update can take a compare-exchange loop, a large block gets a copy for every so many threads.
const THREADS_FOR_A_COPY: u32 = 8;

/// With fewer copies than this, a run of equal indices would put too many lanes in the same
/// compare-exchange loop.
const ENOUGH_COPIES: u32 = 8;

/// The private copies. They are laid out as `[element of the row][part][cell][copy]`, so that lanes
/// on different cells use different banks of shared memory.
pub struct Copies<O, C> {
    arena: Arena,
    cells: u32,
    /// The number of copies of each cell, which is a power of two.
    count: u32,
    target: PhantomData<(O, C)>,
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
        Self { arena, cells, count, target: PhantomData }
    }

    /// The same copies, in a form that the compiler can see belongs to one thread.
    ///
    /// # Safety
    ///
    /// The arena must not be shared.
    #[inline(always)]
    pub unsafe fn private(&self) -> Self {
        let mut arena = self.arena;
        arena.item = None;
        Self { arena, cells: self.cells, count: 1, target: PhantomData }
    }

    /// Whether there are so few copies that lanes on the same cell should merge their updates
    /// first.
    #[inline(always)]
    pub fn needs_merged_lanes(&self) -> bool {
        self.count < ENOUGH_COPIES && !Self::is_fast_under_conflicts(self.arena)
    }

    /// Whether an update stays fast when a whole warp makes it to one slot.
    #[inline(always)]
    pub fn is_fast_under_conflicts(arena: Arena) -> bool {
        // SAFETY: the slot is not accessed.
        unsafe { arena.slot(0, 0) }.is_fast_under_conflicts(C::monoid().op)
    }

    /// # Safety
    ///
    /// `position` must be less than `PARTS * cells`, and `element` less than the length of a row.
    #[inline(always)]
    unsafe fn slot(&self, element: usize, position: u32, copy: u32) -> Slot<C::Bits> {
        let value = element as u32 * Self::PARTS * self.cells + position;
        // SAFETY: `fit` checked that there is room for every copy of every value.
        unsafe { self.arena.slot(0, value * self.count + (copy & (self.count - 1))) }
    }

    /// Yields the number of every copy after `first`, wrapping around. Lanes that start at different
    /// copies use different banks.
    ///
    /// This is not a counted loop, because that would be unrolled, and its loads would raise the
    /// whole kernel's register count.
    #[inline(always)]
    fn others(&self, first: u32) -> impl Iterator<Item = u32> {
        let mask = self.count - 1;
        let next = move |copy: &u32| {
            Some(copy.wrapping_add(1) & mask).filter(|&copy| copy != first & mask)
        };
        iter::successors(next(&first), next)
    }

    #[inline(always)]
    pub fn clear(&self) {
        let slots = C::empty().as_ref().len() as u32 * Self::PARTS * self.cells * self.count;
        self.arena.for_each_in_share(slots, |at| {
            // SAFETY: `fit` checked that there is room for these slots.
            unsafe { self.arena.slot(0, at) }.store(C::monoid().identity)
        });
    }

    /// # Safety
    ///
    /// `part` must belong to one of the cells, and the copies must have been cleared.
    #[inline(always)]
    pub unsafe fn merge(&self, cell: &C, part: Part, partial: C::Partial) {
        let position = part.word as u32 * self.cells + part.index as u32;
        for (element, &operand) in partial.as_ref().iter().enumerate() {
            // SAFETY: the caller's promise.
            let slot = unsafe { self.slot(element, position, self.arena.thread()) };
            cell.merge(part.word, slot, operand);
        }
    }

    /// Passes this thread's share of the totals to `apply`.
    ///
    /// # Safety
    ///
    /// The copies must have been cleared.
    #[inline(always)]
    pub unsafe fn flush(&self, cells: &[C], apply: impl Fn(Part, C::Partial)) {
        // SAFETY: the caller's promise.
        unsafe { self.flush_to(cells, |index| index, apply) }
    }

    /// The same for copies of some of the `cells`. `place` gives the index there of each.
    ///
    /// # Safety
    ///
    /// The copies must have been cleared.
    #[inline(always)]
    pub unsafe fn flush_to(
        &self,
        cells: &[C],
        place: impl Fn(usize) -> usize,
        apply: impl Fn(Part, C::Partial),
    ) {
        let monoid = C::monoid();
        self.arena.for_each_in_share(
            Self::PARTS * self.cells,
            #[inline(always)]
            |position| {
                let word = if C::PARTS == 1 { 0 } else { position / self.cells };
                let (part, mut totals) = (
                    Part {
                        index: place((position - word * self.cells) as usize),
                        word: word as usize,
                    },
                    C::empty(),
                );
                for (element, total) in totals.as_mut().iter_mut().enumerate() {
                    // SAFETY: the position and the element are in range.
                    *total = unsafe { self.slot(element, position, position) }.load();
                    for copy in self.others(position) {
                        // SAFETY: the position and the element are in range.
                        let partial = unsafe { self.slot(element, position, copy) }.load();
                        if C::CAN_WRAP && partial != monoid.identity {
                            cells[part.index].handle_carry(part.word, *total, partial);
                        }
                        *total = monoid.op.apply(*total, partial);
                    }
                }
                if totals.as_ref().iter().any(|&total| total != monoid.identity) {
                    apply(part, totals);
                }
            },
        );
    }
}
