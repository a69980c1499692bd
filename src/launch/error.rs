//! Why a launch size is refused.

use super::volume;
use core::fmt;

/// A launch size that cannot run. Its message gives the axis, the numbers and the likely fix.
///
/// An `axis` is an index: 0 for x, 1 for y and 2 for z.
///
/// ```
/// use device_atomic::launch::{NdRange, RangeError};
///
/// // 16 was meant as a count of blocks, but `new` takes the total size.
/// let error = NdRange::new([1, 1, 16], [1, 1, 64]).unwrap_err();
/// assert!(matches!(error, RangeError::NotDivisible { axis: 2, .. }));
/// assert!(error.to_string().contains("the total is 1024"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RangeError {
    /// A total size is not a multiple of the block's size.
    #[non_exhaustive]
    NotDivisible {
        /// The first such axis.
        axis: usize,
        /// The total size along it.
        global: u64,
        /// The block's size along it.
        local: u32,
    },
    /// A block has no threads.
    #[non_exhaustive]
    EmptyBlock {
        /// The first axis whose size is 0.
        axis: usize,
    },
    /// A block has too many threads along one axis.
    #[non_exhaustive]
    BlockTooLong {
        /// The first such axis.
        axis: usize,
        /// The block's size along it.
        size: u32,
        /// The limit for the axis.
        limit: u32,
    },
    /// A block has too many threads in all.
    #[non_exhaustive]
    TooManyThreads {
        /// The block's size.
        block: [u32; 3],
        /// The most threads in a block.
        limit: u32,
    },
    /// A grid has too many blocks along one axis.
    #[non_exhaustive]
    GridTooLong {
        /// The first such axis.
        axis: usize,
        /// The number of blocks along it.
        blocks: u64,
        /// The limit for the axis.
        limit: u32,
    },
    /// The number of work items does not fit in a `u64`.
    #[non_exhaustive]
    Overflow {
        /// The grid's size, in blocks.
        grid: [u32; 3],
        /// The block's size.
        block: [u32; 3],
    },
}

impl fmt::Display for RangeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NotDivisible { axis, global, local } => {
                let (wide, step) = (u128::from(global), u128::from(local));
                write!(
                    f,
                    "{}: the total size {global} is not a multiple of the block size {local}; \
                     round it up to {}, or if {global} counts blocks, the total is {} \
                     (`NdRange::from_grid` takes counts of blocks)",
                    Axis(axis),
                    wide.next_multiple_of(step),
                    wide * step,
                )
            }
            Self::EmptyBlock { axis } => {
                write!(f, "{}: the block size is 0; use 1 for an axis that is not used", Axis(axis))
            }
            Self::BlockTooLong { axis, size, limit } => write!(
                f,
                "{}: the block size {size} is over the limit of {limit}; \
                 use a smaller block, and more blocks",
                Axis(axis),
            ),
            Self::TooManyThreads { block: block @ [x, y, z], limit } => write!(
                f,
                "a block of x {x}, y {y}, z {z} has {} threads, over the limit of {limit}; \
                 use a smaller block, and more blocks",
                volume(block),
            ),
            Self::GridTooLong { axis, blocks, limit } => write!(
                f,
                "{}: {blocks} blocks are over the limit of {limit}; \
                 use larger blocks, or launch fewer and loop with `Item::grid_stride`",
                Axis(axis),
            ),
            Self::Overflow { grid, block } => write!(
                f,
                "a grid of {grid:?} with blocks of {block:?} has {} work items over x, y and z, \
                 more than a u64 counts; launch fewer and loop with `Item::grid_stride`",
                volume(grid) * volume(block),
            ),
        }
    }
}

impl core::error::Error for RangeError {}

/// Displays an axis by its index and by CUDA's letter for it.
struct Axis(usize);

impl fmt::Display for Axis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "axis {} ({})", self.0, ["x", "y", "z"][self.0])
    }
}
