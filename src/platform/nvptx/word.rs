//! Chooses how to perform each operation: by a plain access on the thread's own stack, through the
//! enclosing word for a narrow value, by one instruction, or by a compare-exchange loop.

use super::access::{self, fence};
use super::plan::{self, Access};
use super::qualifiers::PtxScope;
use super::{Nvptx, address, arithmetic, backoff, flushing, lanes, target, vector};
use crate::algorithm::subword::Subword;
use crate::bits::{Bits, FloatKind, Format, Op, Subnormals};
use crate::contract::{
    Groups, Operation, Platform, Returned, ScopeMarker, SpaceKind, SpaceMarker, Widths, Word, cas,
};
use core::marker::PhantomData;
use core::sync::atomic::Ordering;

/// A location of `B` that is valid for atomic access at scope `S`, in space `A`.
pub struct PtxWord<B, S, A> {
    ptr: *mut B,
    promises: PhantomData<(S, A)>,
}

impl<B, S, A> Clone for PtxWord<B, S, A> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B, S, A> Copy for PtxWord<B, S, A> {}

const fn require_width<B: Bits>() {
    assert!(
        size_of::<B>() >= 4 || target::MEMORY_MODEL,
        "device-atomic: 8- and 16-bit atomics need sm_70; \
         add `-Ctarget-cpu=sm_70` or later to the target's rustflags"
    );
    assert!(
        size_of::<B>() <= 8 || target::B128,
        "device-atomic: 128-bit atomics need sm_90 and PTX 8.4; \
         add `-Ctarget-cpu=sm_90 -Ctarget-feature=+ptx84` to the target's rustflags"
    );
}

impl<B, S, A> Widths for PtxWord<B, S, A> {
    const ALWAYS_LOCK_FREE: bool = match size_of::<B>() {
        1 | 2 => target::MEMORY_MODEL,
        16 => target::B128,
        _ => true,
    };
}

impl<B: Bits, S: ScopeMarker, A: SpaceMarker> PtxWord<B, S, A> {
    const NARROW: bool = size_of::<B>() < 4;

    /// # Safety
    ///
    /// The same as for [`Platform::word`].
    #[inline]
    pub unsafe fn new(ptr: *mut B) -> Self {
        const { require_width::<B>() };
        Self { ptr, promises: PhantomData }
    }

    /// Whether the word is on this thread's stack. No other thread can reach it there, so a plain
    /// access is atomic and orderings make no difference.
    #[inline(always)]
    fn is_private(self) -> bool {
        address::is_local::<A, B>(self.ptr)
    }

    /// Replaces a value on the stack with `f(value)`, and returns the old one.
    #[inline]
    fn replace_private(self, f: impl FnOnce(B) -> B) -> B {
        // SAFETY: the word is valid, and callers have checked that only this thread can reach it.
        unsafe { self.ptr.replace(f(self.ptr.read())) }
    }

    /// Views a narrow value as part of its 32-bit word. It must not be on the stack.
    #[inline]
    fn subword(self) -> Subword<PtxWord<u32, S, A>, B> {
        // SAFETY: only asm touches the word, and it writes the neighbours back as it found them.
        // An aligned word cannot cross into another page or space.
        let word = unsafe { PtxWord::new(self.ptr.map_addr(|address| address & !3).cast()) };
        Subword::new(word, 8 * (self.ptr.addr() as u32 & 3))
    }

    #[inline(always)]
    fn ordered<R>(access: Access, order: Ordering, instruction: impl FnOnce(Ordering) -> R) -> R {
        let fence = || fence::<S>(Ordering::SeqCst);
        plan::ordered(target::MEMORY_MODEL, access, order, fence, instruction)
    }

    /// Like [`ordered`](Self::ordered), for an `atom`, or for the `red` that replaces it when `R`
    /// is `()`.
    #[inline(always)]
    fn atom_or_red<R: Returned<B>>(order: Ordering, instruction: impl FnOnce(Ordering) -> R) -> R {
        let access = if R::DISCARDED.is_some() { Access::Write } else { Access::ReadWrite };
        Self::ordered(access, order, instruction)
    }
}

impl<B: Bits, S: ScopeMarker, A: SpaceMarker> Word for PtxWord<B, S, A> {
    type Bits = B;
    type Platform = Nvptx;

    const NATIVE_MIN_MAX: bool = matches!(size_of::<B>(), 4 | 8);

    #[inline]
    fn load(self, order: Ordering) -> B {
        if self.is_private() {
            // SAFETY: the word is valid, and this thread's alone.
            return unsafe { self.ptr.read() };
        }
        // SAFETY: the word is valid and not on the stack, so every instruction works on it.
        Self::ordered(Access::Read, order, |own| unsafe { access::load::<B, S, A>(self.ptr, own) })
    }

    #[inline]
    fn store(self, value: B, order: Ordering) {
        if self.is_private() {
            self.replace_private(|_| value);
        } else if !target::MEMORY_MODEL && !address::is_global::<A, B>(self.ptr) {
            // On sm_6x, atomics in shared memory are not atomic against a plain store.
            // SAFETY: the word is valid and not on the stack, so every instruction works on it.
            Self::ordered(Access::Write, order, |own| unsafe {
                access::swap::<B, S, A>(self.ptr, value, own)
            });
        } else {
            // SAFETY: the word is valid and not on the stack, so every instruction works on it.
            Self::ordered(Access::Write, order, |own| unsafe {
                access::store::<B, S, A>(self.ptr, value, own)
            });
        }
    }

    #[inline]
    fn compare_exchange(
        self,
        current: B,
        new: B,
        success: Ordering,
        failure: Ordering,
    ) -> Result<B, B> {
        let old = if self.is_private() {
            self.replace_private(|old| if old == current { new } else { old })
        } else if Self::NARROW {
            return self.subword().compare_exchange(current, new, success, failure);
        } else {
            // SAFETY: the word is valid and not on the stack, so every instruction works on it.
            Self::ordered(Access::ReadWrite, plan::strongest(success, failure), |own| unsafe {
                access::compare_exchange::<B, S, A>(self.ptr, current, new, own)
            })
        };
        if old == current { Ok(old) } else { Err(old) }
    }

    #[inline]
    fn fence(self, order: Ordering) {
        fence::<S>(order);
    }

    /// On a GPU, backing off is nearly always faster.
    #[inline]
    fn backs_off(self) -> bool {
        true
    }

    #[inline]
    fn try_update(
        self,
        set: Ordering,
        fetch: Ordering,
        f: impl FnMut(B) -> Option<B>,
    ) -> Result<B, B> {
        if Self::NARROW && !self.is_private() {
            self.subword().try_update(set, fetch, f)
        } else {
            cas::try_update(self, set, fetch, f)
        }
    }

    #[inline]
    fn update(self, order: Ordering, f: impl Fn(B) -> B) -> B {
        if Self::NARROW && !self.is_private() {
            return self.subword().update(order, f);
        }
        let (Ok(old) | Err(old)) =
            cas::try_update(self, order, Ordering::Relaxed, |old| Some(f(old)));
        old
    }

    #[inline]
    fn rmw<R: Returned<B>>(self, op: Op, operand: B, order: Ordering) -> R {
        // PTX has no subtraction.
        let (op, operand) = op.associative(operand);
        if self.is_private() {
            R::from_old(self.replace_private(|old| old.apply(op, operand)))
        } else if Self::NARROW {
            self.subword().rmw(op, operand, order)
        } else if op == Op::Swap {
            // SAFETY: the word is valid and not on the stack, so every instruction works on it.
            R::from_old(Self::ordered(Access::ReadWrite, order, |own| unsafe {
                access::swap::<B, S, A>(self.ptr, operand, own)
            }))
        } else if arithmetic::has_integer::<B, A>(self.ptr, op) {
            // SAFETY: the word is valid and not on the stack, so every instruction works on it.
            Self::atom_or_red(order, |own| unsafe {
                arithmetic::integer::<B, S, A, R>(self.ptr, op, operand, own)
            })
        } else {
            cas::rmw(self, order, |old| old.apply(op, operand))
        }
    }

    #[inline]
    fn add_float<F: Format<Bits = B>, R: Returned<B>>(
        self,
        operand: B,
        order: Ordering,
        subnormals: Subnormals,
    ) -> R {
        let instruction = || {
            // SAFETY: runs only below, where the word is not private.
            Self::atom_or_red(order, |own| unsafe {
                arithmetic::add_float::<F, B, S, A, R>(self.ptr, operand, own)
            })
        };
        if self.is_private() {
            R::from_old(self.replace_private(|old| Nvptx::sum::<F>(old, operand)))
        } else if Self::NARROW {
            // The hardware's 16-bit adds are loops too, but they have no backoff and repeat their
            // fences.
            cas::rmw(self, order, |old| Nvptx::sum::<F>(old, operand))
        } else if const { matches!(F::KIND, FloatKind::F32) }
            && subnormals == Subnormals::Keep
            && address::is_global::<A, B>(self.ptr)
        {
            // SAFETY: the same word, which has just been seen to be global.
            let global = unsafe { PtxWord::<B, S, address::Global>::new(self.ptr) };
            flushing::add::<F, _, R>(global, operand, order, instruction)
        } else {
            instruction()
        }
    }

    #[inline]
    unsafe fn try_add_vector<F: Format<Bits = B>, const N: usize>(
        self,
        operands: [B; N],
        subnormals: Subnormals,
    ) -> bool {
        // SAFETY: the caller promises that all `N` words are valid, and they are not on the stack.
        !self.is_private()
            && unsafe { vector::try_add::<F, S, A, N>(self.ptr, operands, subnormals) }
    }

    /// Waits for the old value although nobody uses it. That limits the number of requests in
    /// flight, and is 8% faster on uncached memory.
    #[inline]
    fn rmw_after_load(self, op: impl Operation<B>, operand: B) {
        backoff::wait_for(op.run::<Self, B>(self, operand, Ordering::Relaxed));
    }

    /// Shared memory has its own 32-bit integer unit, which resolves a warp's conflicts faster than
    /// shuffles can.
    #[inline]
    fn merges_in_hardware(self) -> bool {
        size_of::<B>() == 4 && address::is_shared::<A, B>(self.ptr)
    }

    #[inline]
    fn peers(self, key: u64) -> Option<impl Groups> {
        // Every lane's stack has the same addresses, so equal addresses there are different words.
        if !target::WARP_MATCH || self.is_private() {
            return None;
        }
        // One lane acts for the whole group, so all of them must have asked for the same scope.
        let key = key << 2 | PtxScope::of::<S>() as u64;
        if const { matches!(A::__SPACE, SpaceKind::Shared) } {
            lanes::Lanes::find::<true>(self.ptr.addr(), key)
        } else {
            lanes::Lanes::find::<false>(self.ptr.addr(), key)
        }
    }
}
