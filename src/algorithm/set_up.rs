//! Initializes shared memory, so that safe code can never see it unwritten or as another type.
//!
//! Each thread of a block writes part of the array, so all of them must be present and must be
//! setting up the same array. To check that, the first thread writes a tag that identifies the
//! array to a guard word, and a barrier counts the threads whose own tag is the same.
//!
//! A set-up always waits at two barriers that nothing else uses. So a thread at its first barrier
//! is never matched with a thread at its second, or at a barrier in the user's code.

use crate::contract::{Block, Platform};

/// Shared memory, with a guard word that records what the block is doing with it.
#[repr(C)]
pub struct Guarded<T> {
    pub value: T,
    guard: u64,
}

/// One thread's handle on a guard word. Only the block's first thread writes the word.
pub struct Guard<P: Platform> {
    block: P::Block,
    word: *mut u64,
    thread: u32,
    threads: u32,
}

/// The tag of a thread that is opening the memory. The value is arbitrary, and unlikely to be left
/// over in the memory by other code.
const OPENING: u64 = 0x6a09_e667_f3bc_c908;

impl<P: Platform> Guard<P> {
    /// # Safety
    ///
    /// `memory` must be from `block`'s [`static_shared`](Block::static_shared).
    #[inline]
    pub unsafe fn of<T>(block: P::Block, memory: *mut Guarded<T>) -> Self {
        let ids = block.ids();
        let ([x, y, z], [width, height, depth]) = (ids.local, ids.block_size);
        // SAFETY: the caller's promise.
        let word = unsafe { &raw mut (*memory).guard };
        Self { block, word, thread: (z * height + y) * width + x, threads: width * height * depth }
    }

    /// Like [`set_up`](Self::set_up), but panics if the memory is already open.
    ///
    /// # Safety
    ///
    /// The same as for `set_up`.
    #[inline]
    #[track_caller]
    pub unsafe fn open<T: Copy>(&self, cells: *mut T, len: usize, initial: T) {
        assert!(
            self.thread != 0 || self.read() != self.open_mark(),
            "this shared memory is already in use by an outer call; pass its cells down instead"
        );
        // SAFETY: the caller's promise.
        unsafe { self.set_up(OPENING, cells, len, initial) }
    }

    /// Makes the block write `initial` to `len` cells. Panics unless all its threads pass the same
    /// `tag`.
    ///
    /// # Safety
    ///
    /// The cells must belong to the block, and be valid for writes once every thread has arrived.
    #[inline]
    #[track_caller]
    pub unsafe fn set_up<T: Copy>(&self, tag: u64, cells: *mut T, len: usize, initial: T) {
        self.between_barriers(tag, || {
            // Shared memory is far smaller than 2^32 bytes, and a GPU counts faster in 32 bits.
            let mut index = self.thread;
            while size_of::<T>() != 0 && index < len as u32 {
                // SAFETY: the caller's promise, and each cell goes to one thread.
                unsafe { P::write(cells.add(index as usize), initial) };
                index += self.threads;
            }
        });
    }

    /// Waits for the block. Panics unless all its threads pass the same `tag`.
    #[inline]
    #[track_caller]
    pub fn agree(&self, tag: u64) {
        self.between_barriers(tag, || ());
    }

    #[inline]
    pub fn close(&self) {
        self.write(0);
    }

    /// Runs `work` between the two barriers, where no thread is still using what the memory held.
    #[inline]
    #[track_caller]
    fn between_barriers(&self, tag: u64, work: impl FnOnce()) {
        self.write(tag);
        let agreed = self.block.set_up(
            #[inline(always)]
            || {
                let agrees = self.read() == tag;
                work();
                agrees
            },
        );
        self.write(self.open_mark());
        assert!(
            agreed == self.threads,
            "threads of this block have ended, or are setting up different shared arrays; \
             have every thread make the same calls, in the same order"
        );
    }

    /// The guard's value while the memory is open. It includes the block's serial number, because
    /// an earlier block that ended without closing the memory may have left its own value here.
    #[inline]
    fn open_mark(&self) -> u64 {
        !OPENING ^ self.block.serial()
    }

    /// On a block's first call nothing has written the word, and any value but the mark is fine.
    #[inline]
    fn read(&self) -> u64 {
        // SAFETY: the word is readable, and other threads read it only between the two barriers.
        unsafe { self.block.read_frozen(self.word) }
    }

    #[inline]
    fn write(&self, value: u64) {
        if self.thread == 0 {
            // SAFETY: the word is written only outside the two barriers, when nobody else reads it.
            unsafe { self.word.write(value) };
        }
    }
}

/// Writes `initial` to `len` cells, for a block of one thread.
///
/// # Safety
///
/// The cells must be valid for writes.
#[inline]
pub unsafe fn fill<T: Copy>(cells: *mut T, len: usize, initial: T) {
    // SAFETY: the caller's promise.
    (0..len).for_each(|index| unsafe { cells.add(index).write(initial) });
}
