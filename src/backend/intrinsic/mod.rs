//! The `intrinsic` backend: the compiler's own atomics. A host has one scope and one space.

mod width;

pub use width::Width;

use super::{Bits, Op, Place, Reach, Reply, Word, cas};
use core::hint::spin_loop;
use core::sync::atomic::{self, Ordering};

pub const fn require_width<B: Bits>() {
    assert!(
        B::LOADS || size_of::<B>() != 16,
        "device-atomic: on a host, 128-bit atomics need the `portable-atomic` feature \
         and a target with compare-exchange"
    );
    assert!(
        B::LOADS,
        "device-atomic: this target has no atomics of this width; use a narrower type"
    );
}

const fn require_exchange<B: Bits>() {
    assert!(
        B::EXCHANGES,
        "device-atomic: this target has no compare-exchange of this width; \
         use only `load` and `store`, or build for a CPU that has one"
    );
}

pub const fn is_always_lock_free<B: Bits>() -> bool {
    B::ALWAYS_LOCK_FREE
}

#[inline]
pub fn is_lock_free<B: Bits>() -> bool {
    B::is_lock_free()
}

#[inline]
pub fn fence<S: Reach>(order: Ordering) {
    atomic::fence(order);
}

/// A host's loops need nothing hidden from the compiler.
#[inline]
pub fn opaque(condition: bool) -> bool {
    condition
}

/// Idles between two polls, for longer as `round` grows.
#[inline]
#[expect(clippy::extra_unused_type_parameters, reason = "the signature is every backend's")]
pub fn pause<B>(round: u32) {
    // By now the thread waited for may well be one that needs this core.
    #[cfg(feature = "std")]
    if round >= 4 {
        return std::thread::yield_now();
    }
    spin(round);
}

#[inline]
fn spin(round: u32) {
    for _ in 0..1 << round.min(6) {
        spin_loop();
    }
}

/// Leaves the cache line with the thread that won it, for twice as long after each failure.
pub struct Backoff {
    failures: u32,
}

impl Backoff {
    #[inline]
    pub fn new() -> Self {
        Self { failures: 0 }
    }

    /// Call after a failed exchange.
    #[inline]
    pub fn pause(&mut self) {
        self.failures = self.failures.saturating_add(1);
        spin(self.failures.saturating_add(2));
    }
}

impl<B: Bits, S, A> Word for Place<B, S, A> {
    type Bits = B;

    #[inline]
    fn load(self, order: Ordering) -> B {
        // SAFETY: a place is open to atomic access.
        unsafe { B::load(self.ptr, order) }
    }

    #[inline]
    fn store(self, value: B, order: Ordering) {
        // SAFETY: a place is open to atomic access.
        unsafe { B::store(self.ptr, value, order) }
    }

    #[inline]
    fn compare_exchange(
        self,
        current: B,
        new: B,
        success: Ordering,
        failure: Ordering,
    ) -> Result<B, B> {
        const { require_exchange::<B>() };
        // SAFETY: a place is open to atomic access.
        unsafe { B::exchange(self.ptr, current, new, [success, failure], false) }
    }

    #[inline]
    fn compare_exchange_weak(
        self,
        current: B,
        new: B,
        success: Ordering,
        failure: Ordering,
    ) -> Result<B, B> {
        const { require_exchange::<B>() };
        // SAFETY: a place is open to atomic access.
        unsafe { B::exchange(self.ptr, current, new, [success, failure], true) }
    }

    #[inline]
    fn fence(self, order: Ordering) {
        atomic::fence(order);
    }

    #[inline]
    fn is_patient(self) -> bool {
        self.patient
    }

    #[inline]
    fn rmw<R: Reply<B>>(self, op: Op, operand: B, order: Ordering) -> R {
        // SAFETY: a place is open to atomic access.
        match unsafe { B::rmw(self.ptr, op, operand, order) } {
            Some(old) => R::of(old),
            None => cas::rmw(self, order, |old| old.apply(op, operand)),
        }
    }
}
