//! Chooses how to perform each operation: by a plain access if the word is on the thread's own
//! stack, and otherwise by LLVM's atomic.
//!
//! If the GPU has no instruction that is certain to work, LLVM turns the atomic into a loop.

use super::Amdgcn;
use super::access::{self, Action};
use crate::bits::{Bits, Format, Op, Subnormals};
use crate::contract::{Returned, ScopeMarker, SpaceKind, SpaceMarker, Widths, Word, cas};
use core::marker::PhantomData;
use core::sync::atomic::Ordering;

unsafe extern "C" {
    /// LLVM evaluates this at compile time wherever it knows the address space.
    #[link_name = "llvm.amdgcn.is.private"]
    safe fn is_private(ptr: *const u8) -> bool;
}

/// A location of `B` that is valid for atomic access at scope `S`, in space `A`.
pub struct AmdWord<B, S, A>(*mut B, PhantomData<(S, A)>);

impl<B, S, A> Clone for AmdWord<B, S, A> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B, S, A> Copy for AmdWord<B, S, A> {}

impl<B: Bits, S, A> Widths for AmdWord<B, S, A> {
    const ALWAYS_LOCK_FREE: bool = size_of::<B>() <= 8;
}

impl<B: Bits, S: ScopeMarker, A: SpaceMarker> AmdWord<B, S, A> {
    /// No AMD GPU has 128-bit atomics, so those use portable-atomic's lock, at System scope.
    const LOCKED: bool = size_of::<B>() > 8;

    /// # Safety
    ///
    /// The same as for [`Platform::word`](crate::contract::Platform::word).
    #[inline]
    pub unsafe fn new(ptr: *mut B) -> Self {
        const {
            assert!(
                !Self::LOCKED || B::EXCHANGES,
                "device-atomic: AMD GPUs have no 128-bit atomics; use a narrower type"
            );
        }
        Self(ptr, PhantomData)
    }

    /// Runs `action`. Atomic instructions do not work on the stack, but no other thread can reach
    /// it. So there this calls `plain` with the old value, and stores the result if it is `Some`.
    #[inline(always)]
    fn run(
        self,
        action: Action,
        order: Ordering,
        operands: [B; 2],
        plain: impl FnOnce(B) -> Option<B>,
    ) -> B {
        // SAFETY: the word is valid, and on the stack it is this thread's alone. Callers have dealt
        // with the widths that `access` lacks.
        unsafe {
            if matches!(A::__SPACE, SpaceKind::Generic) && is_private(self.0.cast()) {
                let old = self.0.read();
                return plain(old).map_or(old, |new| self.0.replace(new));
            }
            access::run::<B, S, A>(self.0, action, order, operands)
        }
    }
}

impl<B: Bits, S: ScopeMarker, A: SpaceMarker> Word for AmdWord<B, S, A> {
    type Bits = B;
    type Platform = Amdgcn;

    const NATIVE_MIN_MAX: bool = matches!(size_of::<B>(), 4 | 8);

    #[inline]
    fn load(self, order: Ordering) -> B {
        if Self::LOCKED {
            // SAFETY: the word is valid for atomic access.
            return unsafe { B::load(self.0, order) };
        }
        self.run(Action::Load, order, [B::ZERO; 2], |_| None)
    }

    #[inline]
    fn store(self, value: B, order: Ordering) {
        if Self::LOCKED {
            // SAFETY: the word is valid for atomic access.
            return unsafe { B::store(self.0, value, order) };
        }
        self.run(Action::Store, order, [value, B::ZERO], |_| Some(value));
    }

    #[inline]
    fn compare_exchange(
        self,
        current: B,
        new: B,
        success: Ordering,
        failure: Ordering,
    ) -> Result<B, B> {
        if Self::LOCKED {
            // SAFETY: the word is valid for atomic access.
            return unsafe { B::exchange(self.0, current, new, [success, failure], false) };
        }
        let plain = |old| (old == current).then_some(new);
        let old = self.run(Action::Exchange(failure), success, [new, current], plain);
        if old == current { Ok(old) } else { Err(old) }
    }

    #[inline]
    fn fence(self, order: Ordering) {
        access::fence::<S>(order);
    }

    #[inline]
    fn backs_off(self) -> bool {
        true
    }

    #[inline]
    fn rmw<R: Returned<B>>(self, op: Op, operand: B, order: Ordering) -> R {
        let apply = |old: B| old.apply(op, operand);
        if Self::LOCKED {
            return cas::rmw(self, order, apply);
        }
        let operands = [operand, B::ZERO];
        R::from_old(self.run(Action::Integer(op), order, operands, |old| Some(apply(old))))
    }

    #[inline]
    fn add_float<F: Format<Bits = B>, R: Returned<B>>(
        self,
        operand: B,
        order: Ordering,
        subnormals: Subnormals,
    ) -> R {
        let sum = |old| F::sum(old, operand);
        let action = match subnormals {
            _ if size_of::<B>() < 4 => return cas::rmw(self, order, sum),
            Subnormals::Keep => Action::AddFloat,
            Subnormals::MayFlush => Action::AddFlushing,
        };
        R::from_old(self.run(action, order, [operand, B::ZERO], |old| Some(sum(old))))
    }
}
