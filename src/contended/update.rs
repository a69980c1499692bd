//! A [`Contended`] view's updates by a closure.

use super::Contended;
use crate::algorithm::merge;
use crate::value::repr::encode;
use crate::{DeviceAtomic, Scope, Space, Value};

impl<T: Value, S: Scope, A: Space> Contended<'_, T, S, A> {
    /// Replaces the value with the result of `f`, and returns the old value.
    ///
    /// `f` may be called many times. On a GPU the lanes of a warp call it one after another, and
    /// then make one compare-exchange between them. So `f` must not wait for another thread. And if
    /// that compare-exchange fails, `f` has seen another lane's result that never reaches the cell.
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

    /// Like [`update`](Self::update), but leaves the value alone if `f` returns `None`. Returns the
    /// old value, in `Ok` if `f` replaced it and in `Err` if not.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let stock = DeviceAtomic::new(5_u32);
    /// assert_eq!(stock.contended().try_update(|left| left.checked_sub(3)), Ok(5));
    /// assert_eq!(stock.contended().try_update(|left| left.checked_sub(3)), Err(2));
    /// ```
    #[inline]
    #[track_caller]
    pub fn try_update(&self, mut f: impl FnMut(T) -> Option<T>) -> Result<T, T> {
        let mut replaced = false;
        let old = self.update(|old| {
            let new = f(old);
            replaced = new.is_some();
            new.unwrap_or(old)
        });
        if replaced { Ok(old) } else { Err(old) }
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
