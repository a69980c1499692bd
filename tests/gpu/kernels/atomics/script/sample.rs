//! The types under test, and their bits.

use super::Reply;
use device_atomic::{Custom, Value};
use half::{bf16, f16};
use operations::{Format, Kind, Precision};

/// A type in which every bit pattern within its format's mask is a valid value.
pub trait Sample: Value {
    const FORMAT: Format;

    #[inline]
    fn from_bits(bits: u128) -> Self {
        // SAFETY: no sample is larger than a `u128`, and the mask leaves a `bool` 0 or 1.
        unsafe { core::mem::transmute_copy(&(bits & Self::FORMAT.mask())) }
    }

    #[inline]
    fn bits(self) -> u128 {
        let mut bits = 0_u128;
        // SAFETY: a sample fits in a `u128`, and has no padding.
        unsafe { (&raw mut bits).cast::<Self>().write(self) };
        bits
    }

    #[inline]
    fn reply(self) -> Reply {
        Reply::Old(self.bits())
    }
}

/// A user's type of `N` bytes.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Bytes<const N: usize>(pub [u8; N]);

// SAFETY: an array of bytes has no padding.
unsafe impl<const N: usize> bytemuck::NoUninit for Bytes<N> {}

macro_rules! samples {
    ($($kind:expr => $($sample:ty),*;)*) => {$($(
        impl Sample for $sample {
            const FORMAT: Format = Format {
                kind: $kind,
                bytes: size_of::<Self>().next_power_of_two(),
                bits: if matches!($kind, Kind::Bool) { 1 } else { 8 * size_of::<Self>() as u32 },
            };
        }
    )*)*};
}

samples! {
    Kind::Bool => bool;
    Kind::Unsigned => u8, u16, u32, u64, u128, usize;
    Kind::Signed => i8, i16, i32, i64, i128, isize;
    Kind::Float(Precision::F16) => f16;
    Kind::Float(Precision::Bf16) => bf16;
    Kind::Float(Precision::F32) => f32;
    Kind::Float(Precision::F64) => f64;
    Kind::Pointer => *mut [u32; 3];
    Kind::Custom => Bytes<3>, Bytes<8>, Bytes<12>;
}

impl Custom for Bytes<3> {
    type Bits = u32;
}

impl Custom for Bytes<8> {
    type Bits = u64;
}

impl Custom for Bytes<12> {
    type Bits = u128;
}
