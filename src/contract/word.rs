//! One atomic location.

use super::{Groups, NoWarp, Operation, Platform, cas};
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
/// A platform must implement the load and the compare-exchange. Every other operation has a default
/// that is built from those two, and a platform overrides it if it has an instruction. Callers have
/// already checked that each ordering is valid, and the platform must meet or strengthen it.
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

    /// The same word, set up for a contended address: its compare-exchange loops back off.
    #[inline]
    fn with_backoff(self) -> Self {
        self
    }

    /// The same word, marked for an operation whose result the user never sees. Such an operation
    /// must not count as an acquire, even if it is implemented with loads.
    #[inline]
    fn discarding(self) -> Self {
        self
    }

    /// A fence of any ordering but Relaxed, at this word's scope.
    fn fence(self, order: Ordering);

    /// Whether a loop should back off after a failed compare-exchange.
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

    /// Like [`try_update`](Self::try_update), for an `f` that has no side effects and always
    /// returns a value.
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

    /// Adds a float as IEEE 754 specifies, except that the last argument may allow subnormals to be
    /// flushed to zero.
    #[inline]
    fn add_float<F, R>(self, operand: Self::Bits, order: Ordering, _: Subnormals) -> R
    where
        F: Format<Bits = Self::Bits>,
        R: Returned<Self::Bits>,
    {
        cas::rmw(self, order, |old| Self::Platform::sum::<F>(old, operand))
    }

    /// Adds to this word and the `N - 1` words after it, with Relaxed ordering, if the platform has
    /// one instruction for that. Returns whether it did.
    ///
    /// # Safety
    ///
    /// Each of the `N` words must be valid for the same accesses as this one.
    #[inline]
    unsafe fn try_add_vector<F, const N: usize>(self, _: [Self::Bits; N], _: Subnormals) -> bool
    where
        F: Format<Bits = Self::Bits>,
    {
        false
    }

    /// Runs `op` with Relaxed ordering and discards the result. The caller has just loaded the
    /// word.
    #[inline]
    fn rmw_after_load(self, op: impl Operation<Self::Bits>, operand: Self::Bits) {
        op.run(self, operand, Ordering::Relaxed)
    }

    /// Whether the hardware combines a warp's integer operations on this word faster than code that
    /// uses [`peers`](Self::peers) could.
    #[inline]
    fn merges_in_hardware(self) -> bool {
        false
    }

    /// Finds the lanes that are converged at this call with the same `key`, and groups them by
    /// word. Returns `None` if no two of them share a word.
    ///
    /// Each lane's earlier accesses to its word come before any access that its group makes next.
    #[inline]
    fn peers(self, _key: u64) -> Option<impl Groups> {
        None::<NoWarp>
    }
}
