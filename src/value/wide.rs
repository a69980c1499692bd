//! The wider form in which operands are combined before they are applied to their cell.
//!
//! It has at least 32 bits, for two reasons. A GPU has no narrower atomics, and a running `f16`
//! total soon becomes too coarse to register small operands.

use super::repr::Repr;
use super::{Float, Value};
use crate::algorithm::float::FloatStep;
use crate::bits::{Bits, Op, UsizeBits};
use crate::contract::Operation;
use crate::platform::FloatOp;

/// The bits in which operands of type `T` are combined.
pub type WideOf<T> = <<T as Value>::__Repr as Widen>::Wide;

/// An associative operation and its identity, which is the operand that changes nothing.
#[derive(Clone, Copy)]
pub struct Monoid<O, B> {
    pub op: O,
    pub identity: B,
}

pub trait Widen: Repr {
    type Wide: Bits;

    fn widen(value: Self::Value) -> Self::Wide;
    fn narrow(wide: Self::Wide) -> Self::Value;
}

pub trait WidenNumber: Widen {
    type WideOp: Operation<Self::Wide>;
    const WIDE_ADD: Monoid<Self::WideOp, Self::Wide>;
    const WIDE_MIN: Monoid<Self::WideOp, Self::Wide>;
    const WIDE_MAX: Monoid<Self::WideOp, Self::Wide>;

    fn dispatch(code: impl ByKind<Self::Value>);
}

/// Code that is generic over numbers, with one implementation for integers and another for floats.
pub trait ByKind<T> {
    fn integer(self);

    fn float(self)
    where
        T: Float;
}

macro_rules! integers {
    ($min:ident, $max:ident: $($integer:ty => $bits:ty),*) => {$(
        impl Widen for $integer {
            type Wide = $bits;

            #[inline]
            fn widen(value: Self) -> $bits {
                value as $bits
            }

            #[inline]
            fn narrow(wide: $bits) -> Self {
                wide as Self
            }
        }

        impl WidenNumber for $integer {
            type WideOp = Op;
            const WIDE_ADD: Monoid<Op, $bits> = Monoid { op: Op::Add, identity: 0 };
            const WIDE_MIN: Monoid<Op, $bits> = Monoid { op: Op::$min, identity: Self::MAX as _ };
            const WIDE_MAX: Monoid<Op, $bits> = Monoid { op: Op::$max, identity: Self::MIN as _ };

            #[inline(always)]
            fn dispatch(code: impl ByKind<Self>) {
                code.integer();
            }
        }
    )*};
}

integers!(MinUnsigned, MaxUnsigned: u8 => u32, u16 => u32, u32 => u32);
integers!(MinUnsigned, MaxUnsigned: u64 => u64, u128 => u128, usize => UsizeBits);
integers!(MinSigned, MaxSigned: i8 => u32, i16 => u32, i32 => u32);
integers!(MinSigned, MaxSigned: i64 => u64, i128 => u128, isize => UsizeBits);

macro_rules! float {
    ($float:ty => $wide:ty as $bits:ty, $narrow:expr) => {
        impl Widen for $float {
            type Wide = $bits;

            #[inline]
            fn widen(value: Self) -> $bits {
                <$wide>::from(value).to_bits()
            }

            #[inline]
            fn narrow(wide: $bits) -> Self {
                $narrow(<$wide>::from_bits(wide))
            }
        }

        impl WidenNumber for $float {
            type WideOp = FloatOp<$wide>;
            const WIDE_ADD: Monoid<Self::WideOp, $bits> =
                Monoid { op: FloatOp::new(FloatStep::Add), identity: <$wide>::to_bits(-0.0) };
            // The identities are NaNs, which min and max ignore. The integer atomic replaces these
            // two NaNs too, so they never need the compare-exchange loop.
            const WIDE_MIN: Monoid<Self::WideOp, $bits> =
                Monoid { op: FloatOp::new(FloatStep::Min), identity: <$bits>::MAX >> 1 };
            const WIDE_MAX: Monoid<Self::WideOp, $bits> =
                Monoid { op: FloatOp::new(FloatStep::Max), identity: <$bits>::MAX };

            #[inline(always)]
            fn dispatch(code: impl ByKind<Self>) {
                code.float();
            }
        }
    };
}

float!(f32 => f32 as u32, Self::from);
float!(f64 => f64 as u64, Self::from);
#[cfg(feature = "half")]
float!(half::f16 => f32 as u32, Self::from_f32);
#[cfg(feature = "half")]
float!(half::bf16 => f32 as u32, Self::from_f32);

impl Widen for bool {
    type Wide = u32;

    #[inline]
    fn widen(value: Self) -> u32 {
        value.into()
    }

    #[inline]
    fn narrow(wide: u32) -> Self {
        wide != 0
    }
}
