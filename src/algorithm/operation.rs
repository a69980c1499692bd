//! What integer and float operations have in common.

use crate::bits::{Bits, Op};
use crate::contract::{Returned, Word};
use core::sync::atomic::Ordering;

/// A read-modify-write on `B`.
pub trait Operation<B: Bits>: Copy {
    /// What the operation leaves in a cell that held `old`.
    fn apply(self, old: B, operand: B) -> B;

    fn run<W: Word<Bits = B>, R: Returned<B>>(self, word: W, operand: B, order: Ordering) -> R;

    /// The same step with subtraction written as addition, so that operands can be combined.
    fn associative(self, operand: B) -> (Self, B);

    /// The operation itself, if it is on integers.
    fn integer(self) -> Option<Op>;

    /// Whether repeating the operation changes nothing, so that a hot cell soon stops changing.
    fn is_idempotent(self) -> bool;

    /// Differs between any two operations on bits of one width.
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
