//! The largest launch that a device accepts.

use super::{RangeError, volume};

/// The largest launch that a device, or one kernel on it, accepts.
///
/// ```
/// use device_atomic::launch::{Limits, NdRange};
///
/// // A kernel with many registers may take fewer threads than its device does.
/// let mut limits = Limits::CUDA;
/// limits.threads = 512;
/// assert!(NdRange::covering(4096, 1024)?.within(limits).is_err());
/// # Ok::<(), device_atomic::launch::RangeError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Limits {
    /// The most blocks along each axis of a grid.
    pub grid: [u32; 3],
    /// The most threads along each axis of a block.
    pub block: [u32; 3],
    /// The most threads in a block, over all axes.
    pub threads: u32,
}

impl Limits {
    /// CUDA's limits, which are the same from sm_60 to sm_120. Every [`NdRange`](super::NdRange)
    /// is within them.
    ///
    /// ```
    /// assert_eq!(device_atomic::launch::Limits::CUDA.block, [1024, 1024, 64]);
    /// ```
    pub const CUDA: Self = Self::new([i32::MAX as u32, 65_535, 65_535], [1024, 1024, 64], 1024);

    /// Limits from the driver's `MAX_GRID_DIM_*`, `MAX_BLOCK_DIM_*` and `MAX_THREADS_PER_BLOCK`.
    ///
    /// ```
    /// use device_atomic::launch::Limits;
    ///
    /// let limits = Limits::new([65_535; 3], [512, 512, 64], 512);
    /// assert_eq!(limits.threads, 512);
    /// ```
    pub const fn new(grid: [u32; 3], block: [u32; 3], threads: u32) -> Self {
        Self { grid, block, threads }
    }

    pub(super) fn check_block(self, block: [u32; 3]) -> Result<(), RangeError> {
        for (axis, (size, limit)) in block.into_iter().zip(self.block).enumerate() {
            if size == 0 {
                return Err(RangeError::EmptyBlock { axis });
            }
            if size > limit {
                return Err(RangeError::BlockTooLong { axis, size, limit });
            }
        }
        if volume(block) > self.threads.into() {
            return Err(RangeError::TooManyThreads { block, limit: self.threads });
        }
        Ok(())
    }

    /// Checks the number of blocks along each axis, and returns the counts as `u32`s.
    pub(super) fn check_grid(self, counts: [u64; 3]) -> Result<[u32; 3], RangeError> {
        for (axis, (blocks, limit)) in counts.into_iter().zip(self.grid).enumerate() {
            if blocks > limit.into() {
                return Err(RangeError::GridTooLong { axis, blocks, limit });
            }
        }
        Ok(counts.map(|blocks| blocks as u32))
    }
}
