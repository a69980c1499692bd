//! Exact addition through an `f32` instruction that flushes subnormal inputs and results to zero.

pub use crate::algorithm::float::is_exact;
use crate::algorithm::float::{FloatOp, FloatStep, rewrite};
use crate::algorithm::merge;
use crate::bits::Format;
use crate::contract::{Returned, Word};
use core::sync::atomic::Ordering;

/// Has the compiler lay out the caller's branch away from the hot path.
#[cold]
#[inline]
fn cold() {}

/// Adds by `instruction` where that is exact, and otherwise without it.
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
    // An operand that is too small to change the value, as zero nearly always is, needs no
    // loop. One would starve beside other threads' instructions.
    let old: F::Bits = rewrite(word, order);
    if F::sum(old, operand) == old || F::is_nan(old) {
        return R::from_old(old);
    }
    // Another lane may make the exchange, so each lane orders its own accesses by fences.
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
