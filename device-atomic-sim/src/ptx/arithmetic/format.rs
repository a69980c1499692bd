//! Floating-point formats, and what can be done on their bits alone.

use rustc_apfloat::ieee::{BFloat, Double, Float8E4M3FN, Float8E5M2, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

/// Which format it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    E4M3,
    E5M2,
    F16,
    BF16,
    F32,
    F64,
}

/// A format, as masks, so that one formula serves them all.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format {
    pub kind: Kind,
    pub width: u32,
    pub sign: u64,
    /// The greatest magnitude that is not a NaN. E4M3 has no infinity, so there it is finite.
    pub infinity: u64,
    pub least_normal: u64,
    pub one: u64,
}

impl Format {
    pub const E4M3: Self = Self { infinity: 0x7e, ..Self::new(Kind::E4M3, 8, 3) };
    pub const E5M2: Self = Self::new(Kind::E5M2, 8, 2);
    pub const F16: Self = Self::new(Kind::F16, 16, 10);
    pub const BF16: Self = Self::new(Kind::BF16, 16, 7);
    pub const F32: Self = Self::new(Kind::F32, 32, 23);
    pub const F64: Self = Self::new(Kind::F64, 64, 52);

    const fn new(kind: Kind, width: u32, fraction: u32) -> Self {
        let (sign, least_normal) = (1 << (width - 1), 1 << fraction);
        let (infinity, one) = (sign - least_normal, sign / 2 - least_normal);
        Self { kind, width, sign, infinity, least_normal, one }
    }

    /// A scalar type.
    pub fn named(word: &str) -> Option<Self> {
        Some(match word {
            "f16" => Self::F16,
            "bf16" => Self::BF16,
            "f32" => Self::F32,
            "f64" => Self::F64,
            _ => return None,
        })
    }

    /// A scalar type or a pair of halves, and whether it is a pair.
    pub fn or_pair(word: &str) -> Option<(Self, bool)> {
        match word {
            "f16x2" => Some((Self::F16, true)),
            "bf16x2" => Some((Self::BF16, true)),
            _ => Some((Self::named(word)?, false)),
        }
    }

    /// Whether most of its instructions take `.ftz`, and its sums and products `.sat`.
    pub fn has_modifiers(self) -> bool {
        matches!(self.kind, Kind::F16 | Kind::F32)
    }

    /// The NaN that a card gives in every format but `f64`, which keeps payloads.
    pub const fn nan(self) -> u64 {
        self.sign - 1
    }

    pub const fn quiet_bit(self) -> u64 {
        self.least_normal / 2
    }

    pub const fn largest(self) -> u64 {
        if matches!(self.kind, Kind::E4M3) { self.infinity } else { self.infinity - 1 }
    }

    #[inline]
    pub const fn magnitude(self, bits: u64) -> u64 {
        bits & (self.sign - 1)
    }

    #[inline]
    pub const fn is_nan(self, bits: u64) -> bool {
        self.magnitude(bits) > self.infinity
    }

    /// Drops the bits above the format. With `flushes`, a subnormal becomes a zero of its sign.
    #[inline]
    pub const fn read(self, bits: u64, flushes: bool) -> u64 {
        let is_flushed = flushes && self.magnitude(bits) < self.least_normal;
        bits & self.sign | if is_flushed { 0 } else { self.magnitude(bits) }
    }

    /// A number that is ordered as the values are. The two zeros are equal.
    #[inline]
    pub const fn key(self, bits: u64) -> i64 {
        let magnitude = self.magnitude(bits) as i64;
        if bits & self.sign == 0 { magnitude } else { -magnitude }
    }

    /// `.sat`: the nearest value from 0 to 1. A NaN gives 0.
    pub fn saturate(self, bits: u64) -> u64 {
        if self.is_nan(bits) || bits & self.sign != 0 { 0 } else { bits.min(self.one) }
    }

    /// `.relu`: 0 in place of a negative value.
    pub fn rectify(self, bits: u64) -> u64 {
        if !self.is_nan(bits) && bits & self.sign != 0 { 0 } else { bits }
    }

    /// The value, which an `f64` holds exactly.
    #[inline]
    pub fn value(self, bits: u64) -> f64 {
        fn widen<F: FloatConvert<Double>>(bits: u64) -> f64 {
            f64::from_bits(F::from_bits(bits.into()).convert(&mut false).value.to_bits() as u64)
        }
        let bits = self.read(bits, false);
        match self.kind {
            Kind::E4M3 => widen::<Float8E4M3FN>(bits),
            Kind::E5M2 => widen::<Float8E5M2>(bits),
            Kind::F16 => widen::<Half>(bits),
            Kind::BF16 => f32::from_bits((bits as u32) << 16).into(),
            Kind::F32 => f32::from_bits(bits as u32).into(),
            Kind::F64 => f64::from_bits(bits),
        }
    }

    /// The bits of `value`, rounded once.
    #[inline]
    pub fn round(self, value: f64, round: Round) -> u64 {
        fn narrow<F: Float>(value: f64, round: Round) -> u64
        where
            Double: FloatConvert<F>,
        {
            let value = Double::from_bits(value.to_bits().into());
            value.convert_r(round, &mut false).value.to_bits() as u64
        }
        match self.kind {
            Kind::F64 => value.to_bits(),
            _ if value.is_nan() => self.nan(),
            Kind::F32 if round == Round::NearestTiesToEven => (value as f32).to_bits().into(),
            Kind::F32 => narrow::<Single>(value, round),
            Kind::BF16 => narrow::<BFloat>(value, round),
            Kind::F16 => narrow::<Half>(value, round),
            Kind::E5M2 => narrow::<Float8E5M2>(value, round),
            Kind::E4M3 => narrow::<Float8E4M3FN>(value, round),
        }
    }
}
