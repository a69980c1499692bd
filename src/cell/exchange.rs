//! The operations that every value has.

use super::DeviceAtomic;
use crate::bits::Op;
use crate::contract::Word;
use crate::ordering::{for_failure, for_load, for_store};
use crate::value::repr::{BitsOf, encode};
use crate::{Ordering, Scope, Space, Value};

impl<T: Value, S: Scope, A: Space> DeviceAtomic<T, S, A> {
    /// Reads the value.
    ///
    /// # Panics
    ///
    /// If `order` is Release or AcqRel.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// assert_eq!(DeviceAtomic::new(5).load(Acquire), 5);
    /// ```
    #[inline]
    #[track_caller]
    pub fn load(&self, order: Ordering) -> T {
        Self::value(self.word().load(for_load(order)))
    }

    /// Writes `value`.
    ///
    /// # Panics
    ///
    /// If `order` is Acquire or AcqRel.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(5);
    /// cell.store(6, Release);
    /// assert_eq!(cell.into_inner(), 6);
    /// ```
    #[inline]
    #[track_caller]
    pub fn store(&self, value: T, order: Ordering) {
        self.word().store(encode(value), for_store(order));
    }

    /// Writes `value`, and returns the old one.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(5);
    /// assert_eq!(cell.swap(6, Relaxed), 5);
    /// assert_eq!(cell.into_inner(), 6);
    /// ```
    #[inline]
    #[track_caller]
    #[doc(alias("exchange", "atomicExch"))]
    pub fn swap(&self, value: T, order: Ordering) -> T {
        self.fetch(Op::Swap, encode(value), order)
    }

    /// Writes `new` if the cell has the same bits as `current`. Returns the old value, in `Ok` if
    /// it wrote and in `Err` if not.
    ///
    /// Because it compares bits, a NaN matches itself and -0.0 does not match +0.0.
    ///
    /// # Panics
    ///
    /// If `failure` is Release or AcqRel.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(5);
    /// assert_eq!(cell.compare_exchange(5, 6, AcqRel, Acquire), Ok(5));
    /// assert_eq!(cell.compare_exchange(5, 7, AcqRel, Acquire), Err(6));
    /// ```
    #[inline]
    #[track_caller]
    #[doc(alias("compare_exchange_strong", "atomicCAS"))]
    pub fn compare_exchange(
        &self,
        current: T,
        new: T,
        success: Ordering,
        failure: Ordering,
    ) -> Result<T, T> {
        let failure = for_failure(failure);
        Self::outcome(self.word().compare_exchange(encode(current), encode(new), success, failure))
    }

    /// Like [`compare_exchange`](Self::compare_exchange), but it may fail even if the bits match.
    /// That makes a loop faster on some CPUs.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(5);
    /// let mut old = cell.load(Relaxed);
    /// while let Err(found) = cell.compare_exchange_weak(old, old * 2, Relaxed, Relaxed) {
    ///     old = found;
    /// }
    /// assert_eq!(cell.into_inner(), 10);
    /// ```
    #[inline]
    #[track_caller]
    pub fn compare_exchange_weak(
        &self,
        current: T,
        new: T,
        success: Ordering,
        failure: Ordering,
    ) -> Result<T, T> {
        let failure = for_failure(failure);
        Self::outcome(self.word().compare_exchange_weak(
            encode(current),
            encode(new),
            success,
            failure,
        ))
    }

    /// Replaces the value with the result of `f`, unless that is `None`. Returns the old value, in
    /// `Ok` if it wrote and in `Err` if not.
    ///
    /// `f` is called again whenever another thread changes this cell first. As in core, on some
    /// CPUs it may also be called again spuriously. `set_order` applies to the write that succeeds,
    /// and `fetch_order` to every other read.
    ///
    /// # Panics
    ///
    /// If `fetch_order` is Release or AcqRel.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let stock = DeviceAtomic::new(5_u32);
    /// assert_eq!(stock.try_update(Relaxed, Relaxed, |left| left.checked_sub(3)), Ok(5));
    /// assert_eq!(stock.try_update(Relaxed, Relaxed, |left| left.checked_sub(3)), Err(2));
    /// ```
    #[inline]
    #[track_caller]
    pub fn try_update(
        &self,
        set_order: Ordering,
        fetch_order: Ordering,
        mut f: impl FnMut(T) -> Option<T>,
    ) -> Result<T, T> {
        let step = |old| f(Self::value(old)).map(encode);
        Self::outcome(self.word().try_update(set_order, for_load(fetch_order), step))
    }

    /// Like [`try_update`](Self::try_update), for an `f` that always returns a value.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(5);
    /// assert_eq!(cell.update(AcqRel, Acquire, |old| old * 3), 5);
    /// assert_eq!(cell.into_inner(), 15);
    /// ```
    #[inline]
    #[track_caller]
    pub fn update(
        &self,
        set_order: Ordering,
        fetch_order: Ordering,
        mut f: impl FnMut(T) -> T,
    ) -> T {
        let (Ok(old) | Err(old)) = self.try_update(set_order, fetch_order, |old| Some(f(old)));
        old
    }

    /// The same as [`try_update`](Self::try_update), under core's older name for it.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(u8::MAX);
    /// assert_eq!(cell.fetch_update(Relaxed, Relaxed, |old| old.checked_add(1)), Err(255));
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_update<F>(&self, set_order: Ordering, fetch_order: Ordering, f: F) -> Result<T, T>
    where
        F: FnMut(T) -> Option<T>,
    {
        self.try_update(set_order, fetch_order, f)
    }

    #[inline]
    fn outcome(result: Result<BitsOf<T>, BitsOf<T>>) -> Result<T, T> {
        result.map(Self::value).map_err(Self::value)
    }
}
