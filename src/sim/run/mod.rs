//! Running one launch. Its threads are coroutines on the caller's OS thread.

mod access;
mod barrier;
mod coroutine;
mod grid;
mod kernel;
mod pairing;
mod progress;
mod queue;
mod stacks;
mod stale;
mod switching;
mod threads;
mod warp;

pub use access::{Atomic, Outcome};
pub use barrier::Barrier;
pub use grid::{Grid, Status, Task};
pub use kernel::{Converged, Kernel};
pub use pairing::Pair;
pub use stacks::{MAX_RESIDENT_THREADS, Stacks};
pub use threads::launch;
pub use warp::Collective;

use super::topology::Topology;

/// The place of a resident thread in [`Grid::tasks`]. Later blocks use the same places again.
pub type Slot = usize;

/// A launch that is within the limits.
#[derive(Clone, Copy)]
pub struct Plan {
    pub topology: Topology,
    pub shared_bytes: usize,
    /// A whole number of clusters, and no more than the grid has.
    pub resident_blocks: u32,
    /// Whether the blocks that must wait for room may start out of order.
    pub in_any_order: bool,
    pub steps: u64,
    /// The most bytes that the shadows of cells may take.
    pub memory: usize,
    pub seed: u64,
}
