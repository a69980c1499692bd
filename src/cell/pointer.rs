//! Pointer arithmetic and tags. All of it wraps, and keeps the stored pointer's provenance.

use super::DeviceAtomic;
use crate::bits::Op;
use crate::value::repr::{PointerRepr, encode};
use crate::{Ordering, Pointer, Scope, Space};
use core::fmt;
use core::ptr::without_provenance_mut as number;

impl<T: Pointer, S: Scope, A: Space> DeviceAtomic<T, S, A> {
    /// Advances the pointer by `count` elements, and returns the old one.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let items = [0_u32; 4].as_ptr_range();
    /// let cursor = DeviceAtomic::new(items.start);
    /// assert_eq!(cursor.fetch_ptr_add(4, Relaxed), items.start);
    /// assert_eq!(cursor.into_inner(), items.end);
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_ptr_add(&self, count: usize, order: Ordering) -> T {
        self.fetch_byte_add(count.wrapping_mul(T::__Repr::STRIDE), order)
    }

    /// Moves the pointer back by `count` elements, and returns the old one.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let items = [0_u32; 4].as_ptr_range();
    /// let cursor = DeviceAtomic::new(items.end);
    /// assert_eq!(cursor.fetch_ptr_sub(4, Relaxed), items.end);
    /// assert_eq!(cursor.into_inner(), items.start);
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_ptr_sub(&self, count: usize, order: Ordering) -> T {
        self.fetch_byte_sub(count.wrapping_mul(T::__Repr::STRIDE), order)
    }

    /// Advances the pointer by `bytes`, and returns the old one.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let items = [0_u32; 4].as_ptr_range();
    /// let cursor = DeviceAtomic::new(items.start);
    /// assert_eq!(cursor.fetch_byte_add(16, Relaxed), items.start);
    /// assert_eq!(cursor.into_inner(), items.end);
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_byte_add(&self, bytes: usize, order: Ordering) -> T {
        self.fetch(Op::Add, number(bytes), order)
    }

    /// Moves the pointer back by `bytes`, and returns the old one.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let items = [0_u32; 4].as_ptr_range();
    /// let cursor = DeviceAtomic::new(items.end);
    /// assert_eq!(cursor.fetch_byte_sub(16, Relaxed), items.end);
    /// assert_eq!(cursor.into_inner(), items.start);
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_byte_sub(&self, bytes: usize, order: Ordering) -> T {
        self.fetch(Op::Sub, number(bytes), order)
    }
}

/// These match the methods of core's `AtomicPtr`. For other pointer types, and for single bits, see
/// [`AddressBits`](crate::prelude::AddressBits).
impl<T, S: Scope, A: Space> DeviceAtomic<*mut T, S, A> {
    /// Keeps only the address bits in `mask`, and returns the old pointer.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let node = &mut 7_u32 as *mut u32;
    /// let link = DeviceAtomic::new(node.wrapping_byte_add(1));
    /// link.fetch_and(!1, Relaxed);
    /// assert_eq!(link.into_inner().addr(), node.addr());
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_and(&self, mask: usize, order: Ordering) -> *mut T {
        self.fetch(Op::And, number(mask), order)
    }

    /// Sets the address bits in `mask`, and returns the old pointer.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let node = &mut 7_u32 as *mut u32;
    /// let link = DeviceAtomic::new(node);
    /// link.fetch_or(1, Relaxed);
    /// assert_eq!(link.into_inner().addr(), node.addr() | 1);
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_or(&self, mask: usize, order: Ordering) -> *mut T {
        self.fetch(Op::Or, number(mask), order)
    }

    /// Flips the address bits in `mask`, and returns the old pointer.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let node = &mut 7_u32 as *mut u32;
    /// let link = DeviceAtomic::new(node.wrapping_byte_add(1));
    /// link.fetch_xor(3, Relaxed);
    /// assert_eq!(link.into_inner().addr(), node.addr() | 2);
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_xor(&self, mask: usize, order: Ordering) -> *mut T {
        self.fetch(Op::Xor, number(mask), order)
    }
}

/// Shows the pointer in the cell, by a Relaxed load.
impl<T: Pointer, S: Scope, A: Space> fmt::Pointer for DeviceAtomic<T, S, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Pointer::fmt(&encode(self.load(Ordering::Relaxed)), f)
    }
}
