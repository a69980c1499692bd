//! Values of any type, as bits.

use operations::Precision;

/// How bits are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Unsigned,
    Signed,
    Float,
    Bfloat,
}

/// A type as an instruction sees it: a kind and a width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub kind: Kind,
    pub bits: u32,
}

impl Format {
    /// Parses a type's name in PTX or in Rust, such as `s32` or `i32`.
    pub fn named(name: &str) -> Option<Self> {
        let (letters, digits) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        let kind = match letters {
            "u" | "b" => Kind::Unsigned,
            "s" | "i" => Kind::Signed,
            "f" => Kind::Float,
            "bf" => Kind::Bfloat,
            _ => return None,
        };
        Some(Self { kind, bits: digits.parse().ok()? })
    }

    pub const fn unsigned(bits: u32) -> Self {
        Self { kind: Kind::Unsigned, bits }
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind, Kind::Float | Kind::Bfloat)
    }

    pub fn bytes(self) -> u64 {
        self.bits.div_ceil(8).into()
    }

    pub fn sign_bit(self) -> u128 {
        1 << (self.bits - 1)
    }

    /// Drops the bits above the type's, and extends the sign of a signed one.
    pub fn wrap(self, value: u128) -> u128 {
        let spare = 128 - self.bits;
        match self.kind {
            Kind::Signed => ((value << spare).cast_signed() >> spare).cast_unsigned(),
            _ => value << spare >> spare,
        }
    }

    /// `None` if either is a NaN.
    pub fn compare(self, a: u128, b: u128) -> Option<std::cmp::Ordering> {
        let (a, b) = (self.wrap(a), self.wrap(b));
        match self.kind {
            Kind::Unsigned => Some(a.cmp(&b)),
            Kind::Signed => Some(a.cast_signed().cmp(&b.cast_signed())),
            _ => self.decode(a).partial_cmp(&self.decode(b)),
        }
    }

    pub fn is_nan(self, value: u128) -> bool {
        self.compare(value, value).is_none()
    }

    /// The precision of a float format.
    pub fn precision(self) -> Precision {
        match (self.kind, self.bits) {
            (Kind::Bfloat, _) => Precision::Bf16,
            (_, 16) => Precision::F16,
            (_, 32) => Precision::F32,
            _ => Precision::F64,
        }
    }

    pub fn decode(self, bits: u128) -> f64 {
        self.precision().widen(bits)
    }

    pub fn encode(self, value: f64) -> u128 {
        self.precision().round(value)
    }

    /// Computes in `f64` and rounds the result. Rounding twice is harmless for `+ - * /`, as each
    /// format has over twice the digits of the next narrower one.
    pub fn compute(self, a: u128, b: u128, operator: fn(f64, f64) -> f64) -> u128 {
        self.encode(operator(self.decode(a), self.decode(b)))
    }
}
