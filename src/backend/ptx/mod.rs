//! The `ptx` backend: inline asm for NVIDIA GPUs.
//!
//! This file picks the way for each operation: a plain access on the thread's own stack, the
//! enclosing word for a narrow value, one instruction, or a compare-exchange loop.
//!
//! Names that the asm declares start with `%` or `$`. No Rust identifier does, so none can
//! collide with a user's symbol.

#[macro_use]
mod qualifiers;

mod access;
mod address;
mod arithmetic;
mod backoff;
mod lanes;
mod target;
mod vector;

pub use access::fence;
pub use arithmetic::sum_f16;
pub use backoff::{Backoff, opaque, pause};

use super::float::{Format, Name, Subnormals, flushing};
use super::plan::{self, Access};
use super::subword::Subword;
use super::warp::Groups;
use super::{Bits, Op, Operation, Place, Reach, Region, Reply, Word, cas};
use core::sync::atomic::Ordering;

/// One function serves every width here, so a width has nothing to supply.
pub trait Width {}

impl<B> Width for B {}

pub const fn require_width<B: Bits>() {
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

pub const fn is_always_lock_free<B: Bits>() -> bool {
    match size_of::<B>() {
        1 | 2 => target::MEMORY_MODEL,
        16 => target::B128,
        _ => true,
    }
}

#[inline]
pub fn is_lock_free<B: Bits>() -> bool {
    is_always_lock_free::<B>()
}

impl<B: Bits, S: Reach, A: Region> Place<B, S, A> {
    const NARROW: bool = size_of::<B>() < 4;

    /// No other thread can reach this thread's stack, so there a plain access is atomic and no
    /// ordering can be observed.
    #[inline(always)]
    fn is_private(self) -> bool {
        address::is_local::<A, B>(self.ptr)
    }

    /// Replaces a private value with `f` of it, and returns the old one.
    #[inline]
    fn replace_private(self, f: impl FnOnce(B) -> B) -> B {
        // SAFETY: the place is valid, and callers have seen that it is this thread's alone.
        unsafe { self.ptr.replace(f(self.ptr.read())) }
    }

    /// A narrow value that is not private, as part of its word.
    #[inline]
    fn subword(self) -> Subword<Place<u32, S, A>, B> {
        // SAFETY: only asm touches the word, and it writes the neighbours back as it found them.
        // An aligned word cannot cross into another page or space.
        let word = unsafe { Place::new(self.ptr.map_addr(|address| address & !3).cast()) };
        Subword::new(word, 8 * (self.ptr.addr() as u32 & 3))
    }

    #[inline(always)]
    fn ordered<R>(access: Access, order: Ordering, instruction: impl FnOnce(Ordering) -> R) -> R {
        let fence = || fence::<S>(Ordering::SeqCst);
        plan::ordered(target::MEMORY_MODEL, access, order, fence, instruction)
    }

    /// [`ordered`](Self::ordered) for an `atom`, or the `red` that stands in when `R` is `()`.
    #[inline(always)]
    fn computed<R: Reply<B>>(order: Ordering, instruction: impl FnOnce(Ordering) -> R) -> R {
        let access = if R::UNUSED.is_some() { Access::Write } else { Access::ReadWrite };
        Self::ordered(access, order, instruction)
    }
}

impl<B: Bits, S: Reach, A: Region> Word for Place<B, S, A> {
    type Bits = B;

    const NATIVE_MIN_MAX: bool = matches!(size_of::<B>(), 4 | 8);

    #[inline]
    fn load(self, order: Ordering) -> B {
        if self.is_private() {
            // SAFETY: the place is valid, and this thread's alone.
            return unsafe { self.ptr.read() };
        }
        // SAFETY: a place that is not private suits every instruction.
        Self::ordered(Access::Read, order, |own| unsafe { access::load::<B, S, A>(self.ptr, own) })
    }

    #[inline]
    fn store(self, value: B, order: Ordering) {
        if self.is_private() {
            self.replace_private(|_| value);
        } else if !target::MEMORY_MODEL && !address::is_global::<A, B>(self.ptr) {
            // On sm_6x, atomics in shared memory are not atomic against a plain store.
            // SAFETY: a place that is not private suits every instruction.
            Self::ordered(Access::Write, order, |own| unsafe {
                access::swap::<B, S, A>(self.ptr, value, own)
            });
        } else {
            // SAFETY: a place that is not private suits every instruction.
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
            // SAFETY: a place that is not private suits every instruction.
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

    #[inline]
    fn is_patient(self) -> bool {
        self.patient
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
    fn rmw<R: Reply<B>>(self, op: Op, operand: B, order: Ordering) -> R {
        // PTX has no subtraction.
        let (op, operand) = op.associative(operand);
        if self.is_private() {
            R::of(self.replace_private(|old| old.apply(op, operand)))
        } else if Self::NARROW {
            self.subword().rmw(op, operand, order)
        } else if op == Op::Swap {
            // SAFETY: a place that is not private suits every instruction.
            R::of(Self::ordered(Access::ReadWrite, order, |own| unsafe {
                access::swap::<B, S, A>(self.ptr, operand, own)
            }))
        } else if arithmetic::has_integer::<B, A>(self.ptr, op) {
            // SAFETY: a place that is not private suits every instruction.
            Self::computed(order, |own| unsafe {
                arithmetic::integer::<B, S, A, R>(self.ptr, op, operand, own)
            })
        } else {
            cas::rmw(self, order, |old| old.apply(op, operand))
        }
    }

    #[inline]
    fn add_float<F: Format<Bits = B>, R: Reply<B>>(
        self,
        operand: B,
        order: Ordering,
        subnormals: Subnormals,
    ) -> R {
        let instruction = || {
            // SAFETY: runs only below, where the place is not private.
            Self::computed(order, |own| unsafe {
                arithmetic::add_float::<F, B, S, A, R>(self.ptr, operand, own)
            })
        };
        if self.is_private() {
            R::of(self.replace_private(|old| F::sum(old, operand)))
        } else if Self::NARROW {
            // The 16-bit instructions are loops too, with no backoff and their fences inside.
            cas::rmw(self, order, |old| F::sum(old, operand))
        } else if const { matches!(F::NAME, Name::F32) }
            && subnormals == Subnormals::Keep
            && address::is_global::<A, B>(self.ptr)
        {
            // SAFETY: the same place, which has just been seen to be global.
            let global = unsafe { Place::<B, S, address::Global>::new(self.ptr) };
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
        // SAFETY: the caller vouches for all `N`, which are not private.
        !self.is_private()
            && unsafe { vector::try_add::<F, S, A, N>(self.ptr, operands, subnormals) }
    }

    /// Waits for the old value. With that limit on requests in flight, cold memory is 8% faster.
    #[inline]
    fn follow_read(self, op: impl Operation<B>, operand: B) {
        backoff::wait_for(op.run::<Self, B>(self, operand, Ordering::Relaxed));
    }

    /// Shared memory has its own 32-bit integer unit, which settles a warp's conflicts faster.
    #[inline]
    fn is_cheap(self) -> bool {
        size_of::<B>() == 4 && address::is_shared::<A, B>(self.ptr)
    }

    #[inline]
    fn peers(self, key: u64) -> Option<impl Groups> {
        // Every lane's stack has the same addresses.
        if !target::WARP_MATCH || self.is_private() {
            return None;
        }
        // One lane acts for all, so all must have asked for its scope.
        lanes::Lanes::find(self.ptr.addr(), key << 2 | S::__LEVEL as u64)
    }
}
