//! Setting up shared memory, so that safe code can never see it unwritten or as another type.
//!
//! A block's threads each write a part. So all of them must have come, and for the same array. The
//! first thread posts what it is setting up in a guard word, and a barrier counts those who agree.
//! Guards have barriers of their own, and always pass two, so threads cannot meet out of phase.

use crate::contract::{Block, Platform};
use crate::platform::Selected;

/// Shared memory, and the word that tells what its block is doing with it.
#[repr(C)]
pub struct Guarded<T> {
    pub value: T,
    guard: u64,
}

/// One thread's handle on a guard word. Only the block's first thread writes that.
#[derive(Clone, Copy)]
pub struct Guard<B> {
    block: B,
    word: *mut u64,
    thread: u32,
    threads: u32,
}

/// The claim of a thread that is opening the memory. Arbitrary, so that no leftover bytes equal it.
const OPENING: u64 = 0x6a09_e667_f3bc_c908;

impl<B: Block> Guard<B> {
    /// # Safety
    ///
    /// `memory` must be from `block`'s [`static_shared`](Block::static_shared).
    #[inline]
    pub unsafe fn of<T>(block: B, memory: *mut Guarded<T>) -> Self {
        let ids = block.ids();
        let ([x, y, z], [width, height, depth]) = (ids.local, ids.block_size);
        // SAFETY: the caller's promise.
        let word = unsafe { &raw mut (*memory).guard };
        Self { block, word, thread: (z * height + y) * width + x, threads: width * height * depth }
    }

    /// [`set_up`](Self::set_up), for memory that must not be open already.
    ///
    /// # Safety
    ///
    /// As `set_up`.
    #[inline]
    #[track_caller]
    pub unsafe fn open<T: Copy>(self, cells: *mut T, len: usize, initial: T) {
        assert!(
            self.thread != 0 || self.read() != self.open_mark(),
            "this shared memory is already lent to an outer call; pass its cells down instead"
        );
        // SAFETY: the caller's promise.
        unsafe { self.set_up(OPENING, cells, len, initial) }
    }

    /// Has the block write `initial` to `len` cells. Returns only if all its threads made this `claim`.
    ///
    /// # Safety
    ///
    /// The cells must be the block's, and valid for writes once every thread has come.
    #[inline]
    #[track_caller]
    pub unsafe fn set_up<T: Copy>(self, claim: u64, cells: *mut T, len: usize, initial: T) {
        self.meet(claim, || {
            // Shared memory is far smaller than 2^32 bytes, and a GPU counts faster in 32 bits.
            let mut index = self.thread;
            while size_of::<T>() != 0 && index < len as u32 {
                // SAFETY: the caller's promise, and each cell goes to one thread.
                unsafe { Selected::write(cells.add(index as usize), initial) };
                index += self.threads;
            }
        });
    }

    /// Returns only if all the block's threads made this `claim`.
    #[inline]
    #[track_caller]
    pub fn agree(self, claim: u64) {
        self.meet(claim, || ());
    }

    #[inline]
    pub fn close(self) {
        self.post(0);
    }

    /// Runs `work` between the two barriers, where no thread is still using what the memory held.
    #[inline]
    #[track_caller]
    fn meet(self, claim: u64, work: impl FnOnce()) {
        self.post(claim);
        let agreed = self.block.set_up(
            #[inline(always)]
            || {
                let agrees = self.read() == claim;
                work();
                agrees
            },
        );
        self.post(self.open_mark());
        assert!(
            agreed == self.threads,
            "threads of this block have ended, or are setting up different shared arrays; \
             have every thread make the same calls, in the same order"
        );
    }

    /// It names the block, as one that ended early may have left its own mark in this memory.
    #[inline]
    fn open_mark(self) -> u64 {
        !OPENING ^ self.block.serial()
    }

    #[inline]
    fn read(self) -> u64 {
        // SAFETY: the word is readable, and other threads read it only between the two barriers.
        unsafe { self.word.read() }
    }

    #[inline]
    fn post(self, value: u64) {
        if self.thread == 0 {
            // SAFETY: the word is written only outside the two barriers, when nobody else reads it.
            unsafe { self.word.write(value) };
        }
    }
}

/// One thread's way to write `initial` to `len` cells.
///
/// # Safety
///
/// The cells must be valid for writes.
#[inline]
pub unsafe fn fill<T: Copy>(cells: *mut T, len: usize, initial: T) {
    // SAFETY: the caller's promise.
    (0..len).for_each(|index| unsafe { cells.add(index).write(initial) });
}
