//! The updates that are left for one block to make.

use crate::launch::Item;
use crate::scatter::bounds::Caller;
use crate::scatter::target::Merge;
use core::hint;

/// The user's function from a number to its update.
pub trait Updates<O, C: Merge<O>>: FnMut(usize) -> Option<(usize, C::Operand)> {}

impl<O, C: Merge<O>, F: FnMut(usize) -> Option<(usize, C::Operand)>> Updates<O, C> for F {}

/// How many adjacent threads take adjacent numbers, so that their loads coalesce.
pub const WIDTH: u32 = 32;

/// With no more updates than this for each thread, it is faster to spread them over all the threads.
pub const FEW: u32 = 2;

/// A block's range of the numbers, with the function that gives their updates. The range is contiguous, so
/// that updates which repeat within a short distance reach the same block.
pub struct Share<F> {
    start: u64,
    /// How many numbers it has. An end would never change, and ptxas would spill it.
    left: u64,
    len: u64,
    update: F,
    pub caller: Caller,
}

impl<U, F: FnMut(usize) -> Option<U>> Share<F> {
    /// `len` must be at most 2^63, so that nothing overflows. A thread takes `steps` numbers at once.
    #[inline(always)]
    pub fn new(item: Item, len: usize, steps: usize, update: F, caller: Caller) -> Self {
        let (range, len) = (item.range(), len as u64);
        let (each, threads) =
            (len.div_ceil(range.grid().into_iter().map(u64::from).product()), range.block_len());
        // Whole pieces keep the warps of all but the last block on their fast path.
        let each = match threads >= WIDTH && each > u64::from(FEW * threads) {
            true => each.next_multiple_of(u64::from(WIDTH) * steps as u64),
            false => each,
        };
        let start = item.block_index() * each;
        Self { start, left: len.saturating_sub(start).min(each), len, update, caller }
    }

    #[inline(always)]
    pub fn advance(&mut self, count: u32) {
        self.start += u64::from(count);
        self.left = self.left.saturating_sub(count.into());
    }

    /// How many numbers are left, up to `u32::MAX`.
    #[inline(always)]
    pub fn left(&self) -> u32 {
        self.left.min(u32::MAX.into()) as u32
    }

    /// The update of the number `offset + more` past the start. A constant `more` costs no instruction.
    ///
    /// # Safety
    ///
    /// That number must be in the range.
    #[inline(always)]
    pub unsafe fn get(&mut self, offset: u32, more: u32) -> Option<U> {
        let at = self.start + u64::from(offset) + u64::from(more);
        // SAFETY: the caller's promise. This removes the user's own bounds checks.
        unsafe { hint::assert_unchecked(at < self.len) };
        (self.update)(at as usize)
    }
}
