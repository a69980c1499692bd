//! The built-in values.

use super::repr::{BitwiseRepr, FloatRepr, NumberRepr, PointerRepr, Repr, UnsignedRepr};
use super::{Bitwise, Float, Integer, Number, Pointer, Unsigned, Value};
use crate::algorithm::float::FloatStep;
use crate::bits::{Format, Op, UsizeBits};
use crate::platform::FloatOp;

macro_rules! value {
    ($value:ty as $bits:ty $(, for any $pointee:ident)?) => {
        impl$(<$pointee>)? Value for $value {
            type __Repr = Self;
        }

        // SAFETY: a primitive has no padding, and only unsafe code can follow a raw pointer.
        unsafe impl$(<$pointee>)? Repr for $value {
            type Value = Self;
            type Bits = $bits;
        }
    };
}

macro_rules! integer {
    ($integer:ty, $bits:ty, $min:ident, $max:ident) => {
        value!($integer as $bits);

        impl Bitwise for $integer {}
        impl Number for $integer {}
        impl Integer for $integer {}

        impl BitwiseRepr for $integer {
            const ONES: $bits = !0;
        }

        impl NumberRepr for $integer {
            type Operation = Op;
            const ADD: Op = Op::Add;
            const SUB: Op = Op::Sub;
            const MIN: Op = Op::$min;
            const MAX: Op = Op::$max;
            const MINIMUM: Op = Op::$min;
            const MAXIMUM: Op = Op::$max;
            const FLOAT_SIGN: Option<$bits> = None;

            #[inline]
            fn product(a: Self, b: Self) -> Self {
                a.wrapping_mul(b)
            }
        }
    };
}

macro_rules! integers {
    ($($unsigned:ty, $signed:ty as $bits:ty;)*) => {$(
        integer!($unsigned, $bits, MinUnsigned, MaxUnsigned);
        integer!($signed, $bits, MinSigned, MaxSigned);

        impl Unsigned for $unsigned {}
        impl UnsignedRepr for $unsigned {}
    )*};
}

integers! {
    u8, i8 as u8;
    u16, i16 as u16;
    u32, i32 as u32;
    u64, i64 as u64;
    u128, i128 as u128;
    usize, isize as UsizeBits;
}

macro_rules! floats {
    ($($float:ty as $bits:ty),*) => {$(
        value!($float as $bits);

        impl Number for $float {}
        impl Float for $float {}

        impl NumberRepr for $float {
            type Operation = FloatOp<Self>;
            const ADD: FloatOp<Self> = FloatOp::new(FloatStep::Add);
            const SUB: FloatOp<Self> = FloatOp::new(FloatStep::Sub);
            const MIN: FloatOp<Self> = FloatOp::new(FloatStep::Min);
            const MAX: FloatOp<Self> = FloatOp::new(FloatStep::Max);
            const MINIMUM: FloatOp<Self> = FloatOp::new(FloatStep::Minimum);
            const MAXIMUM: FloatOp<Self> = FloatOp::new(FloatStep::Maximum);
            const FLOAT_SIGN: Option<$bits> = Some(<Self as Format>::NEGATIVE_ZERO);

            #[inline]
            fn product(a: Self, b: Self) -> Self {
                a * b
            }
        }

        impl FloatRepr for $float {
            type Format = Self;
        }
    )*};
}

floats!(f32 as u32, f64 as u64);
#[cfg(feature = "half")]
floats!(half::f16 as u16, half::bf16 as u16);

impl Value for bool {
    type __Repr = Self;
}

// SAFETY: a `bool` has no padding. Not every byte is a `bool`, so it has a tag.
unsafe impl Repr for bool {
    type Value = Self;
    type Bits = u8;

    #[inline]
    fn tag_if_partial() -> Option<u64> {
        Some(super::repr::type_tag::<Self>())
    }
}

impl Bitwise for bool {}

impl BitwiseRepr for bool {
    const ONES: u8 = 1;

    /// A bytewise nand would set the seven bits that a `bool` must keep clear.
    #[inline]
    fn nand(operand: u8) -> (Op, u8) {
        (if operand == 0 { Op::Swap } else { Op::Xor }, 1)
    }
}

value!(*mut T as *mut (), for any T);
value!(*const T as *mut (), for any T);

impl<T> Pointer for *mut T {}
impl<T> Pointer for *const T {}

impl<T> PointerRepr for *mut T {
    const STRIDE: usize = size_of::<T>();
}

impl<T> PointerRepr for *const T {
    const STRIDE: usize = size_of::<T>();
}
