//! Non-atomic helpers for code that is generic over [`Number`].
//!
//! A `Number` has Rust's own operators, which may panic when an integer overflows. These functions
//! wrap instead, as a cell's operations do, and convert to and from bits.

use crate::bits::Bits;
use crate::contract::Operation;
use crate::value::repr::{NumberRepr, encode};
use crate::{DeviceAtomic, Number};

/// `a + b`, computed as [`fetch_add`](DeviceAtomic::fetch_add) does. Integers wrap.
///
/// ```
/// use device_atomic::{DeviceAtomic, Number, Ordering::Relaxed, number};
///
/// fn add_fetch<T: Number>(cell: &DeviceAtomic<T>, value: T) -> T {
///     number::add(cell.fetch_add(value, Relaxed), value)
/// }
///
/// assert_eq!(add_fetch(&DeviceAtomic::new(250_u8), 10), 4);
/// ```
#[inline]
pub fn add<T: Number>(a: T, b: T) -> T {
    DeviceAtomic::<T>::value(T::__Repr::ADD.apply(encode(a), encode(b)))
}

/// `a - b`, computed as [`fetch_sub`](DeviceAtomic::fetch_sub) does. Integers wrap.
///
/// ```
/// assert_eq!(device_atomic::number::sub(0_u8, 1), 255);
/// ```
#[inline]
pub fn sub<T: Number>(a: T, b: T) -> T {
    DeviceAtomic::<T>::value(T::__Repr::SUB.apply(encode(a), encode(b)))
}

/// The bits of `value`, zero-extended.
///
/// ```
/// use device_atomic::number;
///
/// assert_eq!([number::to_bits(-1_i8), number::to_bits(1.0_f32)], [0xff, 0x3f80_0000]);
/// ```
#[inline]
pub fn to_bits<T: Number>(value: T) -> u128 {
    encode(value).widen()
}

/// The number whose bits are the low bits of `bits`. The higher bits are ignored.
///
/// ```
/// assert_eq!(device_atomic::number::from_bits::<f32>(0x3f80_0000), 1.0);
/// ```
#[inline]
pub fn from_bits<T: Number>(bits: u128) -> T {
    // Any bits of the right width are a number.
    DeviceAtomic::<T>::value(Bits::narrow(bits))
}
