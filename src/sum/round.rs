//! Rounding the words of an exact sum to a float.

use super::format::{DIGIT_BITS, Format};

/// The bits of the float nearest to the total of `words`, with ties to even. Zero is +0.0.
pub fn nearest<F: Format>(words: impl Iterator<Item = i64> + Clone) -> u64 {
    let words = words.map(i128::from);
    let negative = words.clone().fold(0, |carry, word| (carry + word) >> DIGIT_BITS) < 0;
    let magnitude = Leading::of(words.map(|word| if negative { -word } else { word })).round::<F>();
    if negative { magnitude | F::SIGN } else { magnitude }
}

/// The three leading digits of a number. They hold at least 65 bits, which is enough to round.
#[derive(Clone, Copy, Default)]
struct Leading {
    digits: u128,
    /// The position of the highest of the three digits.
    place: u32,
    /// Whether any digit below them is not zero.
    sticky: bool,
}

impl Leading {
    /// Propagates the carries through `words`, lowest first, and keeps the leading digits. The
    /// total must not be negative.
    fn of(words: impl Iterator<Item = i128>) -> Self {
        let (mut leading, mut window, mut carry) = (Self::default(), Self::default(), 0);
        // The last word's carry needs one more digit.
        for (place, word) in (0..).zip(words.chain([0])) {
            let digit = (carry + word) as u32;
            carry = (carry + word) >> DIGIT_BITS;
            window = Self {
                digits: window.digits >> DIGIT_BITS | u128::from(digit) << (2 * DIGIT_BITS),
                place,
                sticky: window.sticky || window.digits as u32 != 0,
            };
            if digit != 0 {
                leading = window;
            }
        }
        leading
    }

    fn round<F: Format>(self) -> u64 {
        let Some(top) = self.digits.checked_ilog2() else { return 0 };
        // Bit 0 of `digits` is bit `base - 64` of the number.
        let base = self.place * DIGIT_BITS;
        // The number of low bits that do not fit in the float. For a subnormal, all the bits fit.
        let position = (base + top).saturating_sub(64 + F::FRACTION_BITS);
        let dropped = position + 64 - base;
        let significand = (self.digits >> dropped) as u64;
        let (rest, half) = (self.digits & ((1 << dropped) - 1), 1 << (dropped - 1));
        let up = rest > half || rest == half && (self.sticky || significand & 1 == 1);
        // The hidden bit, and a carry out of the significand, each add one to the exponent.
        let bits = (u64::from(position) << F::FRACTION_BITS) + significand + u64::from(up);
        bits.min(F::INFINITY)
    }
}
