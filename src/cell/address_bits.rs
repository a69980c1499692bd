//! Bit operations on any pointer.
//!
//! They are a trait because inherent methods for `T: Pointer` would overlap those for `T: Bitwise`.
//! The prelude exports it.

use super::DeviceAtomic;
use crate::bits::Op;
use crate::{Ordering, Pointer, Scope, Space};
use core::ptr::without_provenance_mut as number;

pub trait Sealed {}

impl<T: Pointer, S: Scope, A: Space> Sealed for DeviceAtomic<T, S, A> {}

/// Bit operations on the address in a cell of any [`Pointer`]. They keep its provenance. Sealed.
///
/// ```
/// use device_atomic::{Pointer, prelude::*};
///
/// /// Marks a link as deleted, and tells whether this call was the first to.
/// fn mark<T: Pointer>(link: &DeviceAtomic<T>) -> bool {
///     !link.bit_set(0, AcqRel)
/// }
///
/// let link = DeviceAtomic::new(&7_u32 as *const u32);
/// assert_eq!([mark(&link), mark(&link)], [true, false]);
/// ```
pub trait AddressBits<T>: Sealed {
    /// Keeps only the address bits in `mask`, and returns the old pointer.
    ///
    /// ```
    /// # use device_atomic::prelude::*;
    /// let link = DeviceAtomic::new(core::ptr::without_provenance::<u32>(0x103));
    /// assert_eq!(link.fetch_and(!3, Relaxed).addr(), 0x103);
    /// assert_eq!(link.into_inner().addr(), 0x100);
    /// ```
    fn fetch_and(&self, mask: usize, order: Ordering) -> T;

    /// Sets the address bits in `mask`, and returns the old pointer.
    ///
    /// ```
    /// # use device_atomic::prelude::*;
    /// let link = DeviceAtomic::new(core::ptr::without_provenance::<u32>(0x100));
    /// assert_eq!(link.fetch_or(3, Relaxed).addr(), 0x100);
    /// assert_eq!(link.into_inner().addr(), 0x103);
    /// ```
    fn fetch_or(&self, mask: usize, order: Ordering) -> T;

    /// Flips the address bits in `mask`, and returns the old pointer.
    ///
    /// ```
    /// # use device_atomic::prelude::*;
    /// let link = DeviceAtomic::new(core::ptr::without_provenance::<u32>(0x101));
    /// assert_eq!(link.fetch_xor(3, Relaxed).addr(), 0x101);
    /// assert_eq!(link.into_inner().addr(), 0x102);
    /// ```
    fn fetch_xor(&self, mask: usize, order: Ordering) -> T;

    /// Sets one address bit, and returns whether it was set. `bit` wraps at the width.
    ///
    /// ```
    /// # use device_atomic::prelude::*;
    /// let link = DeviceAtomic::new(core::ptr::without_provenance::<u32>(0x100));
    /// assert_eq!(link.bit_set(1, Relaxed), false);
    /// assert_eq!(link.into_inner().addr(), 0x102);
    /// ```
    fn bit_set(&self, bit: u32, order: Ordering) -> bool;

    /// Clears one address bit, and returns whether it was set. `bit` wraps at the width.
    ///
    /// ```
    /// # use device_atomic::prelude::*;
    /// let link = DeviceAtomic::new(core::ptr::without_provenance::<u32>(0x102));
    /// assert_eq!(link.bit_clear(1, Relaxed), true);
    /// assert_eq!(link.into_inner().addr(), 0x100);
    /// ```
    fn bit_clear(&self, bit: u32, order: Ordering) -> bool;

    /// Flips one address bit, and returns whether it was set. `bit` wraps at the width.
    ///
    /// ```
    /// # use device_atomic::prelude::*;
    /// let link = DeviceAtomic::new(core::ptr::without_provenance::<u32>(0x102));
    /// assert_eq!(link.bit_toggle(1, Relaxed), true);
    /// assert_eq!(link.into_inner().addr(), 0x100);
    /// ```
    fn bit_toggle(&self, bit: u32, order: Ordering) -> bool;
}

impl<T: Pointer, S: Scope, A: Space> AddressBits<T> for DeviceAtomic<T, S, A> {
    #[inline]
    #[track_caller]
    fn fetch_and(&self, mask: usize, order: Ordering) -> T {
        self.fetch(Op::And, number(mask), order)
    }

    #[inline]
    #[track_caller]
    fn fetch_or(&self, mask: usize, order: Ordering) -> T {
        self.fetch(Op::Or, number(mask), order)
    }

    #[inline]
    #[track_caller]
    fn fetch_xor(&self, mask: usize, order: Ordering) -> T {
        self.fetch(Op::Xor, number(mask), order)
    }

    #[inline]
    #[track_caller]
    fn bit_set(&self, bit: u32, order: Ordering) -> bool {
        self.on_bit(Op::Or, bit, order)
    }

    #[inline]
    #[track_caller]
    fn bit_clear(&self, bit: u32, order: Ordering) -> bool {
        self.on_bit(Op::And, bit, order)
    }

    #[inline]
    #[track_caller]
    fn bit_toggle(&self, bit: u32, order: Ordering) -> bool {
        self.on_bit(Op::Xor, bit, order)
    }
}
