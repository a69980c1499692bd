//! The Rust half of each comparison with the C++ header. The other half is in `cpp/`.
#![cfg_attr(target_arch = "nvptx64", no_std, feature(abi_ptx))]

pub mod case;
#[cfg(not(target_arch = "nvptx64"))]
pub mod inputs;
#[cfg(target_arch = "nvptx64")]
mod kernels;
#[cfg(target_arch = "nvptx64")]
mod table;

/// Where a kernel keeps the cell of a case.
#[derive(Clone, Copy, Debug)]
#[repr(i32)]
pub enum Memory {
    /// In its outcome.
    Global,
    /// In its block's dynamic shared memory.
    Shared,
    /// In a variable.
    Stack,
}

/// The memory that a Rust kernel and a C++ kernel work on at once.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Meeting {
    /// Rust adds to the low half, and C++ to the high half.
    pub count: u64,
    /// Both add 1.0.
    pub sum: f32,
    /// The threads that have started. Each waits for all.
    pub arrived: u32,
    /// Rust's adds that found C++ part of the way through its own.
    pub overlaps: u32,
    /// Taken by the first thread of each block.
    pub lock: u32,
    /// A plain counter under the lock.
    pub guarded: u32,
    padding: u32,
}
