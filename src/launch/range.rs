//! A checked launch size.

use super::iter::Items;
use super::{Item, Limits, RangeError, volume};
use core::array;

/// The size of a launch: a grid of blocks of threads, within [`Limits::CUDA`].
///
/// A range with no work items is valid. CUDA refuses an empty grid, so skip the launch when
/// [`is_empty`](Self::is_empty) says so.
///
/// ```
/// use device_atomic::launch::NdRange;
///
/// let sycl = NdRange::new([640, 480, 1], [32, 8, 1])?;
/// let cuda = NdRange::from_grid([20, 60, 1], [32, 8, 1])?;
/// assert_eq!(sycl, cuda);
/// # Ok::<(), device_atomic::launch::RangeError>(())
/// ```
#[doc(alias("nd_range", "dim3"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NdRange {
    pub(super) grid: [u32; 3],
    pub(super) block: [u32; 3],
}

impl NdRange {
    /// Makes a range as SYCL does: `global` work items in all, in blocks of `local`.
    ///
    /// # Errors
    ///
    /// If `local` does not divide `global`, and in the same cases as
    /// [`from_grid`](Self::from_grid).
    ///
    /// ```
    /// # use device_atomic::launch::NdRange;
    /// assert_eq!(NdRange::new([1024, 1, 1], [256, 1, 1])?.grid(), [4, 1, 1]);
    /// assert!(NdRange::new([1000, 1, 1], [256, 1, 1]).is_err());
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    pub fn new(global: [u64; 3], local: [u32; 3]) -> Result<Self, RangeError> {
        let range = Self::rounded_up(global, local)?;
        match (0..3).find(|&axis| range.global()[axis] != global[axis]) {
            Some(axis) => {
                Err(RangeError::NotDivisible { axis, global: global[axis], local: local[axis] })
            }
            None => Ok(range),
        }
    }

    /// Makes a range as CUDA does: `grid` blocks, each of `block` threads.
    ///
    /// # Errors
    ///
    /// If the block is empty, if the block or the grid is over [`Limits::CUDA`], or if there are
    /// more than `u64::MAX` work items.
    ///
    /// ```
    /// # use device_atomic::launch::NdRange;
    /// assert_eq!(NdRange::from_grid([4, 2, 1], [256, 1, 1])?.len(), 2048);
    /// assert!(NdRange::from_grid([4, 1, 1], [256, 0, 0]).is_err());
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    pub fn from_grid(grid: [u32; 3], block: [u32; 3]) -> Result<Self, RangeError> {
        Self { grid, block }.within(Limits::CUDA)
    }

    /// The fewest blocks of `block` threads, along x, that hold `items` work items.
    ///
    /// The last block may have threads to spare. [`Item::grid_stride`] gives those no index.
    ///
    /// # Errors
    ///
    /// In the same cases as [`from_grid`](Self::from_grid).
    ///
    /// ```
    /// # use device_atomic::launch::NdRange;
    /// assert_eq!(NdRange::covering(1000, 256)?.grid(), [4, 1, 1]);
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    pub fn covering(items: u64, block: u32) -> Result<Self, RangeError> {
        Self::rounded_up([items, 1, 1], [block, 1, 1])
    }

    fn rounded_up(global: [u64; 3], block: [u32; 3]) -> Result<Self, RangeError> {
        Limits::CUDA.check_block(block)?;
        let counts = array::from_fn(|axis| global[axis].div_ceil(block[axis].into()));
        Self::from_grid(Limits::CUDA.check_grid(counts)?, block)
    }

    /// The same range, checked against a device's or a kernel's own limits.
    ///
    /// # Errors
    ///
    /// If the block or the grid is over `limits`.
    ///
    /// ```
    /// # use device_atomic::launch::{Limits, NdRange};
    /// let small = Limits::new([65_535; 3], [512, 512, 64], 512);
    /// assert!(NdRange::covering(1 << 20, 256)?.within(small).is_ok());
    /// assert!(NdRange::covering(1 << 30, 256)?.within(small).is_err());
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    pub fn within(self, limits: Limits) -> Result<Self, RangeError> {
        let Self { grid, block } = self;
        limits.check_block(block)?;
        limits.check_grid(grid.map(u64::from))?;
        if volume(grid) * volume(block) > u64::MAX.into() {
            return Err(RangeError::Overflow { grid, block });
        }
        Ok(self)
    }

    /// The number of blocks along each axis.
    ///
    /// ```
    /// # use device_atomic::launch::NdRange;
    /// assert_eq!(NdRange::new([64, 64, 1], [32, 4, 1])?.grid(), [2, 16, 1]);
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[doc(alias = "gridDim")]
    #[inline]
    pub const fn grid(self) -> [u32; 3] {
        self.grid
    }

    /// The number of threads along each axis of a block.
    ///
    /// ```
    /// # use device_atomic::launch::NdRange;
    /// assert_eq!(NdRange::covering(1000, 256)?.block(), [256, 1, 1]);
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[doc(alias("blockDim", "get_local_range"))]
    #[inline]
    pub const fn block(self) -> [u32; 3] {
        self.block
    }

    /// The number of work items along each axis.
    ///
    /// ```
    /// # use device_atomic::launch::NdRange;
    /// assert_eq!(NdRange::covering(1000, 256)?.global(), [1024, 1, 1]);
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[doc(alias = "get_global_range")]
    #[inline]
    pub fn global(self) -> [u64; 3] {
        array::from_fn(|axis| u64::from(self.grid[axis]) * u64::from(self.block[axis]))
    }

    /// The number of work items.
    ///
    /// ```
    /// # use device_atomic::launch::NdRange;
    /// assert_eq!(NdRange::new([64, 64, 2], [32, 4, 1])?.len(), 8192);
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[inline]
    pub fn len(self) -> u64 {
        volume(self.grid) as u64 * u64::from(self.block_len())
    }

    /// Whether there is nothing to launch.
    ///
    /// ```
    /// # use device_atomic::launch::NdRange;
    /// assert!(NdRange::covering(0, 256)?.is_empty());
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[inline]
    pub fn is_empty(self) -> bool {
        self.grid.contains(&0)
    }

    /// The work item with this [`index`](Item::index), if the range has one. With it, a thread
    /// pool can divide `0..len()` among its threads.
    ///
    /// ```
    /// # use device_atomic::launch::NdRange;
    /// let range = NdRange::covering(1024, 256)?;
    /// assert_eq!(range.item(300).map(|item| item.block_id()), Some([1, 0, 0]));
    /// assert_eq!(range.item(1024), None);
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[inline]
    pub fn item(self, index: u64) -> Option<Item> {
        (index < self.len()).then(|| Item::at(self, index))
    }

    /// The work items that a kernel launched over this range would see, block by block. Skipping
    /// and counting take constant time.
    ///
    /// ```
    /// # use device_atomic::launch::NdRange;
    /// let range = NdRange::new([2, 2, 1], [2, 1, 1])?;
    /// let ids: Vec<_> = range.items().map(|item| item.global_id()).collect();
    /// assert_eq!(ids, [[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]]);
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[inline]
    pub fn items(self) -> impl DoubleEndedIterator<Item = Item> + Clone {
        Items { range: self, indices: 0..self.len() }
    }

    /// The number of threads in a block.
    ///
    /// ```
    /// # use device_atomic::launch::NdRange;
    /// assert_eq!(NdRange::new([64, 64, 1], [32, 4, 1])?.block_len(), 128);
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[inline]
    pub fn block_len(self) -> u32 {
        volume(self.block) as u32
    }
}
