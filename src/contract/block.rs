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

/// The calling thread's view of its block.
pub trait Block: Copy {
    type Warp: WholeWarp;

    /// Why threads cannot meet from different instructions here, and the fix. Using a safe
    /// collective is then a build error.
    const REFUSAL: Option<&'static str> = None;

    fn ids(self) -> Ids;

    /// A number that no earlier block had, of this launch or another.
    fn serial(self) -> u64;

    /// Waits for every thread of the block that has not ended, and orders memory among them.
    ///
    /// # Safety
    ///
    /// On sm_6x, as `launch::barrier` says.
    unsafe fn barrier(self);

    /// A [`barrier`](Self::barrier) that returns how many threads passed `true`.
    fn barrier_count(self, vote: bool) -> u32;

    /// Passes two barriers with `between` in the middle, and returns for how many threads that gave
    /// `true`. They are kept for setting up shared memory, and never meet the other barriers.
    fn set_up(self, between: impl FnOnce() -> bool) -> u32;

    /// Shared memory for a `T`. It is the same for every call in the block with these two types, and
    /// overlaps no other. Its bytes start arbitrary, but can be read.
    fn static_shared<T, Site>(self) -> *mut T;

    /// All of the caller's warp. Lanes that the block lacks, or that have ended, take no part.
    fn warp(self) -> Self::Warp;

    /// The warp, if it is full and all its lanes happen to be here now with the same `key`. They all
    /// get `Some`, or all `None`. It never waits, and orders nothing.
    #[inline]
    fn converged_warp(self, _key: u32) -> Option<Self::Warp> {
        None
    }

    /// The start and size of the memory that the launch asked for. It is aligned to 16 bytes.
    fn dynamic_shared(self) -> (*mut u8, usize);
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

    fn warp(self) -> NoWarp {
        match self {}
    }

    fn dynamic_shared(self) -> (*mut u8, usize) {
        match self {}
    }
}
