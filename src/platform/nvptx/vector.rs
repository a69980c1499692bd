//! The instructions that add to several adjacent floats.

use super::qualifiers::{ScopeConditions, SpaceConditions};
use super::{address, flushing, target};
use crate::bits::{Bits, FloatKind, Format, Subnormals};
use crate::contract::{ScopeMarker, SpaceMarker};

const fn has_pair<F: Format>() -> bool {
    match F::KIND {
        FloatKind::F16 => target::F16_PAIRS,
        FloatKind::Bf16 => target::BF16_PAIRS,
        FloatKind::F32 | FloatKind::F64 => false,
    }
}

/// Adds to the `N` floats at `ptr` with Relaxed ordering, if one instruction can do that and treat
/// subnormals as asked. Returns whether it did.
///
/// # Safety
///
/// All `N` floats must be valid for atomic access, in space `A` and not on the stack.
#[inline]
pub unsafe fn try_add<F: Format, S: ScopeMarker, A: SpaceMarker, const N: usize>(
    ptr: *mut F::Bits,
    operands: [F::Bits; N],
    subnormals: Subnormals,
) -> bool {
    let aligned = || ptr.addr() % size_of::<[F::Bits; N]>() == 0;
    let x = |i: usize| operands[i].widen() as u32;
    if const { N == 2 && has_pair::<F>() } {
        // In another block's shared memory, ptxas compiles this to an integer add that is not
        // atomic.
        if !aligned() || address::is_remote::<A, _>(ptr) {
            return false;
        }
        // SAFETY: the caller's promise, and the pair is aligned.
        unsafe { add_pair::<F, S, A>(ptr, x(0) | x(1) << 16) };
        true
    } else if const { matches!((F::KIND, N), (FloatKind::F32, 2 | 4)) && target::F32_VECTORS } {
        let exact = operands.iter().fold(true, |all, &x| all & flushing::is_exact::<F>(x));
        let allowed = exact || subnormals == Subnormals::MayFlush;
        if !(allowed && aligned() && address::is_global::<A, _>(ptr)) {
            return false;
        }
        // SAFETY: the caller's promise, and the vector is aligned and global.
        unsafe { add_vector::<S, address::Global, N>(ptr.cast(), x) };
        true
    } else {
        false
    }
}

#[inline]
unsafe fn add_pair<F: Format, S: ScopeMarker, A: SpaceMarker>(ptr: *mut F::Bits, pair: u32) {
    // SAFETY: the caller, `try_add`, has checked the address.
    unsafe {
        if const { matches!(F::KIND, FloatKind::F16) } {
            in_scope!("red.relaxed", ptr, ".add.noftz.f16x2 [%a], {x};", x = in(reg32) pair)
        } else {
            in_scope!("red.relaxed", ptr, ".add.noftz.bf16x2 [%a], {x};", x = in(reg32) pair)
        }
    }
}

#[inline]
unsafe fn add_vector<S: ScopeMarker, A: SpaceMarker, const N: usize>(
    ptr: *mut u32,
    x: impl Fn(usize) -> u32,
) {
    // SAFETY: the caller, `try_add`, has checked the address.
    unsafe {
        if const { N == 2 } {
            in_scope!(
                "red.relaxed", ptr, ".add.v2.f32 [%a], {{ {x0}, {x1} }};",
                x0 = in(reg32) x(0), x1 = in(reg32) x(1)
            )
        } else {
            in_scope!(
                "red.relaxed", ptr, ".add.v4.f32 [%a], {{ {x0}, {x1}, {x2}, {x3} }};",
                x0 = in(reg32) x(0), x1 = in(reg32) x(1), x2 = in(reg32) x(2), x3 = in(reg32) x(3)
            )
        }
    }
}
