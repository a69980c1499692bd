//! Float formats, and operations on their bit patterns.

use super::{Bits, Op};

/// What an add may do with subnormal inputs and results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subnormals {
    Keep,
    MayFlush,
}

/// Names each float format, so that a platform can pick its instruction for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatKind {
    F16,
    Bf16,
    F32,
    F64,
}

/// A binary float format.
pub trait Format: Copy {
    type Bits: Bits;
    const KIND: FloatKind;
    /// The bits of -0.0, which are just the sign bit. Adding -0.0 leaves any number unchanged.
    const NEGATIVE_ZERO: Self::Bits;
    const INFINITY: Self::Bits;

    /// Rust's own `+`. Algorithms call [`Platform::sum`](crate::contract::Platform::sum) instead.
    fn sum(a: Self::Bits, b: Self::Bits) -> Self::Bits;

    /// The bits without the sign. They are in the same order as the absolute values, with NaNs
    /// last.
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
            const KIND: FloatKind = FloatKind::$name;
            const NEGATIVE_ZERO: $bits = 1 << (<$bits>::BITS - 1);
            const INFINITY: $bits = <$float>::INFINITY.to_bits();

            #[inline]
            fn sum(a: $bits, b: $bits) -> $bits {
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
