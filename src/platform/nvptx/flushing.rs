//! Exact addition through an `f32` instruction that flushes subnormal inputs and results to zero.

pub use crate::algorithm::float::is_exact;
use crate::algorithm::float::{FloatOp, FloatStep, rewrite};
use crate::algorithm::merge;
use crate::bits::Format;
use crate::contract::{Returned, Word};
use core::sync::atomic::Ordering;

/// Calling this makes the compiler place the caller's branch away from the hot path.
#[cold]
#[inline]
fn cold() {}

/// Adds `operand` with `instruction` if that gives the exact result, and by a slower path if not.
#[inline]
pub fn add<F: Format, W: Word<Bits = F::Bits>, R: Returned<F::Bits>>(
    word: W,
    operand: F::Bits,
    order: Ordering,
    instruction: impl FnOnce() -> R,
) -> R {
    if is_exact::<F>(operand) {
        return instruction();
    }
    cold();
    // Avoid the loop if the operand is too small to change the value, as zero nearly always is. A
    // loop could starve while other threads add with the instruction.
    let old: F::Bits = rewrite(word, order);
    if F::sum(old, operand) == old || F::is_nan(old) {
        return R::from_old(old);
    }
    // Another lane may make the compare-exchange for this one, so each lane orders its own accesses
    // with fences.
    let fence = || {
        if order != Ordering::Relaxed {
            word.fence(order);
        }
    };
    fence();
    let old = merge::in_turn(word, FloatOp::<F, W::Platform>::new(FloatStep::Add), operand);
    fence();
    R::from_old(old)
}
