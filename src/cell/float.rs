//! The operations that only floats have.

use super::DeviceAtomic;
use crate::algorithm::float::FloatStep;
use crate::bits::{Bits, Format, Op};
use crate::platform::FloatOp;
use crate::value::repr::{FormatOf, encode};
use crate::{Float, Ordering, Scope, Space};

impl<T: Float, S: Scope, A: Space> DeviceAtomic<T, S, A> {
    /// Like [`fetch_add`](Self::fetch_add), but a subnormal operand, old value or sum may be
    /// treated as zero.
    ///
    /// The two differ only for an `f32` in a GPU's global memory. There this method is always the
    /// GPU's own instruction, as CUDA's `atomicAdd` is. `fetch_add` tests the operand first, and
    /// uses a loop if it is under 2<sup>-101</sup>.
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
        self.update(order, Ordering::Relaxed, |old| old / value)
    }

    /// Clears the sign bit, even of a NaN, and returns the old value.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(-2.5);
    /// assert_eq!(cell.fetch_abs(Relaxed), -2.5);
    /// assert_eq!(cell.into_inner(), 2.5);
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_abs(&self, order: Ordering) -> T {
        let sign = FormatOf::<T>::NEGATIVE_ZERO;
        self.fetch(Op::And, Bits::narrow(!sign.widen()), order)
    }
}
