//! One thread of a launch.

use super::NdRange;
use super::iter::Stride;
use crate::contract::Ids;
use core::array;

/// A work item: one thread of a launch, with its ids.
///
/// A kernel gets its own from [`Item::current`], and a host gets them all from
/// [`NdRange::items`]. So a function that takes an `Item` runs on both.
///
/// ```
/// use device_atomic::launch::NdRange;
///
/// let range = NdRange::from_grid([2, 2, 1], [4, 2, 1])?;
/// let last = range.items().next_back().unwrap();
/// assert_eq!((last.block_id(), last.local_id()), ([1, 1, 0], [3, 1, 0]));
/// # Ok::<(), device_atomic::launch::RangeError>(())
/// ```
#[doc(alias = "nd_item")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Item {
    pub(super) range: NdRange,
    pub(super) block: [u32; 3],
    pub(super) local: [u32; 3],
    /// How many adjacent indices [`grid_stride`](Self::grid_stride) yields at a time.
    #[cfg(device_atomic_cpu)]
    run_len: u64,
}

/// The iterator of [`Item::grid_stride`].
#[cfg(device_atomic_cpu)]
pub(crate) type GridStride = super::runs::Runs;
#[cfg(not(device_atomic_cpu))]
pub(crate) type GridStride = Stride;

impl Item {
    #[inline]
    pub(crate) fn from_ids(ids: Ids) -> Self {
        let range = NdRange { grid: ids.grid_size, block: ids.block_size };
        Self {
            range,
            block: ids.block,
            local: ids.local,
            #[cfg(device_atomic_cpu)]
            run_len: 1,
        }
    }

    /// Only the CPU executor has runs of more than one index.
    #[cfg(any(not(device_atomic_platform = "host"), device_atomic_cpu, doc))]
    #[inline]
    pub(crate) fn with_run_len(self, _run_len: u64) -> Self {
        #[cfg(device_atomic_cpu)]
        return Self { run_len: _run_len, ..self };
        #[cfg(not(device_atomic_cpu))]
        self
    }

    /// The item with this `index`, which must be less than `range.len()`.
    #[inline]
    pub(super) fn at(range: NdRange, index: u64) -> Self {
        let threads = u64::from(range.block_len());
        Self::from_ids(Ids {
            grid_size: range.grid,
            block_size: range.block,
            block: unflatten(index / threads, range.grid),
            local: unflatten(index % threads, range.block),
        })
    }

    /// The launch that this item is part of.
    ///
    /// ```
    /// # use device_atomic::launch::NdRange;
    /// let range = NdRange::covering(64, 32)?;
    /// assert!(range.items().all(|item| item.range() == range));
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[inline]
    pub const fn range(self) -> NdRange {
        self.range
    }

    /// The position of the item's block in the grid.
    ///
    /// ```
    /// # use device_atomic::launch::NdRange;
    /// let item = NdRange::covering(96, 32)?.item(70).unwrap();
    /// assert_eq!(item.block_id(), [2, 0, 0]);
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[doc(alias("blockIdx", "get_group"))]
    #[inline]
    pub const fn block_id(self) -> [u32; 3] {
        self.block
    }

    /// The number of the item's block in the grid, with x counting fastest.
    ///
    /// ```
    /// # use device_atomic::launch::NdRange;
    /// let item = NdRange::from_grid([3, 2, 1], [8, 1, 1])?.item(35).unwrap();
    /// assert_eq!((item.block_id(), item.block_index()), ([1, 1, 0], 4));
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[doc(alias = "get_group_linear_id")]
    #[inline]
    pub fn block_index(self) -> u64 {
        flatten(self.block, self.range.grid)
    }

    /// The item's position in its block.
    ///
    /// ```
    /// # use device_atomic::launch::NdRange;
    /// let item = NdRange::covering(96, 32)?.item(70).unwrap();
    /// assert_eq!(item.local_id(), [6, 0, 0]);
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[doc(alias("threadIdx", "get_local_id"))]
    #[inline]
    pub const fn local_id(self) -> [u32; 3] {
        self.local
    }

    /// The item's position in the whole range.
    ///
    /// ```
    /// # use device_atomic::launch::NdRange;
    /// let item = NdRange::new([8, 8, 1], [4, 4, 1])?.item(21).unwrap();
    /// assert_eq!(item.global_id(), [5, 1, 0]);
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[doc(alias = "get_global_id")]
    #[inline]
    pub fn global_id(self) -> [u64; 3] {
        array::from_fn(|axis| {
            let before = u64::from(self.block[axis]) * u64::from(self.range.block[axis]);
            before + u64::from(self.local[axis])
        })
    }

    /// The item's number in its block. A warp's lanes have adjacent numbers.
    ///
    /// ```
    /// # use device_atomic::launch::NdRange;
    /// let item = NdRange::new([8, 8, 1], [4, 4, 1])?.item(21).unwrap();
    /// assert_eq!((item.local_id(), item.local_index()), ([1, 1, 0], 5));
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[doc(alias = "get_local_linear_id")]
    #[inline]
    pub fn local_index(self) -> u32 {
        flatten(self.local, self.range.block) as u32
    }

    /// The item's number in the whole range. It counts block by block, so that a warp has adjacent
    /// numbers whatever the block's shape.
    ///
    /// ```
    /// # use device_atomic::launch::NdRange;
    /// let range = NdRange::new([8, 8, 1], [4, 4, 1])?;
    /// assert!(range.items().map(|item| item.index()).eq(0..64));
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[doc(alias = "thread_rank")]
    #[inline]
    pub fn index(self) -> u64 {
        let before = self.block_index() * u64::from(self.range.block_len());
        before + u64::from(self.local_index())
    }

    /// This item's share of `0..len`. Every index goes to exactly one item of the range, whatever
    /// its size, and adjacent items get adjacent indices.
    ///
    /// ```
    /// # use device_atomic::launch::NdRange;
    /// let item = NdRange::covering(64, 32)?.item(40).unwrap();
    /// assert!(item.grid_stride(200).eq([40, 104, 168]));
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[inline]
    pub fn grid_stride(self, len: usize) -> impl Iterator<Item = usize> + Clone {
        self.stride(len)
    }

    #[inline]
    pub(crate) fn stride(self, len: usize) -> GridStride {
        #[cfg(device_atomic_cpu)]
        return GridStride::new(self.index(), self.range.len(), self.run_len, len);
        #[cfg(not(device_atomic_cpu))]
        GridStride::new(self.index(), self.range.len(), len)
    }

    /// This item's share of `0..len`, when each block covers the whole of `0..len` by itself. Use
    /// it to loop over a block's shared memory.
    ///
    /// ```
    /// # use device_atomic::launch::NdRange;
    /// let item = NdRange::covering(64, 32)?.item(40).unwrap();
    /// assert!(item.block_stride(100).eq([8, 40, 72]));
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[inline]
    pub fn block_stride(self, len: usize) -> impl Iterator<Item = usize> + Clone {
        Stride::new(self.local_index().into(), self.range.block_len().into(), len)
    }
}

#[inline]
fn flatten(id: [u32; 3], size: [u32; 3]) -> u64 {
    let ([x, y, z], [width, height, _]) = (id.map(u64::from), size.map(u64::from));
    (z * height + y) * width + x
}

#[inline]
fn unflatten(index: u64, size: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = size.map(u64::from);
    [index % width, index / width % height, index / width / height].map(|id| id as u32)
}
