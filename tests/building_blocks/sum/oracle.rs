//! An independent reference for exact sums. It adds big integers, and rounds with core's decimal
//! parser.

use device_atomic::Summand;
use fastrand::Rng;
use num_bigint::BigInt;
use std::fmt::Debug;
use std::ops::{Add, Neg, RangeInclusive};
use std::str::FromStr;

/// What the tests need of `f32` and `f64`.
pub trait Real:
    Summand + Debug + FromStr<Err: Debug> + Into<f64> + Add<Output = Self> + Neg<Output = Self>
{
    const FRACTION_BITS: u32;
    /// The largest biased exponent of a finite number.
    const TOP_EXPONENT: u64;

    fn from_fields(exponent: u64, fraction: u64) -> Self;

    /// A random float with one of the `exponents`. Its fraction often ends in a run of zeros or
    /// ones.
    fn random(rng: &mut Rng, exponents: RangeInclusive<u64>) -> Self {
        let run = (1 << rng.u32(..=Self::FRACTION_BITS)) - 1;
        let fraction = rng.u64(..1 << Self::FRACTION_BITS);
        let fraction = [fraction, fraction | run, fraction & !run][rng.usize(..3)];
        let magnitude = Self::from_fields(rng.u64(exponents), fraction);
        if rng.bool() { magnitude } else { -magnitude }
    }

    /// Bits that differ for any two different numbers, including +0.0 and -0.0.
    fn bits(self) -> u64 {
        self.into().to_bits()
    }
}

impl Real for f32 {
    const FRACTION_BITS: u32 = 23;
    const TOP_EXPONENT: u64 = 254;

    fn from_fields(exponent: u64, fraction: u64) -> Self {
        Self::from_bits((exponent << 23 | fraction) as u32)
    }
}

impl Real for f64 {
    const FRACTION_BITS: u32 = 52;
    const TOP_EXPONENT: u64 = 2046;

    fn from_fields(exponent: u64, fraction: u64) -> Self {
        Self::from_bits(exponent << 52 | fraction)
    }
}

/// A finite `value`, in units of 2^-1074.
fn units(value: f64) -> BigInt {
    let (exponent, fraction) = (value.to_bits() >> 52 & 0x7ff, value.to_bits() & ((1 << 52) - 1));
    let magnitude = match exponent {
        0 => BigInt::from(fraction),
        _ => BigInt::from(fraction | 1 << 52) << (exponent - 1),
    };
    if value < 0.0 { -magnitude } else { magnitude }
}

/// The sum of finite `values`, rounded once.
pub fn sum<T: Real>(values: &[T]) -> T {
    let total: BigInt = values.iter().map(|&value| units(value.into())).sum();
    let only_negative_zeros = values.iter().all(|value| value.bits() == (-0.0_f64).to_bits());
    let sign = if only_negative_zeros && !values.is_empty() { "-" } else { "" };
    format!("{sign}{}e-1074", total * BigInt::from(5).pow(1074)).parse().unwrap()
}
