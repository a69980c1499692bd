//! The arithmetic instructions: `atom` if the caller wants the old value, and `red` if not.
//!
//! Every `ptr` must be aligned, valid for atomic access, in space `A` and not on the stack.
//!
//! Each float result passes through a `mov`, which costs nothing. If a narrower store took the
//! result directly from the float instruction, ptxas would convert the number instead of truncating
//! its bits.

use super::qualifiers::{ScopeConditions, SpaceConditions};
use super::{address, target};
use crate::bits::{Bits, FloatKind, Format, Op};
use crate::contract::{Returned, ScopeMarker, SpaceMarker};
use core::arch::asm;
use core::sync::atomic::Ordering;

/// Emits `red` if the caller's result type `R` discards the old value, and otherwise `atom`.
macro_rules! atom_or_red {
    ($step:literal, $class:ident: $register:ty, $ptr:ident, $operand:ident, $order:ident $(, $then:literal)?) => {{
        let operand = $operand.widen() as $register;
        if const { R::DISCARDED.is_some() } {
            qualified!(
                $order, "red" as reduction, $ptr, concat!($step, " [%a], {x};"), x = in($class) operand
            );
            R::from_old(B::ZERO)
        } else {
            let old: $register;
            qualified!(
                $order, "atom" as rmw, $ptr, concat!($step, " {old}, [%a], {x};" $(, $then)?),
                old = out($class) old, x = in($class) operand
            );
            R::from_old(B::narrow(old.into()))
        }
    }};
}

/// Whether [`integer`] has an instruction for `op` at `ptr`.
#[inline]
pub fn has_integer<B, A: SpaceMarker>(ptr: *mut B, op: Op) -> bool {
    match op {
        Op::Swap | Op::Sub | Op::Nand => false,
        Op::Inc | Op::Dec => size_of::<B>() == 4,
        // In another block's shared memory, ptxas compiles the 64-bit ones to a plain load and
        // store.
        _ => size_of::<B>() == 4 || size_of::<B>() == 8 && !address::is_remote::<A, B>(ptr),
    }
}

#[inline]
pub unsafe fn integer<B: Bits, S: ScopeMarker, A: SpaceMarker, R: Returned<B>>(
    ptr: *mut B,
    op: Op,
    x: B,
    order: Ordering,
) -> R {
    // SAFETY: the module's contract.
    unsafe {
        match const { size_of::<B>() } {
            4 => match op {
                Op::Add => atom_or_red!(".add.u32", reg32: u32, ptr, x, order),
                Op::And => atom_or_red!(".and.b32", reg32: u32, ptr, x, order),
                Op::Or => atom_or_red!(".or.b32", reg32: u32, ptr, x, order),
                Op::Xor => atom_or_red!(".xor.b32", reg32: u32, ptr, x, order),
                Op::MinUnsigned => atom_or_red!(".min.u32", reg32: u32, ptr, x, order),
                Op::MaxUnsigned => atom_or_red!(".max.u32", reg32: u32, ptr, x, order),
                Op::MinSigned => atom_or_red!(".min.s32", reg32: u32, ptr, x, order),
                Op::MaxSigned => atom_or_red!(".max.s32", reg32: u32, ptr, x, order),
                Op::Inc => atom_or_red!(".inc.u32", reg32: u32, ptr, x, order),
                Op::Dec => atom_or_red!(".dec.u32", reg32: u32, ptr, x, order),
                _ => unreachable!(),
            },
            8 => match op {
                Op::Add => atom_or_red!(".add.u64", reg64: u64, ptr, x, order),
                Op::And => atom_or_red!(".and.b64", reg64: u64, ptr, x, order),
                Op::Or => atom_or_red!(".or.b64", reg64: u64, ptr, x, order),
                Op::Xor => atom_or_red!(".xor.b64", reg64: u64, ptr, x, order),
                Op::MinUnsigned => atom_or_red!(".min.u64", reg64: u64, ptr, x, order),
                Op::MaxUnsigned => atom_or_red!(".max.u64", reg64: u64, ptr, x, order),
                Op::MinSigned => atom_or_red!(".min.s64", reg64: u64, ptr, x, order),
                Op::MaxSigned => atom_or_red!(".max.s64", reg64: u64, ptr, x, order),
                _ => unreachable!(),
            },
            _ => unreachable!(),
        }
    }
}

/// Adds an `f32` or an `f64`. It follows IEEE 754, except that `f32` flushes subnormals in global
/// memory.
#[inline]
pub unsafe fn add_float<
    F: Format<Bits = B>,
    B: Bits,
    S: ScopeMarker,
    A: SpaceMarker,
    R: Returned<B>,
>(
    ptr: *mut B,
    x: B,
    order: Ordering,
) -> R {
    // SAFETY: the module's contract.
    unsafe {
        if const { matches!(F::KIND, FloatKind::F32) } {
            atom_or_red!(".add.f32", reg32: u32, ptr, x, order, " mov.b32 {old}, {old};")
        } else if const { matches!(F::KIND, FloatKind::F64) } {
            atom_or_red!(".add.f64", reg64: u64, ptr, x, order, " mov.b64 {old}, {old};")
        } else {
            unreachable!()
        }
    }
}

/// Adds two `f16`s, not atomically. It is one instruction, where `half` would add in software.
#[inline]
pub fn sum_f16(a: u16, b: u16) -> u16 {
    let sum;
    // SAFETY: touches no memory.
    unsafe {
        asm!(
            "add.rn.f16 {0}, {1}, {2}; mov.b16 {0}, {0};",
            out(reg16) sum,
            in(reg16) a,
            in(reg16) b,
            options(pure, nomem, nostack),
        );
    }
    sum
}
