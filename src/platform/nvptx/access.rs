//! The load, store, compare-exchange and fence instructions.
//!
//! Every `ptr` must be aligned, valid for atomic access, in space `A` and not on the stack.

use super::qualifiers::{PtxScope, ScopeConditions, SpaceConditions};
use super::{address, target};
use crate::bits::Bits;
use crate::contract::{ScopeMarker, SpaceMarker};
use core::arch::asm;
use core::sync::atomic::Ordering;

/// The low and high registers of a 128-bit value.
#[inline]
fn split<B: Bits>(value: B) -> [u64; 2] {
    [value.widen() as u64, (value.widen() >> 64) as u64]
}

#[inline]
fn join<B: Bits>(low: u64, high: u64) -> B {
    B::narrow(u128::from(high) << 64 | u128::from(low))
}

#[inline]
pub unsafe fn load<B: Bits, S: ScopeMarker, A: SpaceMarker>(ptr: *mut B, order: Ordering) -> B {
    // Loads zero-extend into a wider register.
    let (mut word, mut low, mut high) = (0_u32, 0_u64, 0_u64);
    // SAFETY: the module's contract.
    unsafe {
        match const { size_of::<B>() } {
            1 => qualified!(order, "ld" as load, ptr, ".b8 {x}, [%a];", x = out(reg32) word),
            2 => qualified!(order, "ld" as load, ptr, ".b16 {x}, [%a];", x = out(reg32) word),
            4 => qualified!(order, "ld" as load, ptr, ".b32 {x}, [%a];", x = out(reg32) word),
            8 => qualified!(order, "ld" as load, ptr, ".b64 {x}, [%a];", x = out(reg64) low),
            _ => qualified!(
                order, ".reg .b128 %x; ld" as load, ptr, ".b128 %x, [%a]; mov.b128 {{ {low}, {high} }}, %x;",
                low = out(reg64) low, high = out(reg64) high
            ),
        }
    }
    join(low | u64::from(word), high)
}

#[inline]
pub unsafe fn store<B: Bits, S: ScopeMarker, A: SpaceMarker>(
    ptr: *mut B,
    value: B,
    order: Ordering,
) {
    let [low, high] = split(value);
    // SAFETY: the module's contract.
    unsafe {
        match const { size_of::<B>() } {
            1 => qualified!(order, "st" as store, ptr, ".b8 [%a], {x};", x = in(reg32) low as u32),
            2 => qualified!(order, "st" as store, ptr, ".b16 [%a], {x};", x = in(reg32) low as u32),
            4 => qualified!(order, "st" as store, ptr, ".b32 [%a], {x};", x = in(reg32) low as u32),
            8 => qualified!(order, "st" as store, ptr, ".b64 [%a], {x};", x = in(reg64) low),
            _ => qualified!(
                order, ".reg .b128 %x; mov.b128 %x, {{ {low}, {high} }}; st" as store, ptr, ".b128 [%a], %x;",
                low = in(reg64) low, high = in(reg64) high
            ),
        }
    }
}

/// Returns the old value, which equals `current` if the new one was stored. `B` must have at least
/// 32 bits.
#[inline]
pub unsafe fn compare_exchange<B: Bits, S: ScopeMarker, A: SpaceMarker>(
    ptr: *mut B,
    current: B,
    new: B,
    order: Ordering,
) -> B {
    let (current, new) = (split(current), split(new));
    let (mut word, mut low, mut high) = (0_u32, 0_u64, 0_u64);
    // SAFETY: the module's contract.
    unsafe {
        match const { size_of::<B>() } {
            4 => qualified!(
                order, "atom" as rmw, ptr, ".cas.b32 {old}, [%a], {current}, {new};",
                old = out(reg32) word, current = in(reg32) current[0] as u32, new = in(reg32) new[0] as u32
            ),
            8 => qualified!(
                order, "atom" as rmw, ptr, ".cas.b64 {old}, [%a], {current}, {new};",
                old = out(reg64) low, current = in(reg64) current[0], new = in(reg64) new[0]
            ),
            16 => qualified!(
                order,
                ".reg .b128 %old, %current, %new; \
                 mov.b128 %current, {{ {c0}, {c1} }}; mov.b128 %new, {{ {n0}, {n1} }}; atom" as rmw,
                ptr, ".cas.b128 %old, [%a], %current, %new; mov.b128 {{ {low}, {high} }}, %old;",
                low = out(reg64) low, high = out(reg64) high,
                c0 = in(reg64) current[0], c1 = in(reg64) current[1],
                n0 = in(reg64) new[0], n1 = in(reg64) new[1]
            ),
            _ => unreachable!("narrow values are exchanged through their word"),
        }
    }
    join(low | u64::from(word), high)
}

/// Swaps a value of 32 bits or more.
#[inline]
pub unsafe fn swap<B: Bits, S: ScopeMarker, A: SpaceMarker>(
    ptr: *mut B,
    new: B,
    order: Ordering,
) -> B {
    let new = split(new);
    let (mut word, mut low, mut high) = (0_u32, 0_u64, 0_u64);
    // SAFETY: the module's contract.
    unsafe {
        match const { size_of::<B>() } {
            4 => qualified!(
                order, "atom" as rmw, ptr, ".exch.b32 {old}, [%a], {new};",
                old = out(reg32) word, new = in(reg32) new[0] as u32
            ),
            8 => qualified!(
                order, "atom" as rmw, ptr, ".exch.b64 {old}, [%a], {new};",
                old = out(reg64) low, new = in(reg64) new[0]
            ),
            16 => qualified!(
                order, ".reg .b128 %old, %new; mov.b128 %new, {{ {n0}, {n1} }}; atom" as rmw,
                ptr, ".exch.b128 %old, [%a], %new; mov.b128 {{ {low}, {high} }}, %old;",
                low = out(reg64) low, high = out(reg64) high, n0 = in(reg64) new[0], n1 = in(reg64) new[1]
            ),
            _ => unreachable!("narrow values are swapped through their word"),
        }
    }
    join(low | u64::from(word), high)
}

/// A fence of any ordering but Relaxed.
///
/// Acquire and Release both use `fence.acq_rel`. ptxas accepts the one-sided fences for every GPU,
/// but before sm_90 it turns them into illegal instructions.
#[inline]
pub fn fence<S: ScopeMarker>(order: Ordering) {
    macro_rules! by_scope {
        ($($scope:pat => $text:literal),*) => {
            $(if const { matches!(PtxScope::of::<S>(), $scope) } {
                // SAFETY: a fence touches no memory.
                unsafe { asm!($text, options(nostack)) }
            } else)* {}
        };
    }
    match order {
        _ if !target::MEMORY_MODEL => by_scope!(
            PtxScope::Cta => "membar.cta;",
            PtxScope::Gpu => "membar.gl;",
            _ => "membar.sys;"
        ),
        Ordering::SeqCst => by_scope!(
            PtxScope::Cta => "fence.sc.cta;",
            PtxScope::Cluster => "fence.sc.cluster;",
            PtxScope::Gpu => "fence.sc.gpu;",
            _ => "fence.sc.sys;"
        ),
        _ => by_scope!(
            PtxScope::Cta => "fence.acq_rel.cta;",
            PtxScope::Cluster => "fence.acq_rel.cluster;",
            PtxScope::Gpu => "fence.acq_rel.gpu;",
            _ => "fence.acq_rel.sys;"
        ),
    }
}
