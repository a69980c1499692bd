//! Merged adds of `f16` and `bf16`.
//!
//! Their operands are summed in `f32`. A total that 16 bits cannot hold exactly is added to its cell
//! in `f32` too, and only the result is rounded. Rounding the total first could make it overflow, or
//! lose digits that the cell's value would have cancelled.

use super::Contended;
use crate::algorithm::merge;
use crate::contract::{Operation, Word};
use crate::value::repr::{BitsOf, NumberRepr, encode};
use crate::value::wide::{WideOf, Widen, WidenNumber};
use crate::{DeviceAtomic, Number, Ordering::Relaxed, Scope, Space};

/// Whether `T` is `f16` or `bf16`.
pub const fn is_half<T: Number>() -> bool {
    size_of::<T>() == 2 && T::__Repr::FLOAT_SIGN.is_some()
}

/// Converts an `f32` total to `T`, if that loses nothing.
#[inline(always)]
pub fn narrow_exactly<T: Number>(total: WideOf<T>) -> Option<T> {
    Some(T::__Repr::narrow(total)).filter(|&value| T::__Repr::widen(value) == total)
}

/// Returns `old + total`, computed in `f32` and then rounded to `T`.
#[inline(always)]
fn plus<T: Number>(old: BitsOf<T>, total: WideOf<T>) -> BitsOf<T> {
    let old = T::__Repr::widen(DeviceAtomic::<T>::value(old));
    encode(T::__Repr::narrow(T::__Repr::WIDE_ADD.op.apply(old, total)))
}

impl<T: Number, S: Scope, A: Space> Contended<'_, T, S, A> {
    /// Adds an `f32` total to the cell by a compare-exchange loop, and returns the old bits.
    #[inline(always)]
    #[track_caller]
    pub(super) fn add_total(self, total: WideOf<T>) -> BitsOf<T> {
        // A 16-bit add gives the same result in fewer instructions, and a shorter loop fails less.
        let exact = narrow_exactly::<T>(total).map(encode);
        self.word().update(Relaxed, |old| match exact {
            Some(operand) => T::__Repr::ADD.apply(old, operand),
            None => plus::<T>(old, total),
        })
    }

    /// Runs `op`, which is an add or a subtraction, and returns the old value.
    #[inline(always)]
    #[track_caller]
    pub(super) fn fetch_half(self, op: impl Operation<BitsOf<T>>, operand: T) -> T {
        let (word, value) = (self.word(), DeviceAtomic::<T>::value);
        let (op, operand) = op.associative(encode(operand));
        let (add, wide) = (T::__Repr::WIDE_ADD.op, T::__Repr::widen(value(operand)));
        value(match merge::peers(word, add, [wide], true) {
            Some(group) => {
                merge::fetch_in_group(group, add, wide, |total| self.add_total(total), plus::<T>)
            }
            None => op.run(word, operand, Relaxed),
        })
    }
}
