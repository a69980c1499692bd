//! Makes `ExactSum` and `FixedSum` targets of a scatter. A partial is a wrapping sum of digits.
//! When it wraps, the carry or the overflow goes to the cell, just as when one of the cell's own
//! words wraps.

use super::reduction::Add;
use super::target::{Merge, Part, Target};
use crate::bits::Op;
use crate::contract::Operation;
use crate::value::wide::Monoid;
use crate::{ExactSum, FixedSum, Ordering::Relaxed, Summand};

const DIGITS: Monoid<Op, u64> = Monoid { op: Op::Add, identity: 0 };

impl<T: Summand> Target<Add> for ExactSum<T> {}

impl<T: Summand> Merge<Add> for ExactSum<T> {
    type Operand = T;
    type Bits = u64;
    type Partial = [u64; 1];
    const PARTS: usize = Self::OPERAND_WORDS;
    const MOST_CHANGED: usize = Self::MOST_DIGITS;
    const CAN_WRAP: bool = true;

    #[inline(always)]
    fn monoid() -> Monoid<impl Operation<u64>, u64> {
        DIGITS
    }

    #[inline(always)]
    fn empty() -> [u64; 1] {
        [0]
    }

    #[inline(always)]
    fn split(&self, operand: T, mut put: impl FnMut(usize, [u64; 1])) {
        self.for_each_digit(
            operand,
            #[inline(always)]
            |word, digit| put(word, [digit as u64]),
        );
    }

    #[inline(always)]
    fn handle_carry(&self, word: usize, old: u64, digit: u64) {
        if let Some(carry) = self.carry(old as i64, digit as i64) {
            self.add_digit(word + 2, carry);
        }
    }

    #[inline(always)]
    fn apply(cells: &[Self], part: Part, [digit]: [u64; 1]) {
        cells[part.index].add_digit(part.word, digit as i64);
    }

    #[inline(always)]
    fn start(cells: &[Self], part: Part, [digit]: [u64; 1]) -> u64 {
        cells[part.index].words()[part.word].fetch_add(digit as i64, Relaxed) as u64
    }

    #[inline(always)]
    fn finish(&self, word: usize, old: u64, [digit]: [u64; 1]) {
        self.handle_carry(word, old, digit);
    }
}

impl<const FRACTION_BITS: i32> Target<Add> for FixedSum<FRACTION_BITS> {}

impl<const FRACTION_BITS: i32> Merge<Add> for FixedSum<FRACTION_BITS> {
    type Operand = f64;
    type Bits = u64;
    type Partial = [u64; 1];
    const CAN_WRAP: bool = true;

    #[inline(always)]
    fn monoid() -> Monoid<impl Operation<u64>, u64> {
        DIGITS
    }

    #[inline(always)]
    fn empty() -> [u64; 1] {
        [0]
    }

    #[inline(always)]
    fn split(&self, operand: f64, mut put: impl FnMut(usize, [u64; 1])) {
        match self.digit(operand) {
            // Larger digits go straight to the cell, because a warp's total of them could wrap
            // undetected.
            Some(digit) if digit.unsigned_abs() < 1 << 57 => put(0, [digit as u64]),
            Some(digit) => self.add_digit(digit),
            None => {}
        }
    }

    #[inline(always)]
    fn handle_carry(&self, _: usize, old: u64, digit: u64) {
        self.check(old as i64, digit as i64);
    }

    #[inline(always)]
    fn apply(cells: &[Self], part: Part, [digit]: [u64; 1]) {
        cells[part.index].add_digit(digit as i64);
    }

    #[inline(always)]
    fn start(cells: &[Self], part: Part, [digit]: [u64; 1]) -> u64 {
        cells[part.index].word.fetch_add(digit as i64, Relaxed) as u64
    }

    #[inline(always)]
    fn finish(&self, word: usize, old: u64, [digit]: [u64; 1]) {
        self.handle_carry(word, old, digit);
    }
}
