//! The floats that can be summed exactly, and where their bits fall in a sum.

use crate::DeviceAtomic;

/// `f32` or `f64`: a float that an [`ExactSum`](super::ExactSum) can hold. Sealed.
pub trait Summand: Copy {
    #[doc(hidden)]
    type __Format: Format<Float = Self>;
}

/// Word `k` of a sum counts in units of 2^(32 k) times the least subnormal.
pub const DIGIT_BITS: u32 = 32;

/// An IEEE 754 binary format.
pub trait Format {
    type Float;
    /// The words of a sum: those that an operand can be added to, and two more that receive only
    /// carries.
    type Words: AsRef<[DeviceAtomic<i64>]> + Send + Sync;

    const FRACTION_BITS: u32;
    const INFINITY: u64;
    const SIGN: u64;

    /// Whether a significand, shifted to its place in a word, is too wide for it and needs two.
    const SPLIT: bool = Self::FRACTION_BITS + DIGIT_BITS > 56;

    fn to_bits(float: Self::Float) -> u64;
    fn from_bits(bits: u64) -> Self::Float;
}

macro_rules! format {
    ($float:ty, $words:literal) => {
        impl Summand for $float {
            type __Format = Self;
        }

        impl Format for $float {
            type Float = Self;
            type Words = [DeviceAtomic<i64>; $words];
            const FRACTION_BITS: u32 = <$float>::MANTISSA_DIGITS - 1;
            const INFINITY: u64 = <$float>::INFINITY.to_bits() as u64;
            const SIGN: u64 = <$float>::to_bits(-0.0) as u64;

            #[inline]
            fn to_bits(float: Self) -> u64 {
                float.to_bits().into()
            }

            #[inline]
            fn from_bits(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }
        }
    };
}

format!(f32, 10);
format!(f64, 67);

/// Calls `add` with each word that the finite float `bits` changes, and the digit to add to it. A
/// digit's magnitude is under 2^55.
#[inline(always)]
pub fn for_each_digit<F: Format>(bits: u64, mut add: impl FnMut(usize, i64)) {
    let magnitude = bits & !F::SIGN;
    // Subnormals have the scale of exponent 1, and no hidden bit.
    let position = ((magnitude >> F::FRACTION_BITS) as u32).saturating_sub(1);
    let significand = magnitude - (u64::from(position) << F::FRACTION_BITS);
    let (word, shift) = ((position / DIGIT_BITS) as usize, position % DIGIT_BITS);
    let signed = |digit: u64| if bits == magnitude { digit as i64 } else { -(digit as i64) };
    if F::SPLIT {
        // A loop has only one call of `add`. That matters because `scatter` inlines a lot of code
        // at each call.
        let (low, high) = ((significand as u32) << shift, significand >> (DIGIT_BITS - shift));
        let (mut next, mut digit) = if low == 0 { (word + 1, high) } else { (word, low.into()) };
        while next <= word + 1 {
            add(next, signed(digit));
            (next, digit) = (next + 1, high);
        }
    } else {
        add(word, signed(significand << shift));
    }
}
