//! A [`Contended`] view's min and max.

use super::Contended;
use crate::value::repr::NumberRepr;
use crate::{Number, Scope, Space};

impl<T: Number, S: Scope, A: Space> Contended<'_, T, S, A> {
    /// Keeps the lesser of the two values, and returns the old one.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(5);
    /// assert_eq!(cell.contended().fetch_min(2), 5);
    /// assert_eq!(cell.into_inner(), 2);
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_min(&self, value: T) -> T {
        self.fetch(T::__Repr::MIN, value)
    }

    /// Keeps the greater of the two values, and returns the old one.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(5);
    /// assert_eq!(cell.contended().fetch_max(9), 5);
    /// assert_eq!(cell.into_inner(), 9);
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_max(&self, value: T) -> T {
        self.fetch(T::__Repr::MAX, value)
    }

    /// Like [`fetch_min`](Self::fetch_min), but it stores a NaN if either value is one.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(5.0);
    /// assert_eq!(cell.contended().fetch_minimum(f32::NAN), 5.0);
    /// assert!(cell.into_inner().is_nan());
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_minimum(&self, value: T) -> T {
        self.fetch(T::__Repr::MINIMUM, value)
    }

    /// Like [`fetch_max`](Self::fetch_max), but it stores a NaN if either value is one.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(5.0);
    /// assert_eq!(cell.contended().fetch_maximum(f32::NAN), 5.0);
    /// assert!(cell.into_inner().is_nan());
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_maximum(&self, value: T) -> T {
        self.fetch(T::__Repr::MAXIMUM, value)
    }

    /// [`fetch_min`](Self::fetch_min) with no result.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(5);
    /// cell.contended().store_min(2);
    /// assert_eq!(cell.into_inner(), 2);
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_min(&self, value: T) {
        self.reduce(T::__Repr::MIN, value);
    }

    /// [`fetch_max`](Self::fetch_max) with no result.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(5);
    /// cell.contended().store_max(9);
    /// assert_eq!(cell.into_inner(), 9);
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_max(&self, value: T) {
        self.reduce(T::__Repr::MAX, value);
    }

    /// [`fetch_minimum`](Self::fetch_minimum) with no result.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(f32::NAN);
    /// cell.contended().store_minimum(2.0);
    /// assert!(cell.into_inner().is_nan());
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_minimum(&self, value: T) {
        self.reduce(T::__Repr::MINIMUM, value);
    }

    /// [`fetch_maximum`](Self::fetch_maximum) with no result.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(f32::NAN);
    /// cell.contended().store_maximum(2.0);
    /// assert!(cell.into_inner().is_nan());
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_maximum(&self, value: T) {
        self.reduce(T::__Repr::MAXIMUM, value);
    }
}
