//! An array of partials in an arena, with one or more copies of each so that lanes do not collide.

use super::arena::{Arena, Slot};
use super::target::{Merge, Part};
use crate::contract::Operation;
use core::iter;
use core::marker::PhantomData;

/// They are laid out as `[element of the row][position][copy]`, so that lanes on different positions use
/// different banks of shared memory.
pub struct Partials<O, C> {
    pub arena: Arena,
    /// The number of bytes in the arena before them.
    offset: u32,
    pub len: u32,
    /// The number of copies of each partial, which is a power of two.
    pub count: u32,
    target: PhantomData<(O, C)>,
}

impl<O, C: Merge<O>> Partials<O, C> {
    /// # Safety
    ///
    /// `arena` must have room for `len * count` partials from `offset` on, which must be a multiple of 16.
    #[inline(always)]
    pub unsafe fn new(arena: Arena, offset: u32, len: u32, count: u32) -> Self {
        Self { arena, offset, len, count, target: PhantomData }
    }

    #[inline(always)]
    pub fn clear(&self) {
        let slots = C::empty().as_ref().len() as u32 * self.len * self.count;
        self.arena.for_each_in_share(slots, |at| {
            // SAFETY: there is room for these slots.
            unsafe { self.arena.slot(self.offset, at) }.store(C::monoid().identity)
        });
    }

    /// This thread's copy of `position`.
    #[inline(always)]
    pub fn place(&self, position: u32) -> Place {
        self.place_of_copy(position, self.arena.thread())
    }

    /// The total of the copies of `position`, which stands for `part` of `cells`, unless it is empty.
    ///
    /// # Safety
    ///
    /// The position must be in range, and the partials must have been cleared.
    #[inline(always)]
    pub unsafe fn total(&self, position: u32, cells: &[C], part: Part) -> Option<C::Partial> {
        let (monoid, mut totals) = (C::monoid(), C::empty());
        for (element, total) in totals.as_mut().iter_mut().enumerate() {
            // SAFETY: the position and the element are in range.
            let slot =
                |copy| unsafe { self.place_of_copy(position, copy).slot(self.arena, element) };
            *total = slot(position).load();
            for copy in self.others(position) {
                let partial = slot(copy).load();
                if C::CAN_WRAP && partial != monoid.identity {
                    cells[part.index].handle_carry(part.word, *total, partial);
                }
                *total = monoid.op.apply(*total, partial);
            }
        }
        totals.as_ref().iter().any(|&total| total != monoid.identity).then_some(totals)
    }

    /// The arithmetic wraps, so that a caller can work out a place before it knows whether to use it.
    #[inline(always)]
    fn place_of_copy(&self, position: u32, copy: u32) -> Place {
        let slot = position.wrapping_mul(self.count) + (copy & (self.count - 1));
        let offset = slot.wrapping_mul(size_of::<C::Bits>() as u32).wrapping_add(self.offset);
        Place { offset, stride: self.len * self.count }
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
}

/// Where one copy of a partial is. Unlike a pointer, it is cheap to choose between two.
#[derive(Clone, Copy)]
pub struct Place {
    /// In bytes from the start of the arena.
    offset: u32,
    /// The number of slots from one element of a row to the next.
    stride: u32,
}

impl Place {
    /// No place. An `Option` would take another register.
    pub const NONE: Self = Self { offset: u32::MAX, stride: 0 };

    #[inline(always)]
    pub fn is_some(self) -> bool {
        self.offset != Self::NONE.offset
    }

    /// Combines `partial`, which is for `word` of `cell`, into the place.
    ///
    /// # Safety
    ///
    /// It must be the place of a position that is in range, of partials in `arena` that have been cleared.
    #[inline(always)]
    pub unsafe fn merge<O, C: Merge<O>>(
        self,
        arena: Arena,
        cell: &C,
        word: usize,
        partial: C::Partial,
    ) {
        for (element, &operand) in partial.as_ref().iter().enumerate() {
            // SAFETY: the caller's promise.
            cell.merge(word, unsafe { self.slot(arena, element) }, operand);
        }
    }

    /// # Safety
    ///
    /// The same as for [`merge`](Self::merge), and `element` must be less than the length of a row.
    #[inline(always)]
    unsafe fn slot<B>(self, arena: Arena, element: usize) -> Slot<B> {
        // SAFETY: the caller's promise.
        unsafe { arena.slot(self.offset, element as u32 * self.stride) }
    }
}
