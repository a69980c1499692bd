//! A barrier for all the threads of a launch.

use super::Item;
use crate::DeviceAtomic;
use crate::Ordering::{AcqRel, Acquire};
use crate::cell::Polls;
use crate::scope::Device;
use crate::space::Generic;

/// The bit of the barrier's word that flips each time it opens.
const PHASE: u32 = 1 << 31;

/// The memory of a [`Grid`]'s barrier. It starts as zeros, and can serve one launch after another.
///
/// ```
/// static STATE: device_atomic::launch::GridState = device_atomic::launch::GridState::new();
/// ```
#[derive(Debug, Default)]
#[repr(transparent)]
pub struct GridState(DeviceAtomic<u32>);

impl GridState {
    /// A barrier at which no block has arrived.
    ///
    /// ```
    /// let state = device_atomic::launch::GridState::new();
    /// ```
    #[inline]
    pub const fn new() -> Self {
        Self(DeviceAtomic::new(0))
    }
}

/// A launch whose blocks all run at once, as one of its threads sees it.
///
/// A `#[kernel]` that takes a `Grid` is launched cooperatively, and the launch takes no argument for it.
/// `Strided` then picks a shape that fits the device. An `NdRange` with more blocks is refused.
///
/// ```
/// # #[cfg(feature = "kernel")] {
/// use device_atomic::prelude::*;
///
/// #[kernel]
/// fn normalize(grid: Grid, total: &DeviceAtomic<f32>, mut values: Output<f32>) {
///     total.store_add(values.reborrow().map(|(_, value)| *value).sum(), Relaxed);
///     grid.barrier();
///     let total = total.load(Relaxed);
///     values.for_each(|(_, value)| *value /= total);
/// }
///
/// let executor = Executor::cpu();
/// let mut values = executor.upload(&[1.0, 3.0]).unwrap();
/// normalize::launch(&executor, Strided(2), &mut executor.zeros(1).unwrap(), &mut values).unwrap();
/// assert_eq!(values.to_vec().unwrap(), [0.25, 0.75]);
/// # }
/// ```
#[doc(alias = "grid_group")]
#[derive(Clone, Copy, Debug)]
pub struct Grid<'a> {
    item: Item,
    arrivals: &'a DeviceAtomic<u32, Device, Generic>,
}

impl<'a> Grid<'a> {
    /// The grid of `item`, for a launch that does not go through `#[kernel]`.
    ///
    /// Every thread passes the same `state`. The barrier hangs unless all the blocks run at once.
    ///
    /// ```
    /// use device_atomic::launch::{Grid, GridState, NdRange};
    ///
    /// let (range, state) = (NdRange::covering(3, 1)?, &GridState::new());
    /// std::thread::scope(|threads| {
    ///     for item in range.items() {
    ///         threads.spawn(move || Grid::new(item, state).barrier());
    ///     }
    /// });
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[inline]
    pub const fn new(item: Item, state: &'a GridState) -> Self {
        // SAFETY: the threads of a launch are on one device, and nothing else can reach the cell.
        Self { item, arrivals: unsafe { state.0.assume() } }
    }

    /// The calling thread.
    ///
    /// ```
    /// # use device_atomic::launch::{Grid, GridState, NdRange};
    /// # let item = NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(Grid::new(item, &GridState::new()).item(), item);
    /// ```
    #[inline]
    pub const fn item(self) -> Item {
        self.item
    }

    /// Waits until every thread of the launch has called it. None may have ended.
    ///
    /// Whatever any thread did before the barrier happens before whatever any of them does after it.
    ///
    /// ```
    /// # use device_atomic::launch::{Grid, GridState, NdRange};
    /// # let item = NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// Grid::new(item, &GridState::new()).barrier();
    /// ```
    #[doc(alias = "sync")]
    #[inline]
    #[track_caller]
    pub fn barrier(self) {
        let Self { item, arrivals } = self;
        item.barrier();
        let others = item.range().grid().into_iter().product::<u32>() - 1;
        if others == 0 {
            return;
        }
        if item.local_id() == [0; 3] {
            // The blocks add `PHASE` in all. So the last one flips that bit, and leaves the rest at zero.
            let share = if item.block_id() == [0; 3] { PHASE - others } else { 1 };
            let before = arrivals.fetch_add(share, AcqRel);
            let is_open = |now: u32| (now ^ before) & PHASE != 0;
            if !is_open(before.wrapping_add(share)) {
                let mut polls = Polls::new::<Self>(None);
                polls.begin();
                while !is_open(arrivals.load(Acquire)) {
                    polls.pause_for(0);
                    polls.begin();
                }
            }
        }
        item.barrier();
    }
}
