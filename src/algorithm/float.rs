//! Float operations that mean the same on every platform.

use crate::bits::{Bits, Format, Op, Subnormals};
use crate::contract::{Operation, Platform, Returned, Word, cas};
use core::marker::PhantomData;
use core::sync::atomic::Ordering;

/// Which operation a [`FloatOp`] performs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatStep {
    Add,
    /// An add that may flush subnormals to zero.
    AddFlushing,
    Sub,
    /// IEEE 754's minimumNumber, which prefers a number to a NaN.
    Min,
    Max,
    /// IEEE 754's minimum, which returns a NaN if either input is one.
    Minimum,
    Maximum,
}

/// An operation on floats of format `F`, computed with the arithmetic of platform `P`.
pub struct FloatOp<F, P>(FloatStep, PhantomData<(F, P)>);

impl<F, P> Clone for FloatOp<F, P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F, P> Copy for FloatOp<F, P> {}

impl<F: Format, P: Platform> FloatOp<F, P> {
    pub const fn new(step: FloatStep) -> Self {
        Self(step, PhantomData)
    }

    pub const fn add(subnormals: Subnormals) -> Self {
        Self::new(match subnormals {
            Subnormals::Keep => FloatStep::Add,
            Subnormals::MayFlush => FloatStep::AddFlushing,
        })
    }

    /// The integer operations that compute this min or max: one for a positive operand, and one for
    /// a negative operand.
    ///
    /// Read as signed integers, positive floats are in order and above all negative ones. Read as
    /// unsigned integers, negative floats are in reverse order and above all positive ones.
    #[inline]
    fn as_integers(self) -> (Op, Op) {
        match self.0 {
            FloatStep::Min | FloatStep::Minimum => (Op::MinSigned, Op::MaxUnsigned),
            _ => (Op::MaxSigned, Op::MinUnsigned),
        }
    }

    /// The value that the integer operation leaves in the cell. It is the right answer unless it is
    /// a NaN.
    #[inline]
    fn integer_extreme(self, old: F::Bits, operand: F::Bits) -> F::Bits {
        let (positive, negative) = self.as_integers();
        if F::is_negative(operand) {
            old.apply(negative, operand)
        } else {
            old.apply(positive, operand)
        }
    }

    /// Computes min or max with one integer atomic. If that leaves a NaN in the cell, a
    /// compare-exchange loop replaces it with the operand.
    #[inline]
    fn extreme<W: Word<Bits = F::Bits>>(
        self,
        word: W,
        operand: F::Bits,
        order: Ordering,
    ) -> F::Bits {
        if F::is_nan(operand) {
            return rewrite(word, order);
        }
        let (positive, negative) = self.as_integers();
        let old = if F::is_negative(operand) {
            word.rmw(negative, operand, order)
        } else {
            word.rmw(positive, operand, order)
        };
        if F::is_nan(old) && self.integer_extreme(old, operand) == old {
            // The integer atomic changed nothing, so the whole operation takes effect in this loop.
            return cas::rmw(word, order, |old| self.apply(old, operand));
        }
        old
    }
}

impl<F: Format, P: Platform> Operation<F::Bits> for FloatOp<F, P> {
    #[inline]
    fn apply(self, old: F::Bits, operand: F::Bits) -> F::Bits {
        match self.0 {
            FloatStep::Add | FloatStep::AddFlushing => P::sum::<F>(old, operand),
            FloatStep::Sub => P::sum::<F>(old, F::negated(operand)),
            FloatStep::Minimum | FloatStep::Maximum if F::is_nan(old) => old,
            FloatStep::Minimum | FloatStep::Maximum if F::is_nan(operand) => operand,
            _ if F::is_nan(operand) => old,
            _ if F::is_nan(old) => operand,
            _ => self.integer_extreme(old, operand),
        }
    }

    #[inline]
    fn run<W, R>(self, word: W, operand: F::Bits, order: Ordering) -> R
    where
        W: Word<Bits = F::Bits>,
        R: Returned<F::Bits>,
    {
        match self.0 {
            FloatStep::Add => word.add_float::<F, R>(operand, order, Subnormals::Keep),
            FloatStep::AddFlushing => word.add_float::<F, R>(operand, order, Subnormals::MayFlush),
            FloatStep::Sub => word.add_float::<F, R>(F::negated(operand), order, Subnormals::Keep),
            FloatStep::Min | FloatStep::Max if W::NATIVE_MIN_MAX => {
                R::from_old(self.extreme(word, operand, order))
            }
            // Minimum and maximum must keep a NaN, and an integer atomic would overwrite NaNs of
            // one sign.
            _ => cas::rmw(word, order, |old| self.apply(old, operand)),
        }
    }

    #[inline]
    fn associative(self, operand: F::Bits) -> (Self, F::Bits) {
        match self.0 {
            FloatStep::Sub => (Self::new(FloatStep::Add), F::negated(operand)),
            _ => (self, operand),
        }
    }

    /// The limit is 2^63 for `f32`, and 2^959 for `f64`. Even 2^64 operands below it have a finite
    /// sum. Sums of `f16` and `bf16` are combined as `f32`.
    #[inline]
    fn can_combine(self, operand: F::Bits) -> bool {
        let infinity = F::INFINITY.widen();
        let limit = infinity.saturating_sub(65 << infinity.trailing_zeros());
        self.is_idempotent() || F::magnitude(operand) < limit
    }

    #[inline]
    fn integer(self) -> Option<Op> {
        None
    }

    #[inline]
    fn is_idempotent(self) -> bool {
        !matches!(self.0, FloatStep::Add | FloatStep::AddFlushing | FloatStep::Sub)
    }

    #[inline]
    fn code(self) -> u8 {
        // Bit 6 keeps these codes distinct from those of `Op`.
        0x40 | (F::KIND as u8) << 3 | self.0 as u8
    }
}

/// Writes the value back unchanged. Like any other write, that can release.
#[inline]
pub fn rewrite<W: Word, R: Returned<W::Bits>>(word: W, order: Ordering) -> R {
    word.rmw(Op::Or, W::Bits::ZERO, order)
}

/// The bits of 2^-101, the least `f32` operand for which flushing subnormals makes no difference.
///
/// From here up, a subnormal is less than half the gap between adjacent floats, so adding one
/// changes nothing. And a sum that nearly cancels is a multiple of 2^-125, so it is never
/// subnormal.
const LEAST_EXACT: u128 = (127 - 101) << 23;

/// Whether an add that flushes subnormals is exact for the `f32` `operand`, whatever the cell holds.
#[inline]
pub fn is_exact<F: Format>(operand: F::Bits) -> bool {
    F::magnitude(operand) >= LEAST_EXACT
}
