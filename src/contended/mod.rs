//! Views of cells that are faster when many threads update the same address.

mod bitwise;
mod extreme;
mod halves;
mod number;
mod slice;
mod update;

pub(crate) use halves::is_half;
pub use slice::ContendedSlice;

use crate::algorithm::merge;
use crate::contract::{Operation, Word};
use crate::scope::{Scope, System};
use crate::space::{Generic, Space};
use crate::value::repr::{BitsOf, encode};
use crate::{DeviceAtomic, Value};
use core::fmt;

/// A view of a cell that many threads update at once. Its operations are atomic, but they do not
/// order any other memory access.
///
/// That allows optimizations which the cell's own methods cannot make:
///
/// - Lanes of a warp that are on the same cell combine their operands, and make one atomic.
///   That needs sm_70.
/// - Min, max, and, or, multiply and update read first, and skip a write that would change nothing.
/// - On a host, compare-exchange loops back off after a failure. On a GPU they always do.
///
/// A call returns only once its update is made, so the caller's later accesses to the cell see it.
///
/// Integer, min and max results are those of some serial order. Float operands may be added to each
/// other first, so a sum may round differently. These operations do not release or acquire
/// anything, even next to a fence.
///
/// ```
/// use device_atomic::DeviceAtomic;
///
/// let largest = DeviceAtomic::new(0);
/// std::thread::scope(|threads| {
///     for part in [[3, 9, 4], [7, 1, 8]] {
///         let largest = largest.contended();
///         threads.spawn(move || part.map(|value| largest.store_max(value)));
///     }
/// });
/// assert_eq!(largest.into_inner(), 9);
/// ```
#[derive(Clone, Copy)]
#[must_use = "a view does nothing until one of its methods is called"]
pub struct Contended<'a, T: Value, S = System, A = Generic> {
    cell: &'a DeviceAtomic<T, S, A>,
}

impl<T: Value, S: Scope, A: Space> DeviceAtomic<T, S, A> {
    /// Returns a view that is faster when many threads update this cell at once. Its operations do
    /// not order other memory accesses.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let hits = DeviceAtomic::new(0_u32);
    /// hits.contended().store_add(1);
    /// assert_eq!(hits.into_inner(), 1);
    /// ```
    #[inline]
    pub const fn contended(&self) -> Contended<'_, T, S, A> {
        Contended { cell: self }
    }
}

impl<T: Value, S: Scope, A: Space> Contended<'_, T, S, A> {
    #[inline]
    #[track_caller]
    fn word(self) -> impl Word<Bits = BitsOf<T>> {
        self.cell.word().with_backoff()
    }

    #[inline(always)]
    #[track_caller]
    fn fetch(&self, op: impl Operation<BitsOf<T>>, operand: T) -> T {
        DeviceAtomic::<T>::value(merge::rmw(self.word(), op, encode(operand)))
    }

    #[inline(always)]
    #[track_caller]
    fn reduce(&self, op: impl Operation<BitsOf<T>>, operand: T) {
        merge::rmw(self.word(), op, encode(operand))
    }
}

impl<T: Value + fmt::Debug, S: Scope, A: Space> fmt::Debug for Contended<'_, T, S, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cell.fmt(f)
    }
}
