//! The compiler's builtin atomics, for each width that the probes found on the target.
#![allow(unused_imports, reason = "which atomics exist depends on the target")]

use super::Op;
use core::sync::atomic::{self, Ordering};

/// The builtins for one width. A method keeps its default body if the target lacks that builtin.
/// Callers check the constants at compile time, so those bodies are never reached.
///
/// Every method's `ptr` must be aligned to its size, and valid for atomic reads and writes.
pub trait Builtin: Sized {
    const LOADS: bool = false;
    const EXCHANGES: bool = false;
    const ALWAYS_LOCK_FREE: bool = Self::LOADS;

    #[inline]
    fn is_lock_free() -> bool {
        Self::ALWAYS_LOCK_FREE
    }

    unsafe fn load(_ptr: *mut Self, _order: Ordering) -> Self {
        unreachable!()
    }

    unsafe fn store(_ptr: *mut Self, _value: Self, _order: Ordering) {
        unreachable!()
    }

    unsafe fn exchange(
        _ptr: *mut Self,
        _current: Self,
        _new: Self,
        _orders: [Ordering; 2],
        _weak: bool,
    ) -> Result<Self, Self> {
        unreachable!()
    }

    /// Returns the old value. If there is no builtin for `op`, it does nothing and returns `None`.
    #[inline]
    unsafe fn rmw(_ptr: *mut Self, _op: Op, _operand: Self, _order: Ordering) -> Option<Self> {
        None
    }
}

macro_rules! accesses {
    ($width:literal, $atomic:ty) => {
        #[cfg(not(device_atomic_no_load = $width))]
        const LOADS: bool = true;

        #[cfg(not(device_atomic_no_exchange = $width))]
        const EXCHANGES: bool = true;

        #[cfg(not(device_atomic_no_load = $width))]
        #[inline]
        unsafe fn load(ptr: *mut Self, order: Ordering) -> Self {
            // SAFETY: the trait's contract is `from_ptr`'s.
            unsafe { <$atomic>::from_ptr(ptr) }.load(order)
        }

        #[cfg(not(device_atomic_no_load = $width))]
        #[inline]
        unsafe fn store(ptr: *mut Self, value: Self, order: Ordering) {
            // SAFETY: the trait's contract is `from_ptr`'s.
            unsafe { <$atomic>::from_ptr(ptr) }.store(value, order)
        }

        #[cfg(not(device_atomic_no_exchange = $width))]
        #[inline]
        unsafe fn exchange(
            ptr: *mut Self,
            current: Self,
            new: Self,
            [success, failure]: [Ordering; 2],
            weak: bool,
        ) -> Result<Self, Self> {
            // SAFETY: the trait's contract is `from_ptr`'s.
            let cell = unsafe { <$atomic>::from_ptr(ptr) };
            if weak {
                cell.compare_exchange_weak(current, new, success, failure)
            } else {
                cell.compare_exchange(current, new, success, failure)
            }
        }
    };
}

macro_rules! arithmetic {
    ($width:literal, $unsigned:ty, $signed:ty) => {
        #[cfg(not(device_atomic_no_arithmetic = $width))]
        #[inline]
        unsafe fn rmw(ptr: *mut Self, op: Op, operand: Self, order: Ordering) -> Option<Self> {
            // SAFETY: the trait's contract is `from_ptr`'s.
            let cell = unsafe { <$unsigned>::from_ptr(ptr) };
            // SAFETY: the same, as both types have one layout.
            let signed = unsafe { <$signed>::from_ptr(ptr.cast()) };
            Some(match op {
                Op::Swap => cell.swap(operand, order),
                Op::Add => cell.fetch_add(operand, order),
                Op::Sub => cell.fetch_sub(operand, order),
                Op::And => cell.fetch_and(operand, order),
                Op::Or => cell.fetch_or(operand, order),
                Op::Xor => cell.fetch_xor(operand, order),
                Op::Nand => cell.fetch_nand(operand, order),
                Op::MinUnsigned => cell.fetch_min(operand, order),
                Op::MaxUnsigned => cell.fetch_max(operand, order),
                Op::MinSigned => signed.fetch_min(operand as _, order) as Self,
                Op::MaxSigned => signed.fetch_max(operand as _, order) as Self,
                Op::Inc | Op::Dec => return None,
            })
        }
    };
}

impl Builtin for u8 {
    accesses!("8", atomic::AtomicU8);
    arithmetic!("8", atomic::AtomicU8, atomic::AtomicI8);
}

impl Builtin for u16 {
    accesses!("16", atomic::AtomicU16);
    arithmetic!("16", atomic::AtomicU16, atomic::AtomicI16);
}

impl Builtin for u32 {
    accesses!("32", atomic::AtomicU32);
    arithmetic!("32", atomic::AtomicU32, atomic::AtomicI32);
}

impl Builtin for u64 {
    accesses!("64", atomic::AtomicU64);
    arithmetic!("64", atomic::AtomicU64, atomic::AtomicI64);
}

#[cfg(not(all(feature = "portable-atomic", not(device_atomic_no_exchange = "ptr"))))]
impl Builtin for u128 {}

// If the CPU has no 128-bit atomics, portable-atomic uses a lock, which needs pointer-sized
// atomics.
#[cfg(all(feature = "portable-atomic", not(device_atomic_no_exchange = "ptr")))]
impl Builtin for u128 {
    const ALWAYS_LOCK_FREE: bool = portable_atomic::AtomicU128::is_always_lock_free();

    #[inline]
    fn is_lock_free() -> bool {
        portable_atomic::AtomicU128::is_lock_free()
    }

    accesses!("ptr", portable_atomic::AtomicU128);
    arithmetic!("ptr", portable_atomic::AtomicU128, portable_atomic::AtomicI128);
}

impl Builtin for *mut () {
    accesses!("ptr", atomic::AtomicPtr<()>);

    #[cfg(not(device_atomic_no_arithmetic = "ptr"))]
    #[inline]
    #[allow(clippy::incompatible_msrv, reason = "a probe guards the newer methods")]
    unsafe fn rmw(ptr: *mut Self, op: Op, operand: Self, order: Ordering) -> Option<Self> {
        // SAFETY: the trait's contract is `from_ptr`'s.
        let cell = unsafe { atomic::AtomicPtr::from_ptr(ptr) };
        Some(match op {
            Op::Swap => cell.swap(operand, order),
            #[cfg(not(device_atomic_no_pointer_arithmetic))]
            Op::Add => cell.fetch_byte_add(operand.addr(), order),
            #[cfg(not(device_atomic_no_pointer_arithmetic))]
            Op::Sub => cell.fetch_byte_sub(operand.addr(), order),
            #[cfg(not(device_atomic_no_pointer_arithmetic))]
            Op::And => cell.fetch_and(operand.addr(), order),
            #[cfg(not(device_atomic_no_pointer_arithmetic))]
            Op::Or => cell.fetch_or(operand.addr(), order),
            #[cfg(not(device_atomic_no_pointer_arithmetic))]
            Op::Xor => cell.fetch_xor(operand.addr(), order),
            _ => return None,
        })
    }
}
