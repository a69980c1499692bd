//! The block that a kernel's thread is in.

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
    fn ids(self) -> Ids;

    /// Waits for every thread of the block that has not ended, and orders memory among them.
    ///
    /// # Safety
    ///
    /// On sm_6x, as `launch::barrier` says.
    unsafe fn barrier(self);

    /// The start and size of the memory that the launch asked for. It is aligned to 16 bytes.
    fn dynamic_shared(self) -> (*mut u8, usize);
}

/// The block of a platform that runs no kernels.
#[derive(Clone, Copy)]
pub enum NoBlock {}

impl Block for NoBlock {
    fn ids(self) -> Ids {
        match self {}
    }

    unsafe fn barrier(self) {}

    fn dynamic_shared(self) -> (*mut u8, usize) {
        match self {}
    }
}
