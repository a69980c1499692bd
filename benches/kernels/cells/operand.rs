//! The operands of operation `i`. The floats are chosen so that sums are exact in any order.

use super::stream::hash;
use half::f16;

/// 2^-120. The flushing instruction does not always add this exactly, nor the merged sum of 32.
pub const TINY: f32 = f32::from_bits((127 - 120) << 23);

/// Random bits that are unrelated to the cell's index, which comes from `hash(i)`.
#[inline]
pub fn random(i: u32) -> u32 {
    hash(!i)
}

/// One bit of a byte.
#[inline]
pub fn bit(i: u32) -> u8 {
    1 << (random(i) & 7)
}

/// -1, 1 or 2, chosen by two random bits for each `lane`. 2^24 of them add up to less than 2^24.
#[inline]
pub fn step(i: u32, lane: u32) -> f32 {
    let pick = (random(i) >> (2 * lane) & 3) as i32;
    (pick - i32::from(pick != 1)) as f32
}

/// 1 or -1.
#[inline]
pub fn sign(i: u32) -> f16 {
    f16::from_bits(0x3c00 | random(i) as u16 & 0x8000)
}

/// Spread evenly from -2^31 to 2^31.
#[inline]
pub fn level(i: u32) -> f32 {
    random(i) as i32 as f32
}

/// The function that the update row applies.
#[inline]
pub fn grow(x: f32) -> f32 {
    x * 1.0001 + 1.0
}

/// 1 or -1. It uses few instructions, because more would slow the scatter benchmark's fastest
/// loops.
#[inline]
pub fn unit(i: u32) -> i32 {
    i.wrapping_mul(i).wrapping_mul(0x9e37_79b9) as i32 >> 31 | 1
}
