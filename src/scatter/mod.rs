//! Many updates to an array of cells, merged before they go to memory.
//!
//! A block merges its updates in shared memory, and a host thread merges them on its stack. So even
//! the most often updated cell gets only a few atomics from each block or thread.
//!
//! If a kernel's main work is to scatter, use [`GridScatter`]. The functions here
//! involve only one block, and take their updates from anywhere in a closure.
//!
//! ```
//! use device_atomic::launch::{Item, NdRange};
//! use device_atomic::{DeviceAtomic, scatter};
//!
//! /// A kernel can call this as it stands.
//! fn count(item: Item, bytes: &[u8], counts: &[DeviceAtomic<u32>]) {
//!     scatter::add(item, counts, |bins| {
//!         for at in item.grid_stride(bytes.len()) {
//!             bins.put(bytes[at].into(), 1);
//!         }
//!     });
//! }
//!
//! let mut counts = [0; 256];
//! let cells = DeviceAtomic::from_mut_slice(&mut counts);
//! NdRange::covering(2, 1)?.items().for_each(|item| count(item, b"abracadabra", cells));
//! assert_eq!(counts[usize::from(b'a')], 5);
//! # Ok::<(), device_atomic::launch::RangeError>(())
//! ```
//!
//! # Rules
//!
//! - Every thread of the block calls the function, with the same cells. Inside it, any of them may
//!   call [`Bins::put`], any number of times. It needs sm_70, as a barrier does.
//! - When it returns, all of the block's updates have been applied. Until then, any of them may or
//!   may not have been. They are atomic and Relaxed, and do not order other accesses.
//! - Integer, min and max results are those of some serial order. Float operands may be added to
//!   each other first, so a sum may round differently. Totals of `f16` and `bf16` are kept and
//!   added to their cell in `f32`. For reproducible sums, scatter to [`ExactSum`](crate::ExactSum)s
//!   or [`FixedSum`](crate::FixedSum)s.
//! - Each call clears and reads all of its [`Memory`], so give each thread many updates: launch a
//!   grid that fills the GPU once, or a few blocks for each core.

mod arena;
mod bins;
mod bounds;
mod cells;
mod copies;
mod grid;
mod memory;
mod partials;
mod reduction;
mod runs;
mod sums;
mod table;
mod target;

pub use bins::Bins;
pub use grid::GridScatter;
pub use memory::{Budget, Dynamic, Lent, Memory};
pub use reduction::{Add, And, Max, Min, Or};
pub use target::Target;

/// Calls `body`, adds the values that it puts to `cells`, and returns its result.
///
/// `memory` is usually the thread's [`Item`](crate::launch::Item). The cells are numbers,
/// [`rows`] of them, or sums: see [`Target`].
///
/// ```
/// # use device_atomic::{ExactSum, launch::NdRange, scatter};
/// # let item = NdRange::covering(1, 1)?.item(0).unwrap();
/// let sums = [const { ExactSum::<f32>::new() }; 2];
/// scatter::add(item, &sums, |bins| bins.put_all([(1, 1e30), (1, 0.5), (1, -1e30)]));
/// assert_eq!(sums[1].value(), 0.5);
/// # Ok::<(), device_atomic::launch::RangeError>(())
/// ```
#[doc(alias("histogram", "index_add", "bincount"))]
#[inline(always)]
#[track_caller]
pub fn add<C: Target<Add>, R>(
    memory: impl Memory,
    cells: &[C],
    body: impl FnOnce(&Bins<'_, C, Add>) -> R,
) -> R {
    bins::open(memory, cells, body)
}

/// Like [`add`], but each cell keeps the least of its values.
///
/// ```
/// # use device_atomic::{DeviceAtomic, launch::NdRange, scatter};
/// # let item = NdRange::covering(1, 1)?.item(0).unwrap();
/// let mut depths = [9.0; 2];
/// let cells = DeviceAtomic::from_mut_slice(&mut depths);
/// scatter::min(item, cells, |bins| bins.put_all([(1, 4.0), (1, f32::NAN), (1, 6.0)]));
/// assert_eq!(depths, [9.0, 4.0]);
/// # Ok::<(), device_atomic::launch::RangeError>(())
/// ```
#[inline(always)]
#[track_caller]
pub fn min<C: Target<Min>, R>(
    memory: impl Memory,
    cells: &[C],
    body: impl FnOnce(&Bins<'_, C, Min>) -> R,
) -> R {
    bins::open(memory, cells, body)
}

/// Like [`add`], but each cell keeps the greatest of its values.
///
/// ```
/// # use device_atomic::{DeviceAtomic, launch::NdRange, scatter};
/// # let item = NdRange::covering(1, 1)?.item(0).unwrap();
/// let mut peaks = [0; 2];
/// let cells = DeviceAtomic::from_mut_slice(&mut peaks);
/// scatter::max(item, cells, |bins| bins.put_all([(0, -3), (1, 7), (1, 5)]));
/// assert_eq!(peaks, [0, 7]);
/// # Ok::<(), device_atomic::launch::RangeError>(())
/// ```
#[inline(always)]
#[track_caller]
pub fn max<C: Target<Max>, R>(
    memory: impl Memory,
    cells: &[C],
    body: impl FnOnce(&Bins<'_, C, Max>) -> R,
) -> R {
    bins::open(memory, cells, body)
}

/// Like [`add`], but combines each cell with its values by bitwise or.
///
/// ```
/// # use device_atomic::{DeviceAtomic, launch::NdRange, scatter};
/// # let item = NdRange::covering(1, 1)?.item(0).unwrap();
/// let mut seen = [false; 4];
/// scatter::or(item, DeviceAtomic::from_mut_slice(&mut seen), |bins| bins.put(2, true));
/// assert_eq!(seen, [false, false, true, false]);
/// # Ok::<(), device_atomic::launch::RangeError>(())
/// ```
#[inline(always)]
#[track_caller]
pub fn or<C: Target<Or>, R>(
    memory: impl Memory,
    cells: &[C],
    body: impl FnOnce(&Bins<'_, C, Or>) -> R,
) -> R {
    bins::open(memory, cells, body)
}

/// Like [`add`], but combines each cell with its values by bitwise and.
///
/// ```
/// # use device_atomic::{DeviceAtomic, launch::NdRange, scatter};
/// # let item = NdRange::covering(1, 1)?.item(0).unwrap();
/// let mut masks = [0b1111_u32; 2];
/// let cells = DeviceAtomic::from_mut_slice(&mut masks);
/// scatter::and(item, cells, |bins| bins.put_all([(0, 0b0110), (0, 0b0011)]));
/// assert_eq!(masks, [0b0010, 0b1111]);
/// # Ok::<(), device_atomic::launch::RangeError>(())
/// ```
#[inline(always)]
#[track_caller]
pub fn and<C: Target<And>, R>(
    memory: impl Memory,
    cells: &[C],
    body: impl FnOnce(&Bins<'_, C, And>) -> R,
) -> R {
    bins::open(memory, cells, body)
}

/// Views `cells` as rows of `N`, so that one [`put`](Bins::put) updates `N` adjacent cells.
///
/// A whole row needs only one table lookup, and floats are written with the vector adds of
/// [`ContendedSlice`](crate::ContendedSlice). On a GPU, divide a long row among threads. For
/// example, with `N = 4` and an embedding of width 128, part `p` of token `t` is row `32 * t + p`.
///
/// # Panics
///
/// If the number of cells is not a multiple of `N`.
///
/// ```
/// # use device_atomic::{DeviceAtomic, launch::NdRange, scatter};
/// # let item = NdRange::covering(1, 1)?.item(0).unwrap();
/// let mut gradient = [0.0_f32; 4];
/// let rows = scatter::rows(DeviceAtomic::from_mut_slice(&mut gradient));
/// scatter::add(item, rows, |bins| bins.put(1, [0.5, 2.0]));
/// assert_eq!(gradient, [0.0, 0.0, 0.5, 2.0]);
/// # Ok::<(), device_atomic::launch::RangeError>(())
/// ```
#[inline]
#[track_caller]
pub fn rows<const N: usize, C>(cells: &[C]) -> &[[C; N]] {
    const { assert!(N > 0, "device-atomic: a row needs at least one cell") };
    let len = cells.len();
    assert!(len % N == 0, "{len} cells are not a whole number of rows of {N}");
    // SAFETY: the rows cover the cells exactly, and an array has its elements' layout.
    unsafe { core::slice::from_raw_parts(cells.as_ptr().cast(), len / N) }
}
