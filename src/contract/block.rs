//! The block that a kernel's thread is in.

use super::{NoWarp, WholeWarp};

/// A thread's place in its launch, as CUDA's built-in variables give it.
#[derive(Clone, Copy, Debug)]
pub struct Ids {
    pub grid_size: [u32; 3],
    pub block_size: [u32; 3],
    pub block: [u32; 3],
    pub local: [u32; 3],
}

/// The shared memory through which a block's warps combine their totals. It has two slots for each
/// warp, for each 32-bit word of the widest value.
pub type Totals = [u32; 2 * 32 * 4];

/// The calling thread's view of its block.
pub trait Block: Copy {
    type Warp: WholeWarp;

    /// If the threads of a block cannot reach one barrier through different instructions on this
    /// platform, a message that gives the cause and the fix. A program that uses a safe collective
    /// then fails to build with that message.
    const REFUSAL: Option<&'static str> = None;

    fn ids(self) -> Ids;

    /// Whether the block is one host thread. Collectives then do nothing, and shared arrays go on
    /// the stack, just as they do outside a kernel.
    #[inline]
    fn is_alone(self) -> bool {
        false
    }

    /// How many adjacent indices a grid-stride loop gives a thread at a time.
    #[inline]
    fn run_len(self) -> u64 {
        1
    }

    /// A number that identifies this block. No earlier block of any launch had the same number.
    fn serial(self) -> u64;

    /// Reads a word of shared memory that may never have been written, and tells a checker so.
    ///
    /// # Safety
    ///
    /// `word` must be in this block's shared memory, and no other thread may be writing it.
    #[inline]
    unsafe fn read_frozen(self, word: *const u64) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { word.read() }
    }

    /// Waits for every thread of the block that has not ended, and orders memory among them.
    ///
    /// # Safety
    ///
    /// On sm_6x, every thread must execute the same barrier instruction. See `launch::barrier`.
    unsafe fn barrier(self);

    /// A [`barrier`](Self::barrier) that returns how many threads passed `true`.
    fn barrier_count(self, vote: bool) -> u32;

    /// Waits at a barrier, calls `between`, and waits at a second barrier. Returns the number of
    /// threads for which `between` returned `true`.
    ///
    /// These two barriers are reserved for setting up shared memory. A thread at any other barrier
    /// does not count as having arrived at them.
    fn set_up(self, between: impl FnOnce() -> bool) -> u32;

    /// Returns shared memory for a `T`. Every call in the block with the same `T` and `Site`
    /// returns the same memory, which overlaps no other. Its initial bytes are arbitrary, but may
    /// be read.
    fn static_shared<T, Site>(self) -> *mut T;

    /// Reads a word of the block's [`Totals`], if the platform keeps those itself. It may race with a
    /// write, and then gives an arbitrary value.
    #[inline]
    fn read_total(self, _index: u32) -> Option<u32> {
        None
    }

    /// Writes such a word, and returns whether it did.
    #[inline]
    fn write_total(self, _index: u32, _value: u32) -> bool {
        false
    }

    /// The caller's whole warp. Lanes that the block lacks, or that have ended, take no part.
    #[inline]
    fn warp(self) -> Self::Warp {
        self.lanes(u64::MAX)
    }

    /// The lanes of the caller's warp that are in `mask`, which has the caller's. Their collectives do
    /// not wait for the other lanes.
    fn lanes(self, mask: u64) -> Self::Warp;

    /// Returns the warp if it is full, and all its lanes are converged at this call with the same
    /// `key`. Either every lane gets `Some` or every lane gets `None`. It never waits, and orders
    /// no memory.
    #[inline]
    fn converged_warp(self, _key: u32) -> Option<Self::Warp> {
        None
    }

    /// The address and size of the dynamic shared memory that the launch asked for. It is aligned
    /// to 16 bytes.
    fn dynamic_shared(self) -> (*mut u8, usize);
}

/// [`Block::lanes`] with its type hidden. Where that is [`NoWarp`], the compiler would otherwise warn that
/// the caller's code is unreachable.
#[inline(always)]
pub fn lanes_of(block: impl Block, mask: u64) -> impl WholeWarp {
    block.lanes(mask)
}

/// The block of a platform that runs no kernels.
#[derive(Clone, Copy)]
pub enum NoBlock {}

impl Block for NoBlock {
    type Warp = NoWarp;

    fn ids(self) -> Ids {
        match self {}
    }

    fn serial(self) -> u64 {
        match self {}
    }

    unsafe fn barrier(self) {}

    fn barrier_count(self, _: bool) -> u32 {
        match self {}
    }

    fn set_up(self, _: impl FnOnce() -> bool) -> u32 {
        match self {}
    }

    fn static_shared<T, Site>(self) -> *mut T {
        match self {}
    }

    fn lanes(self, _: u64) -> NoWarp {
        match self {}
    }

    fn dynamic_shared(self) -> (*mut u8, usize) {
        match self {}
    }
}
