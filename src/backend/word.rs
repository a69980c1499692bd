//! The contract between the algorithms and the memory that they run on.

use super::float::{Format, Subnormals};
use super::warp::{Groups, Nobody};
use super::{Bits, Op, Operation, Reply, cas};
use core::sync::atomic::Ordering;

/// A handle on one atomic location.
///
/// A backend must load and compare-exchange. All else has a default built from those two, which it
/// overrides where it has an instruction. Orderings arrive checked, and are met or strengthened.
pub trait Word: Copy {
    type Bits: Bits;

    /// Whether integer min and max are single instructions, and so worth using for floats.
    const NATIVE_MIN_MAX: bool = false;

    fn load(self, order: Ordering) -> Self::Bits;

    fn compare_exchange(
        self,
        current: Self::Bits,
        new: Self::Bits,
        success: Ordering,
        failure: Ordering,
    ) -> Result<Self::Bits, Self::Bits>;

    /// A fence of any ordering but Relaxed, at this word's scope.
    fn fence(self, order: Ordering);

    /// Whether a loop should back off after a failed exchange.
    fn is_patient(self) -> bool;

    #[inline]
    fn compare_exchange_weak(
        self,
        current: Self::Bits,
        new: Self::Bits,
        success: Ordering,
        failure: Ordering,
    ) -> Result<Self::Bits, Self::Bits> {
        self.compare_exchange(current, new, success, failure)
    }

    #[inline]
    fn try_update(
        self,
        set: Ordering,
        fetch: Ordering,
        f: impl FnMut(Self::Bits) -> Option<Self::Bits>,
    ) -> Result<Self::Bits, Self::Bits> {
        cas::try_update(self, set, fetch, f)
    }

    /// [`try_update`](Self::try_update) for an `f` that is pure, and always gives a value.
    #[inline]
    fn update(self, order: Ordering, f: impl Fn(Self::Bits) -> Self::Bits) -> Self::Bits {
        let (Ok(old) | Err(old)) = self.try_update(order, Ordering::Relaxed, |old| Some(f(old)));
        old
    }

    #[inline]
    fn store(self, value: Self::Bits, order: Ordering) {
        self.rmw(Op::Swap, value, order)
    }

    /// Applies `op`, and writes even if the value stays the same.
    #[inline]
    fn rmw<R: Reply<Self::Bits>>(self, op: Op, operand: Self::Bits, order: Ordering) -> R {
        cas::rmw(self, order, |old| old.apply(op, operand))
    }

    /// Adds as IEEE 754 does, unless subnormals may be flushed.
    #[inline]
    fn add_float<F, R>(self, operand: Self::Bits, order: Ordering, _: Subnormals) -> R
    where
        F: Format<Bits = Self::Bits>,
        R: Reply<Self::Bits>,
    {
        cas::rmw(self, order, |old| F::sum(old, operand))
    }

    /// Adds to this word and the `N - 1` after it, Relaxed, if one instruction can.
    /// Returns whether it did.
    ///
    /// # Safety
    ///
    /// All `N` words must be open to the same accesses as this one.
    #[inline]
    unsafe fn try_add_vector<F, const N: usize>(self, _: [Self::Bits; N], _: Subnormals) -> bool
    where
        F: Format<Bits = Self::Bits>,
    {
        false
    }

    /// Runs `op`, Relaxed and with no result, on a word that the caller has just read.
    #[inline]
    fn follow_read(self, op: impl Operation<Self::Bits>, operand: Self::Bits) {
        op.run(self, operand, Ordering::Relaxed)
    }

    /// Whether an integer operation here costs less than looking for lanes to share it with.
    #[inline]
    fn is_cheap(self) -> bool {
        false
    }

    /// The lanes that are here now with the same `key`, grouped by their words, if some share one.
    #[inline]
    fn peers(self, _key: u64) -> Option<impl Groups> {
        None::<Nobody>
    }
}
