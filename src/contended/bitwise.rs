//! A [`Contended`] view's bitwise operations.

use super::Contended;
use crate::bits::Op;
use crate::{Bitwise, Scope, Space};

impl<T: Bitwise, S: Scope, A: Space> Contended<'_, T, S, A> {
    /// Stores `old & value`, and returns `old`.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(0b1100);
    /// assert_eq!(cell.contended().fetch_and(0b1010), 0b1100);
    /// assert_eq!(cell.into_inner(), 0b1000);
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_and(&self, value: T) -> T {
        self.fetch(Op::And, value)
    }

    /// Stores `old | value`, and returns `old`.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(0b1100);
    /// assert_eq!(cell.contended().fetch_or(0b1010), 0b1100);
    /// assert_eq!(cell.into_inner(), 0b1110);
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_or(&self, value: T) -> T {
        self.fetch(Op::Or, value)
    }

    /// Stores `old ^ value`, and returns `old`.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(0b1100);
    /// assert_eq!(cell.contended().fetch_xor(0b1010), 0b1100);
    /// assert_eq!(cell.into_inner(), 0b0110);
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_xor(&self, value: T) -> T {
        self.fetch(Op::Xor, value)
    }

    /// [`fetch_and`](Self::fetch_and) with no result.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(0b1100);
    /// cell.contended().store_and(0b1010);
    /// assert_eq!(cell.into_inner(), 0b1000);
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_and(&self, value: T) {
        self.reduce(Op::And, value);
    }

    /// [`fetch_or`](Self::fetch_or) with no result.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(0b1100);
    /// cell.contended().store_or(0b1010);
    /// assert_eq!(cell.into_inner(), 0b1110);
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_or(&self, value: T) {
        self.reduce(Op::Or, value);
    }

    /// [`fetch_xor`](Self::fetch_xor) with no result.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(0b1100);
    /// cell.contended().store_xor(0b1010);
    /// assert_eq!(cell.into_inner(), 0b0110);
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_xor(&self, value: T) {
        self.reduce(Op::Xor, value);
    }
}
