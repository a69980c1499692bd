//! Exact addition through an `f32` instruction that flushes subnormal inputs and results to zero.

pub use crate::algorithm::float::is_exact;
use crate::algorithm::float::{FloatOp, FloatStep, rewrite};
use crate::algorithm::merge;
use crate::bits::{Bits, Format};
use crate::contract::{Returned, Word};
use core::sync::atomic::Ordering::{self, Relaxed};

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
    // Another lane may make the compare-exchange for this one, so each lane orders its own accesses
    // with fences.
    let fence = || {
        if order != Relaxed {
            word.fence(order);
        }
    };
    fence();
    let old = add_tiny::<F, W>(word, operand);
    fence();
    R::from_old(old)
}

/// Adds an operand for which the instruction may be wrong. Seeing a safe value in the cell does not help, as
/// another thread could store a subnormal just before the instruction.
///
/// It is not inlined because it is long and rarely runs, and every `f32` add would hold a copy.
#[cold]
#[inline(never)]
fn add_tiny<F: Format, W: Word<Bits = F::Bits>>(word: W, operand: F::Bits) -> F::Bits {
    let add_to = |old| word.compare_exchange(old, F::sum(old, operand), Relaxed, Relaxed);
    let changes = |old| F::sum(old, operand) != old && !F::is_nan(old);
    // Guess that the cell is still zero. That takes one atomic if it is, and reads the cell if not.
    let found = match (F::magnitude(operand) != 0).then(|| add_to(Bits::ZERO)) {
        Some(Ok(old)) => return old,
        Some(Err(old)) if changes(old) => old,
        // Avoid the loop if the operand is too small to change the value, as zero nearly always is. A
        // loop could starve while other threads add with the instruction.
        _ => rewrite(word, Relaxed),
    };
    if !changes(found) || add_to(found).is_ok() {
        return found;
    }
    merge::in_turn(word, FloatOp::<F, W::Platform>::new(FloatStep::Add), operand)
}
