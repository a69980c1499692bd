//! NVIDIA GPUs, through inline PTX.
//!
//! Names that the asm declares start with `%` or `$`. No Rust identifier does, so none can collide
//! with a user's symbol.

#[macro_use]
mod qualifiers;

mod access;
mod address;
mod arithmetic;
mod backoff;
mod block;
mod flushing;
mod lanes;
mod plan;
mod target;
mod vector;
mod warp;
mod word;

use crate::bits::{Bits, FloatKind, Format};
use crate::contract::{Platform, ScopeMarker, SpaceMarker};
use core::mem::MaybeUninit;
use core::sync::atomic::Ordering;

pub struct Nvptx;

impl Platform for Nvptx {
    type Word<B: Bits, S: ScopeMarker, A: SpaceMarker> = word::PtxWord<B, S, A>;
    type Widths<B: Bits> = word::PtxWord<B, (), ()>;
    type Backoff = backoff::RandomSleep;
    type Block = block::ThreadBlock;

    const IS_DEVICE: bool = true;

    const WAIT_REFUSAL: Option<&'static str> = match target::MEMORY_MODEL {
        true => None,
        false => Some(
            "device-atomic: waiting needs sm_70, as a lane of an older GPU can starve the lane \
             that it waits for; add `-Ctarget-cpu=sm_70` or later to the target's rustflags",
        ),
    };

    #[inline]
    unsafe fn word<B: Bits, S: ScopeMarker, A: SpaceMarker>(ptr: *mut B) -> Self::Word<B, S, A> {
        // SAFETY: the caller's promise.
        unsafe { word::PtxWord::new(ptr) }
    }

    #[inline]
    fn fence<S: ScopeMarker>(order: Ordering) {
        access::fence::<S>(order);
    }

    /// LLVM aborts on core's compiler fence, because it has no PTX for it.
    #[inline]
    fn compiler_fence(_: Ordering) {
        // SAFETY: runs no instruction. Without `nomem`, the compiler must assume that it uses memory.
        unsafe { core::arch::asm!("", options(nostack)) };
    }

    #[inline]
    fn pause(round: u32, _: bool) {
        backoff::sleep(16 << round.min(7));
    }

    #[inline]
    fn pause_for(_: u32, nanoseconds: u32) {
        if nanoseconds != 0 {
            backoff::sleep(nanoseconds);
        }
    }

    #[inline]
    unsafe fn read<T: Copy>(ptr: *const T) -> T {
        let mut value = MaybeUninit::<T>::uninit();
        // SAFETY: the caller's promise, and the copy writes all of `value`.
        unsafe {
            copy(ptr, value.as_mut_ptr());
            value.assume_init()
        }
    }

    #[inline]
    unsafe fn write<T: Copy>(ptr: *mut T, value: T) {
        // SAFETY: the caller's promise.
        unsafe { copy(&raw const value, ptr) }
    }

    #[inline]
    fn block() -> Option<block::ThreadBlock> {
        Some(block::ThreadBlock)
    }

    #[inline]
    fn sum<F: Format>(a: F::Bits, b: F::Bits) -> F::Bits {
        if const { matches!(F::KIND, FloatKind::F16) } {
            return Bits::narrow(arithmetic::sum_f16(a.widen() as u16, b.widen() as u16).into());
        }
        F::sum(a, b)
    }

    #[inline(always)]
    fn opaque(mut value: u64) -> u64 {
        // SAFETY: the asm is only a comment.
        unsafe { core::arch::asm!("// {}", inout(reg64) value, options(nomem, nostack)) };
        value
    }
}

/// Copies a `T`, with 128-bit accesses if it is aligned for them. LLVM splits an ordinary copy into
/// 8-byte steps whatever the alignment, but it keeps a `u128` access whole.
///
/// # Safety
///
/// The same as for [`core::ptr::copy_nonoverlapping`].
#[inline]
unsafe fn copy<T: Copy>(from: *const T, to: *mut T) {
    // SAFETY: the caller's promise. A type's size is a multiple of its alignment.
    unsafe {
        if const { align_of::<T>() < 16 } {
            return to.write(from.read());
        }
        let (from, to) = (from.cast::<MaybeUninit<u128>>(), to.cast::<MaybeUninit<u128>>());
        (0..size_of::<T>() / 16).for_each(|index| to.add(index).write(from.add(index).read()));
    }
}
