//! CPU threads, on the compiler's own atomics. A host has one scope and one space. It has
//! blocks only in a launch of the CPU executor.

#[cfg(device_atomic_cpu)]
mod block;
mod word;

pub use word::HostWord;

use crate::bits::Bits;
use crate::contract::{Backoff, Platform, ScopeMarker, SpaceMarker, Widths};
use core::hint::spin_loop;
use core::sync::atomic::{self, Ordering};

#[cfg(device_atomic_cpu)]
pub type HostBlock = block::CpuBlock;
#[cfg(not(device_atomic_cpu))]
pub type HostBlock = crate::contract::NoBlock;

pub struct Host;

impl Platform for Host {
    type Word<B: Bits, S: ScopeMarker, A: SpaceMarker> = HostWord<B>;
    type Widths<B: Bits> = HostWord<B>;
    type Backoff = Spins;
    type Block = HostBlock;

    #[inline]
    unsafe fn word<B: Bits, S: ScopeMarker, A: SpaceMarker>(ptr: *mut B) -> HostWord<B> {
        // SAFETY: the caller's promise.
        unsafe { HostWord::new(ptr) }
    }

    #[inline]
    fn fence<S: ScopeMarker>(order: Ordering) {
        atomic::fence(order);
    }

    #[inline]
    fn pause(round: u32, _: bool) {
        #[cfg(device_atomic_cpu)]
        block::pause(round);
        // After this long, the thread that we are waiting for may need this core in order to run.
        #[cfg(device_atomic_std)]
        if round >= 4 {
            return std::thread::yield_now();
        }
        spin(round);
    }

    #[inline]
    #[track_caller]
    fn block() -> Option<HostBlock> {
        #[cfg(device_atomic_cpu)]
        return HostBlock::current();
        #[cfg(not(device_atomic_cpu))]
        None
    }
}

impl<B: Bits> Widths for HostWord<B> {
    const ALWAYS_LOCK_FREE: bool = B::ALWAYS_LOCK_FREE;

    #[inline]
    fn is_lock_free() -> bool {
        B::is_lock_free()
    }
}

/// Spins twice as long after each failure, which lets the winning thread keep the cache line.
pub struct Spins {
    failures: u32,
}

impl Backoff for Spins {
    #[inline]
    fn new() -> Self {
        Self { failures: 0 }
    }

    #[inline]
    fn pause(&mut self) {
        self.failures = self.failures.saturating_add(1);
        spin(self.failures.saturating_add(2));
    }
}

#[inline]
fn spin(round: u32) {
    for _ in 0..1 << round.min(6) {
        spin_loop();
    }
}
