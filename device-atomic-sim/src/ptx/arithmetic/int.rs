//! Integer types.

/// An integer type, as two masks, so that no formula branches on a width or a sign.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Int {
    pub width: u32,
    pub mask: u64,
    /// The sign bit, or 0 if it is unsigned.
    sign: u64,
}

impl Int {
    pub const U32: Self = Self::new(32, false);
    pub const S32: Self = Self::new(32, true);

    /// `width` is from 1 to 64.
    pub const fn new(width: u32, is_signed: bool) -> Self {
        Self { width, mask: u64::MAX >> (64 - width), sign: (is_signed as u64) << (width - 1) }
    }

    /// A `u` or `s` type of 8 to 64 bits.
    pub fn stored(word: &str) -> Option<Self> {
        let (kind, width) = word.split_at_checked(1)?;
        let width = 8 << ["8", "16", "32", "64"].iter().position(|&known| known == width)?;
        matches!(kind, "u" | "s").then(|| Self::new(width, kind == "s"))
    }

    /// A `u` or `s` type of 16 to 64 bits, as most instructions take.
    pub fn number(word: &str) -> Option<Self> {
        Self::stored(word).filter(|int| int.width >= 16)
    }

    /// `u32` or `s32`.
    pub fn word(word: &str) -> Option<Self> {
        Self::stored(word).filter(|int| int.width == 32)
    }

    /// `u32`, `s32`, `u64` or `s64`.
    pub fn long(word: &str) -> Option<Self> {
        Self::stored(word).filter(|int| int.width >= 32)
    }

    /// A `b` type of 16 to 64 bits.
    pub fn untyped(word: &str) -> Option<Self> {
        Some(Self::new(16 << ["b16", "b32", "b64"].iter().position(|&b| b == word)?, false))
    }

    /// The bits of any type that fills one register.
    pub fn register(word: &str) -> Option<Self> {
        match (word, super::type_size(word)?) {
            ("pred", _) => Some(Self::new(1, false)),
            (_, bytes @ 2..=8) => Self::number(word).or(Some(Self::new(8 * bytes as u32, false))),
            _ => None,
        }
    }

    pub const fn is_signed(self) -> bool {
        self.sign != 0
    }

    /// Cuts `bits` to this type, and extends them to 64 by its sign.
    #[inline]
    pub const fn wrap(self, bits: u64) -> u64 {
        self.key(bits).wrapping_sub(self.sign)
    }

    /// An unsigned number that is ordered as the value of `bits` is.
    #[inline]
    pub const fn key(self, bits: u64) -> u64 {
        (bits & self.mask) ^ self.sign
    }

    /// The value of `bits`.
    #[inline]
    pub const fn value(self, bits: u64) -> i128 {
        self.key(bits) as i128 - self.sign as i128
    }

    /// The bits of the nearest value that this type has.
    #[inline]
    pub fn saturate(self, value: i128) -> u64 {
        value.max(-i128::from(self.sign)).min(i128::from(self.mask - self.sign)) as u64
    }

    #[inline]
    pub const fn min(self, a: u64, b: u64) -> u64 {
        self.wrap(if self.key(a) < self.key(b) { a } else { b })
    }

    #[inline]
    pub const fn max(self, a: u64, b: u64) -> u64 {
        self.wrap(if self.key(a) > self.key(b) { a } else { b })
    }

    /// The upper half of the product.
    #[inline]
    pub const fn high_product(self, a: u64, b: u64) -> u64 {
        self.wrap((self.value(a).wrapping_mul(self.value(b)) >> self.width) as u64)
    }

    /// The value of the element `index` of a register that is packed with this type.
    #[inline]
    pub const fn element(self, bits: u64, index: u32) -> i128 {
        self.value(bits >> (index * self.width))
    }
}
