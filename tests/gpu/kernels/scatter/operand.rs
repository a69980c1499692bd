//! Operands from 32 random bits.

/// 64 bits that all depend on `random`.
#[inline]
pub fn wide(random: u32) -> u64 {
    u64::from(random).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// From -8 to 7, so that float sums are exact in any order.
#[inline]
pub fn small(random: u32) -> f32 {
    (random as i32 >> 28) as f32
}

/// Seldom 1 or -1, and otherwise 0, so that `bf16` sums stay under 256 and are exact.
#[inline]
pub fn sparse(random: u32) -> f32 {
    if random & 511 == 0 { (random as i32 >> 31 | 1) as f32 } else { 0.0 }
}

/// Any sign and fraction, and a magnitude from 2^-15 to 2. A float sum of these depends on its
/// order.
#[inline]
pub fn rough(random: u32) -> f32 {
    f32::from_bits(random & 0x87ff_ffff | 0x3800_0000)
}

/// Usually zero, and seldom one of `BITS` bits, so that a hot cell does not saturate at once.
#[inline]
pub fn bit<const BITS: u32>(random: u32) -> u64 {
    u64::from(random >> 24 == 0) << (random % BITS)
}
