//! The [simulator](crate::sim)'s threads. Outside a simulated kernel, every call goes to the host.

mod block;
mod either;
mod narrow;
mod word;

use super::host::{Host, HostBlock, HostWord, Spins};
use crate::bits::Bits;
use crate::contract::{Backoff, Platform, ScopeKind, ScopeMarker, SpaceMarker};
use crate::sim::Kernel;
use block::SimBlock;
use core::any::type_name;
use core::mem::MaybeUninit;
use core::panic::Location;
use core::sync::atomic::Ordering;
use device_atomic_sim::Scope;
use either::Either;
use word::SimWord;

pub struct Sim;

impl Platform for Sim {
    type Word<B: Bits, S: ScopeMarker, A: SpaceMarker> = SimWord<B>;
    type Widths<B: Bits> = HostWord<B>;
    type Backoff = SimBackoff;
    type Block = Either<SimBlock, HostBlock>;

    #[inline]
    #[track_caller]
    unsafe fn word<B: Bits, S: ScopeMarker, A: SpaceMarker>(ptr: *mut B) -> SimWord<B> {
        // SAFETY: the caller's promise.
        unsafe { SimWord::new(ptr, scope::<S>(), A::__SPACE, Location::caller()) }
    }

    #[inline]
    #[track_caller]
    fn fence<S: ScopeMarker>(order: Ordering) {
        Host::fence::<S>(order);
        if let Some(kernel) = Kernel::current() {
            kernel.fence(order, scope::<S>(), Location::caller());
        }
    }

    #[inline]
    fn pause(round: u32, bounded: bool) {
        match Kernel::current() {
            Some(kernel) => kernel.pause(bounded),
            None => Host::pause(round, bounded),
        }
    }

    #[inline]
    fn enter_poll(polls: &u32) {
        if let Some(kernel) = Kernel::current() {
            kernel.poll(core::ptr::from_ref(polls).addr() as u64, *polls == 0);
        }
    }

    #[inline]
    fn polls_to_make(limit: u32) -> u32 {
        if Kernel::current().is_some_and(Kernel::is_exhaustive) { 1 } else { limit }
    }

    #[inline]
    #[track_caller]
    fn note_holder(address: usize, holds: bool) {
        if let Some(kernel) = Kernel::current() {
            kernel.note_holder(address, holds, Location::caller());
        }
    }

    #[inline]
    #[track_caller]
    unsafe fn note_exclusive<T>(ptr: *mut T) {
        if let Some(kernel) = Kernel::current() {
            // SAFETY: the caller's promise.
            unsafe { kernel.plain(ptr.cast(), size_of::<T>(), Some(&|| ()), Location::caller()) };
        }
    }

    #[inline]
    #[track_caller]
    fn block() -> Option<Self::Block> {
        match Kernel::current() {
            Some(kernel) => Some(Either::Sim(SimBlock::new(kernel, Location::caller()))),
            None => Host::block().map(Either::Host),
        }
    }

    #[inline]
    #[track_caller]
    unsafe fn read<T: Copy>(ptr: *const T) -> T {
        // SAFETY: the caller's promise. No other thread runs between the check and the read.
        unsafe {
            if let Some(kernel) = Kernel::current() {
                kernel.plain(ptr.cast(), size_of::<T>(), None, Location::caller());
            }
            ptr.read()
        }
    }

    #[inline]
    #[track_caller]
    unsafe fn write<T: Copy>(ptr: *mut T, value: T) {
        // SAFETY: the caller's promise.
        let write = || unsafe { ptr.write(value) };
        let Some(kernel) = Kernel::current() else { return write() };
        // SAFETY: memory that can be written can be read.
        unsafe { kernel.plain(ptr.cast(), size_of::<T>(), Some(&write), Location::caller()) };
        if size_of::<T>() > 0 && is_maybe_uninit::<T>() {
            // SAFETY: the caller's promise, and any bytes are a `MaybeUninit`.
            unsafe { kernel.wrote_maybe_uninit(ptr.cast(), size_of::<T>()) };
        }
    }

    #[inline]
    #[track_caller]
    fn enter_collective<T>(method: &'static str) {
        if let Some(kernel) = Kernel::current() {
            kernel.enter([method, type_name::<T>()], Location::caller());
        }
    }
}

/// The engine's name for a scope.
#[inline]
fn scope<S: ScopeMarker>() -> Scope {
    match S::__SCOPE {
        ScopeKind::Thread => Scope::Thread,
        ScopeKind::Warp => Scope::Warp,
        ScopeKind::Block => Scope::Block,
        ScopeKind::Cluster => Scope::Cluster,
        ScopeKind::Device => Scope::Device,
        ScopeKind::System => Scope::System,
    }
}

/// Whether `T` is a `MaybeUninit`, or an array of them. A program cannot tell whether a value is
/// initialized, and stable Rust has only the name to tell a generic type by.
fn is_maybe_uninit<T>() -> bool {
    let prefix = type_name::<MaybeUninit<()>>().trim_end_matches("()>");
    type_name::<T>().trim_start_matches('[').starts_with(prefix)
}

/// The host's backoff. A simulated thread that keeps failing is parked by the scheduler instead.
pub struct SimBackoff(Spins);

impl Backoff for SimBackoff {
    #[inline]
    fn new() -> Self {
        Self(Spins::new())
    }

    #[inline]
    fn pause(&mut self) {
        if Kernel::current().is_none() {
            self.0.pause();
        }
    }
}
