//! Arithmetic on integers and floats.

use super::DeviceAtomic;
use crate::bits::{Bits, Op};
use crate::contract::Word;
use crate::ordering::for_store;
use crate::value::repr::{BitsOf, NumberRepr, encode};
use crate::{Number, Ordering, Scope, Space, Unsigned};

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

    /// Multiplies by `value`, in a compare-exchange loop. Returns the old value.
    ///
    /// Integers wrap.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(100_u8);
    /// assert_eq!(cell.fetch_mul(3, Relaxed), 100);
    /// assert_eq!(cell.into_inner(), 44);
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_mul(&self, value: T, order: Ordering) -> T {
        self.update(order, Ordering::Relaxed, |old| T::__Repr::product(old, value))
    }

    /// Negates the value, and returns the old one.
    ///
    /// Integers wrap, and use a compare-exchange loop. A float has its sign bit flipped, even if it
    /// is a NaN.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(5);
    /// assert_eq!(cell.fetch_neg(Relaxed), 5);
    /// assert_eq!(cell.into_inner(), -5);
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_neg(&self, order: Ordering) -> T {
        match T::__Repr::FLOAT_SIGN {
            Some(sign) => self.fetch(Op::Xor, sign, order),
            None => {
                Self::value(self.word().update(order, |old| BitsOf::<T>::ZERO.apply(Op::Sub, old)))
            }
        }
    }

    /// [`fetch_add`](Self::fetch_add) with no result. It takes the orderings of [`store`](Self::store).
    ///
    /// On a GPU the thread continues without waiting for memory. A `store_*` method does not count
    /// as a read, so a later Acquire fence does not synchronize through it.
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

    /// [`fetch_mul`](Self::fetch_mul) with no result. It takes the orderings of
    /// [`store`](Self::store).
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(3.0);
    /// cell.store_mul(0.5, Release);
    /// assert_eq!(cell.into_inner(), 1.5);
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_mul(&self, value: T, order: Ordering) {
        self.fetch_mul(value, for_store(order));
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
