//! AMD GPUs, through LLVM. It is compiled only: no test has run it on a card.
//!
//! Rust cannot express LLVM's scopes or address spaces, and has no `asm!` for this target. So the
//! build script assembles small functions of LLVM IR, and the linker inlines them. They come from
//! `block.ll` and from `build/amdgcn/ir.rs`.

mod access;
mod block;
mod shared;
mod warp;
mod word;

use crate::bits::Bits;
use crate::contract::{Backoff, Platform, ScopeMarker, SpaceMarker};
use core::sync::atomic::Ordering;

unsafe extern "C" {
    /// Idles for about 64 cycles for each unit of the constant `time`.
    #[link_name = "llvm.amdgcn.s.sleep"]
    safe fn sleep(time: u32);
}

pub struct Amdgcn;

impl Platform for Amdgcn {
    type Word<B: Bits, S: ScopeMarker, A: SpaceMarker> = word::AmdWord<B, S, A>;
    type Widths<B: Bits> = word::AmdWord<B, (), ()>;
    type Backoff = Sleeps;
    type Block = block::Workgroup;

    const IS_DEVICE: bool = true;
    const RUNS_IN_LOCKSTEP: bool = true;

    #[inline]
    unsafe fn word<B: Bits, S: ScopeMarker, A: SpaceMarker>(ptr: *mut B) -> Self::Word<B, S, A> {
        // SAFETY: the caller's promise.
        unsafe { word::AmdWord::new(ptr) }
    }

    #[inline]
    fn fence<S: ScopeMarker>(order: Ordering) {
        access::fence::<S>(order);
    }

    #[inline]
    fn pause(round: u32, _: bool) {
        (0..1 << round.min(6)).for_each(|_| sleep(1));
    }

    #[inline]
    fn block() -> Option<block::Workgroup> {
        Some(block::Workgroup)
    }
}

/// Sleeps twice as long after each failure, up to a limit.
pub struct Sleeps {
    failures: u32,
}

impl Backoff for Sleeps {
    #[inline]
    fn new() -> Self {
        Self { failures: 0 }
    }

    #[inline]
    fn pause(&mut self) {
        Amdgcn::pause(self.failures, true);
        self.failures = self.failures.saturating_add(1);
    }
}
