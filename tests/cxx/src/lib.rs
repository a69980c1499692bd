//! The Rust half of each comparison with the C++ header. The other half is in `cpp/`.
#![cfg_attr(target_arch = "nvptx64", no_std, feature(abi_ptx))]

pub mod case;
#[cfg(not(target_arch = "nvptx64"))]
pub mod inputs;
#[cfg(target_arch = "nvptx64")]
mod kernels;
#[cfg(not(target_arch = "nvptx64"))]
mod kinds;
#[cfg(target_arch = "nvptx64")]
mod table;

/// Where a kernel keeps the cell of a case.
#[derive(Clone, Copy, Debug)]
#[repr(i32)]
pub enum Memory {
    /// In the case's `Outcome`, which is in global memory.
    Global,
    /// In the block's dynamic shared memory.
    Shared,
    /// In a local variable.
    Stack,
}

/// The memory that a Rust kernel and a C++ kernel work on at once.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Counters {
    /// Rust adds to the low half, and C++ to the high half.
    pub count: u64,
    /// Both add 1.0.
    pub sum: f32,
    /// How many threads have started. Each thread waits until all have.
    pub arrived: u32,
    /// How many of Rust's adds ran after C++'s first add and before its last.
    pub overlaps: u32,
    /// Taken by the first thread of each block.
    pub lock: u32,
    /// A plain counter under the lock.
    pub guarded: u32,
    padding: u32,
}
