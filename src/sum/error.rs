//! Why a sum has no value.

use core::fmt;

/// The error for a sum that was given more than it can hold. The sum keeps returning it until its
/// memory is zeroed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SumError {
    /// An operand of a [`FixedSum`](super::FixedSum) was not finite, or was out of its range.
    Operand,
    /// The total, or a partial total on the way to it, left the sum's range.
    Overflow,
}

impl fmt::Display for SumError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Operand => {
                "an operand of a `FixedSum` was NaN, infinite or beyond its `LIMIT`; \
                 choose fewer fraction bits, or use an `ExactSum`"
            }
            Self::Overflow => {
                "a sum overflowed; give a `FixedSum` fewer fraction bits, \
                 or an `ExactSum` at most 2^64 operands"
            }
        })
    }
}

impl core::error::Error for SumError {}
