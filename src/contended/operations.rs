//! The operations of a [`Contended`] view.

use super::Contended;
use crate::algorithm::float::{FloatOp, FloatStep};
use crate::algorithm::merge;
use crate::bits::Op;
use crate::value::repr::{FormatOf, NumberRepr, encode};
use crate::{Bitwise, DeviceAtomic, Float, Number, Scope, Space, Value};

impl<T: Value, S: Scope, A: Space> Contended<'_, T, S, A> {
    /// Replaces the value with `f` of it, and returns the value that `f` was last given.
    ///
    /// `f` may run many times. On a GPU the lanes of a warp take turns at it and then make one
    /// exchange. So `f` must not wait for another thread, and may be given another lane's result
    /// that never reaches the cell.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(2.0);
    /// assert_eq!(cell.contended().update(|old| old * 1.5 + 1.0), 2.0);
    /// assert_eq!(cell.into_inner(), 4.0);
    /// ```
    #[inline]
    #[track_caller]
    pub fn update(&self, mut f: impl FnMut(T) -> T) -> T {
        let value = DeviceAtomic::<T>::value;
        value(merge::update(self.word(), |old| encode(f(value(old)))))
    }

    /// [`update`](Self::update) with no result.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(250_u8);
    /// cell.contended().store_update(|old| old.saturating_add(10));
    /// assert_eq!(cell.into_inner(), 255);
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_update(&self, f: impl FnMut(T) -> T) {
        self.update(f);
    }
}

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
        self.fetch(T::__Repr::ADD, value)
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
        self.fetch(T::__Repr::SUB, value)
    }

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
        self.reduce(T::__Repr::ADD, value);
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
        self.reduce(T::__Repr::SUB, value);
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
}

impl<T: Float, S: Scope, A: Space> Contended<'_, T, S, A> {
    /// [`fetch_add`](Self::fetch_add), but it [may flush](DeviceAtomic::fetch_add_flushing)
    /// subnormals.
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
        self.fetch(FloatOp::<FormatOf<T>>::new(FloatStep::AddFlushing), value)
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
        self.reduce(FloatOp::<FormatOf<T>>::new(FloatStep::AddFlushing), value);
    }
}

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
