//! One atomic location.

use super::{Groups, NoWarp, Platform};
use crate::algorithm::{Operation, cas};
use crate::bits::{Bits, Format, Op, Subnormals};
use core::sync::atomic::Ordering;

/// What a caller wants back from a read-modify-write: the old bits, or `()`.
pub trait Returned<B>: Copy {
    /// `Some` if the caller discards the old bits, so that the operation need not read them.
    const DISCARDED: Option<Self>;

    fn from_old(old: B) -> Self;
}

impl<B: Bits> Returned<B> for B {
    const DISCARDED: Option<Self> = None;

    #[inline]
    fn from_old(old: B) -> Self {
        old
    }
}

impl<B> Returned<B> for () {
    const DISCARDED: Option<Self> = Some(());

    #[inline]
    fn from_old(_: B) {}
}

/// A handle on one atomic location.
///
/// A platform must load and compare-exchange. All else has a default built from those two, which it
/// overrides where it has an instruction. Orderings arrive checked, and are met or strengthened.
pub trait Word: Copy {
    type Bits: Bits;
    type Platform: Platform;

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

    /// The same word, for a hot address: its compare-exchange loops back off.
    #[inline]
    fn with_backoff(self) -> Self {
        self
    }

    /// The same word, for an operation whose result the user never gets. That cannot acquire, even
    /// if it is made of loads.
    #[inline]
    fn discarding(self) -> Self {
        self
    }

    /// A fence of any ordering but Relaxed, at this word's scope.
    fn fence(self, order: Ordering);

    /// Whether a loop should back off after a failed exchange.
    fn backs_off(self) -> bool;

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
    fn rmw<R: Returned<Self::Bits>>(self, op: Op, operand: Self::Bits, order: Ordering) -> R {
        cas::rmw(self, order, |old| old.apply(op, operand))
    }

    /// Adds as IEEE 754 does, unless subnormals may be flushed.
    #[inline]
    fn add_float<F, R>(self, operand: Self::Bits, order: Ordering, _: Subnormals) -> R
    where
        F: Format<Bits = Self::Bits>,
        R: Returned<Self::Bits>,
    {
        cas::rmw(self, order, |old| Self::Platform::sum::<F>(old, operand))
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
    fn rmw_after_load(self, op: impl Operation<Self::Bits>, operand: Self::Bits) {
        op.run(self, operand, Ordering::Relaxed)
    }

    /// Whether the hardware merges a warp's integer operations here faster than `peers` could.
    #[inline]
    fn merges_in_hardware(self) -> bool {
        false
    }

    /// The lanes that are here now with the same `key`, grouped by their words, if some share one.
    ///
    /// Each one's earlier accesses to its word come before what any of its group does to it next.
    #[inline]
    fn peers(self, _key: u64) -> Option<impl Groups> {
        None::<NoWarp>
    }
}
