//! A scatter in which all the blocks of a launch work together.

mod batch;
mod drain;
mod feed;
mod hot;
mod lists;
mod many;
mod run;
mod share;
mod sink;

use super::{Add, And, Max, Min, Or, Target};
use crate::DeviceAtomic;
use crate::launch::{Grid, Item};
use crate::scope::Device;
use crate::space::Global;

/// Applies the updates of a whole launch to an array of cells. It gains most on thousands of cells or more.
///
/// A `#[kernel]` that takes one is launched as for a [`Grid`], and the launch takes no argument for it.
/// The launch also picks the block size, the shared memory and the scratch memory.
///
/// ```
/// # #[cfg(feature = "kernel")] {
/// use device_atomic::prelude::*;
///
/// #[kernel]
/// fn degrees(scatter: GridScatter, ends: &[u32], counts: &[DeviceAtomic<u32>]) {
///     scatter.add(counts, ends.len(), |at| (ends[at] as usize, 1));
/// }
///
/// let executor = Executor::cpu();
/// let (ends, mut counts) = (executor.upload(&[2, 0, 2]).unwrap(), executor.zeros(3).unwrap());
/// degrees::launch(&executor, Strided(3), &ends, &mut counts).unwrap();
/// assert_eq!(counts.to_vec().unwrap(), [1, 0, 2]);
/// # }
/// ```
///
/// # Rules
///
/// - Every thread of the launch makes the same call, with the same cells and `len`.
/// - `update` is called once for each of `0..len`, in some thread. It returns an index and a value, or an
///   `Option` of them. It must not call a collective.
/// - The call uses all of the block's dynamic shared memory, so it cannot be inside
///   [`with_dynamic_shared`](Item::with_dynamic_shared).
/// - It ends with the grid's barrier, so every thread then sees all the updates.
/// - Any block may apply any update, so the cells' scope must cover the launch.
/// - Results are as for [`scatter::add`](super::add), except that all the `f16` or `bf16` operands of a
///   cell are summed in `f32`, and the cell is rounded once.
#[derive(Clone, Copy, Debug)]
pub struct GridScatter<'a> {
    grid: Grid<'a>,
    scratch: &'a [DeviceAtomic<u64, Device, Global>],
    totals: &'a [DeviceAtomic<f32, Device, Global>],
}

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident: $op:ty, $start:literal => $end:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// # Panics
        ///
        /// If an index is out of bounds. That update goes nowhere, and others may be lost with the launch.
        ///
        /// ```
        /// # use device_atomic::{launch::GridState, prelude::*};
        /// # let (item, state) = (NdRange::covering(1, 1).unwrap().item(0).unwrap(), GridState::new());
        /// # let scatter = GridScatter::new(Grid::new(item, &state), &[], &[]);
        #[doc = concat!("let mut cells = [", $start, "_u32; 2];")]
        #[doc = concat!("scatter.", stringify!($name), "(DeviceAtomic::from_mut_slice(&mut cells), 2, |at| (1, [6, 3][at]));")]
        #[doc = concat!("assert_eq!(cells, [", $start, ", ", $end, "]);")]
        /// ```
        #[inline(always)]
        #[track_caller]
        pub fn $name<C: Target<$op>, U: Into<Option<(usize, C::Operand)>>>(
            self,
            cells: &[C],
            len: usize,
            mut update: impl FnMut(usize) -> U,
        ) {
            run::run(self, cells, len, #[inline(always)] move |at| update(at).into());
        }
    )*};
}

impl<'a> GridScatter<'a> {
    /// The scatter of `grid`, for a launch that does not go through `#[kernel]`.
    ///
    /// Every thread passes the same memory, whose contents do not matter. `scratch` may have any length:
    /// ten bytes for each update is enough, or twenty for cells of 8 bytes. `totals` is only for adding to
    /// `f16` or `bf16`, which panics unless it is as long as the cells.
    ///
    /// ```
    /// use device_atomic::{launch::GridState, prelude::*};
    ///
    /// let (item, state) = (NdRange::covering(1, 1)?.item(0).unwrap(), GridState::new());
    /// let scatter = GridScatter::new(Grid::new(item, &state), &[], &[]);
    /// # Ok::<(), launch::RangeError>(())
    /// ```
    #[inline]
    pub const fn new(
        grid: Grid<'a>,
        scratch: &'a [DeviceAtomic<u64, Device, Global>],
        totals: &'a [DeviceAtomic<f32, Device, Global>],
    ) -> Self {
        Self { grid, scratch, totals }
    }

    /// The grid, for a kernel that also needs its barrier.
    ///
    /// ```
    /// # use device_atomic::{launch::GridState, prelude::*};
    /// # let (item, state) = (NdRange::covering(1, 1).unwrap().item(0).unwrap(), GridState::new());
    /// # let scatter = GridScatter::new(Grid::new(item, &state), &[], &[]);
    /// scatter.grid().barrier();
    /// ```
    #[inline]
    pub const fn grid(self) -> Grid<'a> {
        self.grid
    }

    #[inline(always)]
    const fn item(self) -> Item {
        self.grid.item()
    }

    operations! {
        /// Adds each value to the cell at its index.
        add: Add, 5 => 14;
        /// Leaves in each cell the least of its values.
        min: Min, 5 => 3;
        /// Leaves in each cell the greatest of its values.
        max: Max, 5 => 6;
        /// Combines each cell with its values by bitwise or.
        or: Or, 8 => 15;
        /// Combines each cell with its values by bitwise and.
        and: And, 7 => 2;
    }
}
