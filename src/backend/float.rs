//! Float operations that mean the same on every backend.

use super::{Bits, Op, Operation, Reply, Word, cas};
use core::marker::PhantomData;
use core::sync::atomic::Ordering;

/// The float formats, for the backends that have instructions for some of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Name {
    F16,
    Bf16,
    F32,
    F64,
}

/// A binary float format.
pub trait Format: Copy {
    type Bits: Bits;
    const NAME: Name;
    /// The sign bit alone: -0.0, which adding leaves every number as it was.
    const NEGATIVE_ZERO: Self::Bits;
    const INFINITY: Self::Bits;

    fn sum(a: Self::Bits, b: Self::Bits) -> Self::Bits;

    /// The bits without the sign. They sort as the absolute values do, with NaNs last.
    #[inline]
    fn magnitude(bits: Self::Bits) -> u128 {
        bits.widen() & !Self::NEGATIVE_ZERO.widen()
    }

    #[inline]
    fn is_nan(bits: Self::Bits) -> bool {
        Self::magnitude(bits) > Self::INFINITY.widen()
    }

    #[inline]
    fn is_negative(bits: Self::Bits) -> bool {
        bits.apply(Op::And, Self::NEGATIVE_ZERO) != Self::Bits::ZERO
    }

    #[inline]
    fn negated(bits: Self::Bits) -> Self::Bits {
        bits.apply(Op::Xor, Self::NEGATIVE_ZERO)
    }
}

macro_rules! format {
    ($float:ty, $bits:ty, $name:ident) => {
        impl Format for $float {
            type Bits = $bits;
            const NAME: Name = Name::$name;
            const NEGATIVE_ZERO: $bits = 1 << (<$bits>::BITS - 1);
            const INFINITY: $bits = <$float>::INFINITY.to_bits();

            #[inline]
            fn sum(a: $bits, b: $bits) -> $bits {
                #[cfg(target_arch = "nvptx64")]
                if const { matches!(Self::NAME, Name::F16) } {
                    return super::native::sum_f16(a as _, b as _).into();
                }
                (Self::from_bits(a) + Self::from_bits(b)).to_bits()
            }
        }
    };
}

#[cfg(feature = "half")]
format!(half::f16, u16, F16);
#[cfg(feature = "half")]
format!(half::bf16, u16, Bf16);
format!(f32, u32, F32);
format!(f64, u64, F64);

/// The steps of a [`FloatOp`]. Min and max are IEEE 754's minimumNumber and maximumNumber.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Add,
    /// An add that may flush subnormals to zero.
    AddFlushing,
    Sub,
    Min,
    Max,
}

/// What an add may do with subnormal inputs and results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subnormals {
    Keep,
    MayFlush,
}

/// An operation on floats of format `F`.
#[derive(Clone, Copy)]
pub struct FloatOp<F>(Step, PhantomData<F>);

impl<F: Format> FloatOp<F> {
    pub const fn new(step: Step) -> Self {
        Self(step, PhantomData)
    }

    pub const fn add(subnormals: Subnormals) -> Self {
        Self::new(match subnormals {
            Subnormals::Keep => Step::Add,
            Subnormals::MayFlush => Step::AddFlushing,
        })
    }

    /// The integer operations that find this min or max, for a positive and a negative operand.
    ///
    /// Positive floats sort as signed integers, above all negative ones. Negative floats sort
    /// backwards as unsigned integers, above all positive ones.
    #[inline]
    fn as_integers(self) -> (Op, Op) {
        match self.0 {
            Step::Min => (Op::MinSigned, Op::MaxUnsigned),
            _ => (Op::MaxSigned, Op::MinUnsigned),
        }
    }

    /// What the integer operation leaves: the right answer unless it is a NaN.
    #[inline]
    fn integer_extreme(self, old: F::Bits, operand: F::Bits) -> F::Bits {
        let (positive, negative) = self.as_integers();
        if F::is_negative(operand) {
            old.apply(negative, operand)
        } else {
            old.apply(positive, operand)
        }
    }

    /// Min or max by one integer atomic, and a repair if a NaN in the cell beat the operand.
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
            // The first step changed nothing, so the operation takes effect here.
            return cas::rmw(word, order, |old| self.apply(old, operand));
        }
        old
    }
}

impl<F: Format> Operation<F::Bits> for FloatOp<F> {
    #[inline]
    fn apply(self, old: F::Bits, operand: F::Bits) -> F::Bits {
        match self.0 {
            Step::Add | Step::AddFlushing => F::sum(old, operand),
            Step::Sub => F::sum(old, F::negated(operand)),
            _ if F::is_nan(operand) => old,
            _ if F::is_nan(old) => operand,
            _ => self.integer_extreme(old, operand),
        }
    }

    #[inline]
    fn run<W, R>(self, word: W, operand: F::Bits, order: Ordering) -> R
    where
        W: Word<Bits = F::Bits>,
        R: Reply<F::Bits>,
    {
        match self.0 {
            Step::Add => word.add_float::<F, R>(operand, order, Subnormals::Keep),
            Step::AddFlushing => word.add_float::<F, R>(operand, order, Subnormals::MayFlush),
            Step::Sub => word.add_float::<F, R>(F::negated(operand), order, Subnormals::Keep),
            _ if W::NATIVE_MIN_MAX => R::of(self.extreme(word, operand, order)),
            _ => cas::rmw(word, order, |old| self.apply(old, operand)),
        }
    }

    #[inline]
    fn associative(self, operand: F::Bits) -> (Self, F::Bits) {
        match self.0 {
            Step::Sub => (Self::new(Step::Add), F::negated(operand)),
            _ => (self, operand),
        }
    }

    #[inline]
    fn is_integer(self) -> bool {
        false
    }

    #[inline]
    fn is_idempotent(self) -> bool {
        matches!(self.0, Step::Min | Step::Max)
    }

    #[inline]
    fn code(self) -> u8 {
        // Above every `Op`.
        0x40 | (F::NAME as u8) << 3 | self.0 as u8
    }
}

/// Writes the value back unchanged, which releases as any other write does.
#[inline]
fn rewrite<W: Word, R: Reply<W::Bits>>(word: W, order: Ordering) -> R {
    word.rmw(Op::Or, W::Bits::ZERO, order)
}

/// Exact addition through an `f32` instruction that flushes subnormal inputs and results to zero.
#[cfg(any(target_arch = "nvptx64", all(test, loom)))]
pub(super) mod flushing {
    use super::*;
    use crate::backend::merge;

    /// 2^-101. A subnormal is under half the gap between any two floats from here up, so it cannot
    /// move such an operand, and a sum that nearly cancels is a multiple of 2^-125, so it is normal.
    const LEAST_EXACT: u128 = (127 - 101) << 23;

    /// Whether the instruction adds `operand` exactly, whatever the cell holds.
    #[inline]
    pub fn is_exact<F: Format>(operand: F::Bits) -> bool {
        F::magnitude(operand) >= LEAST_EXACT
    }

    /// Has the compiler lay out the caller's branch away from the hot path.
    #[cold]
    #[inline]
    fn cold() {}

    /// Adds by `instruction` where that is exact, and otherwise without it.
    #[inline]
    pub fn add<F: Format, W: Word<Bits = F::Bits>, R: Reply<F::Bits>>(
        word: W,
        operand: F::Bits,
        order: Ordering,
        instruction: impl FnOnce() -> R,
    ) -> R {
        if is_exact::<F>(operand) {
            return instruction();
        }
        cold();
        // An operand that is too small to change the value, as zero nearly always is, needs no
        // loop. One would starve beside other threads' instructions.
        let old: F::Bits = rewrite(word, order);
        if F::sum(old, operand) == old || F::is_nan(old) {
            return R::of(old);
        }
        // Another lane may make the exchange, so each lane orders its own accesses by fences.
        let fence = || {
            if order != Ordering::Relaxed {
                word.fence(order);
            }
        };
        fence();
        let old = merge::in_turn(word, FloatOp::<F>::new(Step::Add), operand);
        fence();
        R::of(old)
    }
}
