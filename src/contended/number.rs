//! A [`Contended`] view's arithmetic.

use super::{Contended, is_half};
use crate::algorithm::float::FloatStep;
use crate::contract::Operation;
use crate::platform::FloatOp;
use crate::value::repr::{BitsOf, FormatOf, NumberRepr};
use crate::{Float, Number, Scope, Space};

impl<T: Number, S: Scope, A: Space> Contended<'_, T, S, A> {
    /// Adds `value`, and returns the old value.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(5);
    /// assert_eq!(cell.contended().fetch_add(2), 5);
    /// assert_eq!(cell.into_inner(), 7);
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_add(&self, value: T) -> T {
        self.fetch_sum(T::__Repr::ADD, value)
    }

    /// Subtracts `value`, and returns the old value.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(5);
    /// assert_eq!(cell.contended().fetch_sub(2), 5);
    /// assert_eq!(cell.into_inner(), 3);
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_sub(&self, value: T) -> T {
        self.fetch_sum(T::__Repr::SUB, value)
    }

    /// Multiplies by `value`, and returns the old value.
    ///
    /// Integers wrap. Float operands are applied one at a time, because their product could
    /// overflow.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(5);
    /// assert_eq!(cell.contended().fetch_mul(3), 5);
    /// assert_eq!(cell.into_inner(), 15);
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_mul(&self, value: T) -> T {
        self.update(|old| T::__Repr::product(old, value))
    }

    /// [`fetch_add`](Self::fetch_add) with no result.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(5);
    /// cell.contended().store_add(2);
    /// assert_eq!(cell.into_inner(), 7);
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_add(&self, value: T) {
        self.store_sum(T::__Repr::ADD, value);
    }

    /// [`fetch_sub`](Self::fetch_sub) with no result.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(5);
    /// cell.contended().store_sub(2);
    /// assert_eq!(cell.into_inner(), 3);
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_sub(&self, value: T) {
        self.store_sum(T::__Repr::SUB, value);
    }

    /// [`fetch_mul`](Self::fetch_mul) with no result.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(5);
    /// cell.contended().store_mul(3);
    /// assert_eq!(cell.into_inner(), 15);
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_mul(&self, value: T) {
        self.fetch_mul(value);
    }

    /// Runs `op`, which is an add or a subtraction, and returns the old value.
    #[inline(always)]
    #[track_caller]
    fn fetch_sum(&self, op: impl Operation<BitsOf<T>>, value: T) -> T {
        if const { is_half::<T>() } { self.fetch_half(op, value) } else { self.fetch(op, value) }
    }

    /// Runs `op`, which is an add or a subtraction.
    #[inline(always)]
    #[track_caller]
    fn store_sum(&self, op: impl Operation<BitsOf<T>>, value: T) {
        if const { is_half::<T>() } {
            self.fetch_half(op, value);
        } else {
            self.reduce(op, value);
        }
    }
}

impl<T: Float, S: Scope, A: Space> Contended<'_, T, S, A> {
    /// Like [`fetch_add`](Self::fetch_add), but it [may
    /// flush](crate::DeviceAtomic::fetch_add_flushing) subnormals to zero.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(1.0_f32);
    /// assert_eq!(cell.contended().fetch_add_flushing(0.5), 1.0);
    /// assert_eq!(cell.into_inner(), 1.5);
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_add_flushing(&self, value: T) -> T {
        self.fetch_sum(FloatOp::<FormatOf<T>>::new(FloatStep::AddFlushing), value)
    }

    /// [`fetch_add_flushing`](Self::fetch_add_flushing) with no result.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(1.0_f32);
    /// cell.contended().store_add_flushing(0.5);
    /// assert_eq!(cell.into_inner(), 1.5);
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_add_flushing(&self, value: T) {
        self.store_sum(FloatOp::<FormatOf<T>>::new(FloatStep::AddFlushing), value);
    }
}
