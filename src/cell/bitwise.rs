//! Bitwise and logical operations.

use super::DeviceAtomic;
use crate::bits::{Bits, Op};
use crate::value::repr::{BitsOf, BitwiseRepr, encode};
use crate::{Bitwise, Integer, Ordering, Scope, Space, Value};

impl<T: Bitwise, S: Scope, A: Space> DeviceAtomic<T, S, A> {
    /// Stores `old & value`, and returns `old`.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(0b1100);
    /// assert_eq!(cell.fetch_and(0b1010, Relaxed), 0b1100);
    /// assert_eq!(cell.into_inner(), 0b1000);
    /// ```
    #[inline]
    #[track_caller]
    #[doc(alias = "atomicAnd")]
    pub fn fetch_and(&self, value: T, order: Ordering) -> T {
        self.fetch(Op::And, encode(value), order)
    }

    /// Stores `old | value`, and returns `old`.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(0b1100);
    /// assert_eq!(cell.fetch_or(0b1010, Relaxed), 0b1100);
    /// assert_eq!(cell.into_inner(), 0b1110);
    /// ```
    #[inline]
    #[track_caller]
    #[doc(alias = "atomicOr")]
    pub fn fetch_or(&self, value: T, order: Ordering) -> T {
        self.fetch(Op::Or, encode(value), order)
    }

    /// Stores `old ^ value`, and returns `old`.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(0b1100);
    /// assert_eq!(cell.fetch_xor(0b1010, Relaxed), 0b1100);
    /// assert_eq!(cell.into_inner(), 0b0110);
    /// ```
    #[inline]
    #[track_caller]
    #[doc(alias = "atomicXor")]
    pub fn fetch_xor(&self, value: T, order: Ordering) -> T {
        self.fetch(Op::Xor, encode(value), order)
    }

    /// Stores `!(old & value)`, and returns `old`.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(0b1100_u8);
    /// assert_eq!(cell.fetch_nand(0b1010, Relaxed), 0b1100);
    /// assert_eq!(cell.into_inner(), 0b1111_0111);
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_nand(&self, value: T, order: Ordering) -> T {
        let (op, operand) = T::__Repr::nand(encode(value));
        self.fetch(op, operand, order)
    }

    /// Stores `!old`, and returns `old`.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(true);
    /// assert!(cell.fetch_not(Relaxed));
    /// assert!(!cell.into_inner());
    /// ```
    #[inline]
    #[track_caller]
    pub fn fetch_not(&self, order: Ordering) -> T {
        self.fetch(Op::Xor, T::__Repr::ONES, order)
    }

    /// [`fetch_and`](Self::fetch_and) with no result. It takes the orderings of [`store`](Self::store).
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(0b1100);
    /// cell.store_and(0b1010, Release);
    /// assert_eq!(cell.into_inner(), 0b1000);
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_and(&self, value: T, order: Ordering) {
        self.reduce(Op::And, encode(value), order);
    }

    /// [`fetch_or`](Self::fetch_or) with no result. It takes the orderings of [`store`](Self::store).
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(0b1100);
    /// cell.store_or(0b1010, Release);
    /// assert_eq!(cell.into_inner(), 0b1110);
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_or(&self, value: T, order: Ordering) {
        self.reduce(Op::Or, encode(value), order);
    }

    /// [`fetch_xor`](Self::fetch_xor) with no result. It takes the orderings of [`store`](Self::store).
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(0b1100);
    /// cell.store_xor(0b1010, Release);
    /// assert_eq!(cell.into_inner(), 0b0110);
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_xor(&self, value: T, order: Ordering) {
        self.reduce(Op::Xor, encode(value), order);
    }
}

impl<T: Integer, S: Scope, A: Space> DeviceAtomic<T, S, A> {
    /// Sets bit number `bit`, and returns whether it was set. The number wraps at the width.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(0b100);
    /// assert!(!cell.bit_set(1, Relaxed));
    /// assert_eq!(cell.into_inner(), 0b110);
    /// ```
    #[inline]
    #[track_caller]
    pub fn bit_set(&self, bit: u32, order: Ordering) -> bool {
        self.on_bit(Op::Or, bit, order)
    }

    /// Clears bit number `bit`, and returns whether it was set. The number wraps at the width.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(0b110);
    /// assert!(cell.bit_clear(1, Relaxed));
    /// assert_eq!(cell.into_inner(), 0b100);
    /// ```
    #[inline]
    #[track_caller]
    pub fn bit_clear(&self, bit: u32, order: Ordering) -> bool {
        self.on_bit(Op::And, bit, order)
    }

    /// Flips bit number `bit`, and returns whether it was set. The number wraps at the width.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let cell = DeviceAtomic::new(0b110);
    /// assert!(cell.bit_toggle(1, Relaxed));
    /// assert_eq!(cell.into_inner(), 0b100);
    /// ```
    #[inline]
    #[track_caller]
    pub fn bit_toggle(&self, bit: u32, order: Ordering) -> bool {
        self.on_bit(Op::Xor, bit, order)
    }
}

impl<T: Value, S: Scope, A: Space> DeviceAtomic<T, S, A> {
    /// Ands, ors or xors one bit of an integer or an address, and returns whether it was set.
    #[inline]
    #[track_caller]
    pub(super) fn on_bit(&self, op: Op, bit: u32, order: Ordering) -> bool {
        let mask = BitsOf::<T>::only(bit);
        let operand = if op == Op::And { mask.apply(Op::Nand, mask) } else { mask };
        encode(self.fetch(op, operand, order)).apply(Op::And, mask) != Bits::ZERO
    }
}
