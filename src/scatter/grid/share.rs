//! The updates that are left for one thread to make.

use crate::contract::Platform;
use crate::launch::Item;
use crate::platform::Selected;
use crate::scatter::arena::Arena;
use crate::scatter::bounds::Caller;
use crate::scatter::target::Merge;
use core::hint;

/// The user's function from a number to its update.
pub trait Updates<O, C: Merge<O>>: FnMut(usize) -> Option<(usize, C::Operand)> {}

impl<O, C: Merge<O>, F: FnMut(usize) -> Option<(usize, C::Operand)>> Updates<O, C> for F {}

/// The numbers from `next` to `end`, in steps of `step`, with the function that gives their updates.
pub struct Share<F> {
    next: u64,
    step: u64,
    end: u64,
    /// How far `next` is past that of the block's first thread.
    lead: u32,
    update: F,
    pub caller: Caller,
}

impl<U, F: FnMut(usize) -> Option<U>> Share<F> {
    /// `len` must be at most 2^63, so that no step overflows.
    #[inline(always)]
    pub fn new(item: Item, arena: Arena, len: usize, update: F, caller: Caller) -> Self {
        let (thread, threads, len) = (item.index(), item.range().len(), len as u64);
        if arena.is_shared() {
            return Self {
                next: thread,
                step: threads,
                end: len,
                lead: arena.thread(),
                update,
                caller,
            };
        }
        // A CPU thread needs adjacent numbers, for its cache.
        let each = len.div_ceil(threads);
        Self {
            next: thread * each,
            step: 1,
            end: len.min((thread + 1) * each),
            lead: 0,
            update,
            caller,
        }
    }

    /// Whether no thread of the block has any left. They all get the same answer.
    #[inline(always)]
    pub fn is_done(&self) -> bool {
        self.next - u64::from(self.lead) >= self.end
    }

    /// Whether this thread has at least `steps` left.
    #[inline(always)]
    pub fn has_left(&mut self, steps: usize) -> bool {
        // Otherwise the compiler gives each update of a batch its own counter, and runs out of registers.
        (self.next, self.step) = (Selected::opaque(self.next), Selected::opaque(self.step));
        self.next + (steps as u64 - 1) * self.step < self.end
    }

    /// Takes a step, and returns its update if it has one.
    #[inline(always)]
    pub fn step(&mut self) -> Option<U> {
        let at = self.next;
        self.next += self.step;
        if at < self.end { (self.update)(at as usize) } else { None }
    }

    /// # Safety
    ///
    /// This thread must have a step left.
    #[inline(always)]
    pub unsafe fn step_unchecked(&mut self) -> Option<U> {
        // SAFETY: the caller's promise. This also removes the user's own bounds checks.
        unsafe { hint::assert_unchecked(self.next < self.end) };
        self.step()
    }
}
