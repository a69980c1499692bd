//! What integer and float operations have in common.

use super::{Returned, Word};
use crate::bits::{Bits, Op};
use core::sync::atomic::Ordering;

/// A read-modify-write on `B`.
pub trait Operation<B: Bits>: Copy {
    /// Returns the value that the operation leaves in a cell that held `old`.
    fn apply(self, old: B, operand: B) -> B;

    /// Applies the operation to `word`, atomically.
    fn run<W: Word<Bits = B>, R: Returned<B>>(self, word: W, operand: B, order: Ordering) -> R;

    /// Rewrites a subtraction as the addition of the negated operand, so that operands can be
    /// combined. Any other operation is returned unchanged.
    fn associative(self, operand: B) -> (Self, B);

    /// Whether `operand` may be combined with other operands before it is applied to the cell. It
    /// may not if their total could overflow when applying them one by one would not.
    #[inline]
    fn can_combine(self, _operand: B) -> bool {
        true
    }

    /// The operation itself, if it is on integers.
    fn integer(self) -> Option<Op>;

    /// Whether repeating the operation with the same operand changes nothing, as with min and max.
    fn is_idempotent(self) -> bool;

    /// A number that distinguishes this operation from all others on the same width.
    fn code(self) -> u8;
}

impl<B: Bits> Operation<B> for Op {
    #[inline]
    fn apply(self, old: B, operand: B) -> B {
        old.apply(self, operand)
    }

    #[inline]
    fn run<W: Word<Bits = B>, R: Returned<B>>(self, word: W, operand: B, order: Ordering) -> R {
        word.rmw(self, operand, order)
    }

    #[inline]
    fn associative(self, operand: B) -> (Self, B) {
        match self {
            Op::Sub => (Op::Add, B::ZERO.apply(Op::Sub, operand)),
            _ => (self, operand),
        }
    }

    #[inline]
    fn integer(self) -> Option<Op> {
        Some(self)
    }

    #[inline]
    fn is_idempotent(self) -> bool {
        use Op::*;
        matches!(self, And | Or | MinUnsigned | MaxUnsigned | MinSigned | MaxSigned)
    }

    #[inline]
    fn code(self) -> u8 {
        self as u8
    }
}
