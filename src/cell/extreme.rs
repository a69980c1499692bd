//! Min and max, which ignore a NaN, and minimum and maximum, which propagate it.

use super::DeviceAtomic;
use crate::value::repr::{NumberRepr, encode};
use crate::{Number, Ordering, Scope, Space};

impl<T: Number, S: Scope, A: Space> DeviceAtomic<T, S, A> {
    /// Keeps the lesser of the two values, and returns the old one.
    ///
    /// For floats, a NaN is ignored unless both values are NaN, and -0.0 is less than +0.0.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(5);
    /// assert_eq!(cell.fetch_min(-2, Relaxed), 5);
    /// assert_eq!(cell.into_inner(), -2);
    /// ```
    #[inline]
    #[track_caller]
    #[doc(alias = "atomicMin")]
    pub fn fetch_min(&self, value: T, order: Ordering) -> T {
        self.fetch(T::__Repr::MIN, encode(value), order)
    }

    /// Keeps the greater of the two values, and returns the old one.
    ///
    /// For floats, a NaN is ignored unless both values are NaN, and +0.0 is greater than -0.0.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(5.0);
    /// assert_eq!(cell.fetch_max(f32::NAN, Relaxed), 5.0);
    /// assert_eq!(cell.into_inner(), 5.0);
    /// ```
    #[inline]
    #[track_caller]
    #[doc(alias = "atomicMax")]
    pub fn fetch_max(&self, value: T, order: Ordering) -> T {
        self.fetch(T::__Repr::MAX, encode(value), order)
    }

    /// Like [`fetch_min`](Self::fetch_min), but it stores a NaN if either value is one. That is
    /// IEEE 754's minimum.
    ///
    /// For floats it uses a compare-exchange loop. For integers the two methods are the same.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(f32::MAX);
    /// assert_eq!(cell.fetch_minimum(f32::NAN, Relaxed), f32::MAX);
    /// assert!(cell.into_inner().is_nan());
    /// ```
    #[inline]
    #[track_caller]
    #[doc(alias = "fetch_fminimum")]
    pub fn fetch_minimum(&self, value: T, order: Ordering) -> T {
        self.fetch(T::__Repr::MINIMUM, encode(value), order)
    }

    /// Like [`fetch_max`](Self::fetch_max), but it stores a NaN if either value is one. That is
    /// IEEE 754's maximum.
    ///
    /// For floats it uses a compare-exchange loop. For integers the two methods are the same.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(f32::MIN);
    /// assert_eq!(cell.fetch_maximum(f32::NAN, Relaxed), f32::MIN);
    /// assert!(cell.into_inner().is_nan());
    /// ```
    #[inline]
    #[track_caller]
    #[doc(alias = "fetch_fmaximum")]
    pub fn fetch_maximum(&self, value: T, order: Ordering) -> T {
        self.fetch(T::__Repr::MAXIMUM, encode(value), order)
    }

    /// [`fetch_min`](Self::fetch_min) with no result. It takes the orderings of [`store`](Self::store).
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(f32::NAN);
    /// cell.store_min(2.0, Release);
    /// assert_eq!(cell.into_inner(), 2.0);
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_min(&self, value: T, order: Ordering) {
        self.reduce(T::__Repr::MIN, encode(value), order);
    }

    /// [`fetch_max`](Self::fetch_max) with no result. It takes the orderings of [`store`](Self::store).
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(5);
    /// cell.store_max(9, Release);
    /// assert_eq!(cell.into_inner(), 9);
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_max(&self, value: T, order: Ordering) {
        self.reduce(T::__Repr::MAX, encode(value), order);
    }

    /// [`fetch_minimum`](Self::fetch_minimum) with no result. It takes the orderings of
    /// [`store`](Self::store).
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(f32::NAN);
    /// cell.store_minimum(2.0, Release);
    /// assert!(cell.into_inner().is_nan());
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_minimum(&self, value: T, order: Ordering) {
        self.reduce(T::__Repr::MINIMUM, encode(value), order);
    }

    /// [`fetch_maximum`](Self::fetch_maximum) with no result. It takes the orderings of
    /// [`store`](Self::store).
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(f32::NAN);
    /// cell.store_maximum(2.0, Release);
    /// assert!(cell.into_inner().is_nan());
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_maximum(&self, value: T, order: Ordering) {
        self.reduce(T::__Repr::MAXIMUM, encode(value), order);
    }
}
