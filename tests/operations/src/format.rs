//! Describes how each type is represented as bits.

use half::{bf16, f16};

/// The size of what a [`Kind::Pointer`] points to.
pub const STRIDE: u128 = 12;

/// What a test needs to know of a type.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// Which operations it has, and what they mean.
    pub kind: Kind,
    /// The size of its cell.
    pub bytes: usize,
    /// How many of the cell's bits a value uses.
    pub bits: u32,
}

impl Format {
    /// Ones in the bits that a value uses.
    #[inline]
    pub const fn mask(self) -> u128 {
        u128::MAX >> (128 - self.bits)
    }
}

/// A class of types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Kind {
    Bool,
    Unsigned,
    Signed,
    Float(Precision),
    /// A pointer to [`STRIDE`] bytes.
    Pointer,
    Custom,
}

/// A float format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Precision {
    F16,
    Bf16,
    F32,
    F64,
}

/// Arithmetic in every format is done in `f64`, and then rounded. Each narrower format has under
/// half the digits of the next wider one, so rounding a sum, product or quotient twice gives the
/// same result as rounding it once.
impl Precision {
    /// The number that `bits` stand for.
    pub fn widen(self, bits: u128) -> f64 {
        match self {
            Self::F16 => f16::from_bits(bits as u16).into(),
            Self::Bf16 => bf16::from_bits(bits as u16).into(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits as u64),
        }
    }

    /// The bits of the nearest number to `value`.
    pub fn round(self, value: f64) -> u128 {
        match self {
            Self::F16 => f16::from_f32(value as f32).to_bits().into(),
            Self::Bf16 => bf16::from_f32(value as f32).to_bits().into(),
            Self::F32 => (value as f32).to_bits().into(),
            Self::F64 => value.to_bits().into(),
        }
    }

    /// The number of bits in the significand, including the implicit one.
    pub fn digits(self) -> u32 {
        match self {
            Self::F16 => f16::MANTISSA_DIGITS,
            Self::Bf16 => bf16::MANTISSA_DIGITS,
            Self::F32 => f32::MANTISSA_DIGITS,
            Self::F64 => f64::MANTISSA_DIGITS,
        }
    }

    /// A NaN that any arithmetic would change.
    pub fn signalling_nan(self) -> u128 {
        self.round(f64::INFINITY) + 5
    }
}
