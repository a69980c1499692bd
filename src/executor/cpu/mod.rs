//! Runs a launch on the CPU.
//!
//! Rayon's threads claim clusters in order. A launch without clusters has one block in each. A
//! worker calls the threads of its cluster one after another, which is all that most kernels need.
//! As soon as one of them has to wait, the cluster is *spread*: each of its threads that has not
//! started gets an OS thread of its own, and barriers and warp collectives become real waits.
//!
//! Coroutines would switch faster than OS threads. But a thread may wait for another by spinning on
//! a load, and a host's load is one instruction, with no place to switch. Only the OS can preempt
//! such a loop. The thread that called [`run`] watches for it, and spreads a cluster that has
//! stopped advancing.
//!
//! | File | Job |
//! |---|---|
//! | `grid` | hands out clusters, and watches the launch until it ends |
//! | `batch` | runs the clusters that a worker claimed, and spreads one if it must |
//! | `thread` | what a kernel's thread can ask of its launch |
//! | `collectives` | a block's barriers, and its warps' shuffles and votes |
//! | `shared` | a block's shared memory |
//! | `position` | numbers the threads |
//! | `spare` | the OS threads for spread clusters |
//! | `failure` | why a launch failed |

mod batch;
mod collectives;
mod failure;
mod grid;
mod position;
mod shared;
mod spare;
#[cfg(test)]
mod tests;
mod thread;

pub use collectives::{Collective, Gathered, LaneStep, WARP_SIZE};
pub use failure::{Cause, Failure};
pub use thread::Thread;

use crate::launch::{Item, Limits, NdRange};
use std::boxed::Box;

/// The CPU takes the same shapes as a card.
pub const LIMITS: Limits = Limits::CUDA;

/// The most dynamic shared memory that a block can have. No NVIDIA card has more.
pub const MAX_SHARED_BYTES: usize = 227 << 10;

/// The most blocks in a cluster, which is CUDA's portable limit.
pub const MAX_CLUSTER_BLOCKS: u32 = 8;

/// The most threads of a launch that run at once, unless a single cluster has more. Each may need
/// an OS thread and a stack.
pub const MAX_RESIDENT_THREADS: u32 = if usize::BITS < 64 { 1024 } else { 4096 };

/// The shape of a launch. The caller has checked it against this module's limits.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    pub range: NdRange,
    /// The bytes of dynamic shared memory in each block.
    pub shared_bytes: usize,
    /// How many blocks along each axis are sure to run at the same time. It divides the grid. For a
    /// cooperative launch, it is the whole grid.
    pub cluster: [u32; 3],
    pub is_cooperative: bool,
    /// How many adjacent indices [`Item::grid_stride`] gives a thread at a time. It is at least 1.
    pub run_len: u64,
}

impl Launch {
    pub fn new(range: NdRange) -> Self {
        Self { range, shared_bytes: 0, cluster: [1; 3], is_cooperative: false, run_len: 1 }
    }

    /// Blocks of one thread, each of which gets one contiguous part of `0..len`.
    pub fn strided(len: u64) -> Self {
        // With several blocks for each worker, the others can make up for one that is delayed. A
        // block may have a cost of its own, such as a scatter's table, so each must stay long.
        let workers = rayon_core::current_num_threads() as u64;
        let blocks_per_worker = ((len / workers) >> 18).clamp(1, 8);
        Self::in_parts(len, workers * blocks_per_worker)
    }

    /// The same with one block for each worker, and `most` in all.
    pub fn one_block_each(len: u64, most: u32) -> Self {
        Self::in_parts(len, (rayon_core::current_num_threads() as u64).min(most.into()))
    }

    fn in_parts(len: u64, parts: u64) -> Self {
        let run_len = len.div_ceil(parts).max(1);
        let range = NdRange::covering(len.div_ceil(run_len), 1);
        Self { run_len, ..Self::new(range.expect("a pool has far fewer than 2^28 threads")) }
    }
}

/// Calls `kernel` for every thread of the launch, and waits for the end.
///
/// The kernel is `'static` because it outlives a launch that fails with
/// [`still_running`](Failure::still_running).
pub fn run(launch: Launch, kernel: impl Fn(Item) + Send + Sync + 'static) -> Result<(), Failure> {
    grid::run(launch, Box::new(kernel))
}
