//! Arithmetic.

use super::DeviceAtomic;
use crate::algorithm::float::{FloatOp, FloatStep};
use crate::bits::Op;
use crate::value::repr::{FloatRepr, FormatOf, NumberRepr, encode};
use crate::{Float, Number, Ordering, Scope, Space, Unsigned};

impl<T: Number, S: Scope, A: Space> DeviceAtomic<T, S, A> {
    /// Adds `value`, and returns the old value.
    ///
    /// Integers wrap. Floats round to nearest, and keep subnormals.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(5);
    /// assert_eq!(cell.fetch_add(2, Relaxed), 5);
    /// assert_eq!(cell.into_inner(), 7);
    /// ```
    #[inline]
    #[track_caller]
    #[doc(alias = "atomicAdd")]
    pub fn fetch_add(&self, value: T, order: Ordering) -> T {
        self.fetch(T::__Repr::ADD, encode(value), order)
    }

    /// Subtracts `value`, and returns the old value.
    ///
    /// Integers wrap. Floats round to nearest, and keep subnormals.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(5.0);
    /// assert_eq!(cell.fetch_sub(0.5, Relaxed), 5.0);
    /// assert_eq!(cell.into_inner(), 4.5);
    /// ```
    #[inline]
    #[track_caller]
    #[doc(alias = "atomicSub")]
    pub fn fetch_sub(&self, value: T, order: Ordering) -> T {
        self.fetch(T::__Repr::SUB, encode(value), order)
    }

    /// Keeps the lesser of the two values, and returns the old one.
    ///
    /// For floats, a NaN loses to any number, and -0.0 is less than +0.0.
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
    /// For floats, a NaN loses to any number, and +0.0 is greater than -0.0.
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

    /// [`fetch_add`](Self::fetch_add) with no result. It takes the orderings of [`store`](Self::store).
    ///
    /// On a GPU the thread goes on without waiting for memory. No `store_*` reads, so a later
    /// Acquire fence acquires nothing through it.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(5);
    /// cell.store_add(2, Release);
    /// assert_eq!(cell.into_inner(), 7);
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_add(&self, value: T, order: Ordering) {
        self.reduce(T::__Repr::ADD, encode(value), order);
    }

    /// [`fetch_sub`](Self::fetch_sub) with no result. It takes the orderings of [`store`](Self::store).
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(0_u8);
    /// cell.store_sub(1, Release);
    /// assert_eq!(cell.into_inner(), 255);
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_sub(&self, value: T, order: Ordering) {
        self.reduce(T::__Repr::SUB, encode(value), order);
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
}

impl<T: Unsigned, S: Scope, A: Space> DeviceAtomic<T, S, A> {
    /// Adds 1, or stores 0 if the value has reached `limit`. Returns the old value.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let slot = DeviceAtomic::new(0_u32);
    /// assert_eq!([(); 4].map(|()| slot.fetch_inc(2, Relaxed)), [0, 1, 2, 0]);
    /// ```
    #[inline]
    #[track_caller]
    #[doc(alias = "atomicInc")]
    pub fn fetch_inc(&self, limit: T, order: Ordering) -> T {
        self.fetch(Op::Inc, encode(limit), order)
    }

    /// Subtracts 1, or stores `limit` if the value is 0 or above `limit`. Returns the old value.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let slot = DeviceAtomic::new(1_u32);
    /// assert_eq!([(); 4].map(|()| slot.fetch_dec(2, Relaxed)), [1, 0, 2, 1]);
    /// ```
    #[inline]
    #[track_caller]
    #[doc(alias = "atomicDec")]
    pub fn fetch_dec(&self, limit: T, order: Ordering) -> T {
        self.fetch(Op::Dec, encode(limit), order)
    }
}

impl<T: Float, S: Scope, A: Space> DeviceAtomic<T, S, A> {
    /// [`fetch_add`](Self::fetch_add), but a subnormal operand, old value or sum may count as zero.
    ///
    /// For an `f32` in global memory this is the GPU's own instruction, CUDA's `atomicAdd`, whatever
    /// the operand. `fetch_add` tests the operand, and takes a loop for one under 2<sup>-101</sup>.
    /// Everywhere else the two are the same.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(1e-31_f32);
    /// assert_eq!(cell.fetch_add_flushing(1e-31, Relaxed), 1e-31);
    /// assert_eq!(cell.into_inner(), 2e-31);
    /// ```
    #[inline]
    #[track_caller]
    #[doc(alias = "ftz")]
    pub fn fetch_add_flushing(&self, value: T, order: Ordering) -> T {
        self.fetch(FloatOp::<FormatOf<T>>::new(FloatStep::AddFlushing), encode(value), order)
    }

    /// [`fetch_add_flushing`](Self::fetch_add_flushing) with no result. It takes the orderings of
    /// [`store`](Self::store).
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(1.0_f32);
    /// cell.store_add_flushing(0.5, Relaxed);
    /// assert_eq!(cell.into_inner(), 1.5);
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_add_flushing(&self, value: T, order: Ordering) {
        self.reduce(FloatOp::<FormatOf<T>>::new(FloatStep::AddFlushing), encode(value), order);
    }

    /// Multiplies by `value`, in a compare-exchange loop. Returns the old value.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(3.0);
    /// assert_eq!(cell.fetch_mul(0.5, Relaxed), 3.0);
    /// assert_eq!(cell.into_inner(), 1.5);
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_mul(&self, value: T, order: Ordering) -> T {
        self.update(order, Ordering::Relaxed, |old| T::__Repr::product(old, value))
    }

    /// Divides by `value`, in a compare-exchange loop. Returns the old value.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(3.0);
    /// assert_eq!(cell.fetch_div(2.0, Relaxed), 3.0);
    /// assert_eq!(cell.into_inner(), 1.5);
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_div(&self, value: T, order: Ordering) -> T {
        self.update(order, Ordering::Relaxed, |old| T::__Repr::quotient(old, value))
    }
}
