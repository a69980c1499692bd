//! An atomic location on a host, implemented with core's atomics.

use super::Host;
use crate::bits::{Bits, Op};
use crate::contract::{Returned, Word, cas};
use core::sync::atomic::{self, Ordering};

/// A location that is valid for atomic access.
#[derive(Clone, Copy)]
pub struct HostWord<B> {
    ptr: *mut B,
    backs_off: bool,
}

impl<B: Bits> HostWord<B> {
    /// # Safety
    ///
    /// The same as for [`Platform::word`](crate::contract::Platform::word).
    #[inline]
    pub unsafe fn new(ptr: *mut B) -> Self {
        const { require_width::<B>() };
        // A cell's own methods behave like core's, which never back off.
        Self { ptr, backs_off: false }
    }

    #[inline(always)]
    fn exchange(self, current: B, new: B, orders: [Ordering; 2], weak: bool) -> Result<B, B> {
        const { require_exchange::<B>() };
        // SAFETY: the word is valid for atomic access.
        unsafe { B::exchange(self.ptr, current, new, orders, weak) }
    }
}

const fn require_width<B: Bits>() {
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

impl<B: Bits> Word for HostWord<B> {
    type Bits = B;
    type Platform = Host;

    #[inline]
    fn load(self, order: Ordering) -> B {
        // SAFETY: the word is valid for atomic access.
        unsafe { B::load(self.ptr, order) }
    }

    #[inline]
    fn store(self, value: B, order: Ordering) {
        // SAFETY: the word is valid for atomic access.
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
        self.exchange(current, new, [success, failure], false)
    }

    #[inline]
    fn compare_exchange_weak(
        self,
        current: B,
        new: B,
        success: Ordering,
        failure: Ordering,
    ) -> Result<B, B> {
        self.exchange(current, new, [success, failure], true)
    }

    #[inline]
    fn with_backoff(self) -> Self {
        Self { backs_off: true, ..self }
    }

    #[inline]
    fn fence(self, order: Ordering) {
        atomic::fence(order);
    }

    #[inline]
    fn backs_off(self) -> bool {
        self.backs_off
    }

    #[inline]
    fn rmw<R: Returned<B>>(self, op: Op, operand: B, order: Ordering) -> R {
        // SAFETY: the word is valid for atomic access.
        match unsafe { B::rmw(self.ptr, op, operand, order) } {
            Some(old) => R::from_old(old),
            None => cas::rmw(self, order, |old| old.apply(op, operand)),
        }
    }
}
