//! Plain arithmetic in code that is generic over [`Number`].
//!
//! `Number` itself brings no operator or method into scope, so that none can clash with those of
//! your other bounds. Use these functions with it, or take the bound [`Arithmetic`].

use crate::bits::Bits;
use crate::contract::Operation;
use crate::value::repr::{NumberRepr, encode};
use crate::{DeviceAtomic, Number};
use core::fmt::Debug;
use core::ops::{Add, Div, Mul, Sub};

/// A [`Number`] with Rust's own operators. Every `Number` is one, and its default is zero.
///
/// Unlike a cell's operations, these may panic when an integer overflows.
///
/// ```
/// use device_atomic::{DeviceAtomic, Ordering::Relaxed, number::Arithmetic};
///
/// fn add_square<T: Arithmetic>(total: &DeviceAtomic<T>, x: T) {
///     if x != T::default() {
///         total.store_add(x * x, Relaxed);
///     }
/// }
///
/// let total = DeviceAtomic::new(1.0);
/// add_square(&total, 3.0);
/// assert_eq!(total.into_inner(), 10.0);
/// ```
pub trait Arithmetic:
    Number
    + PartialOrd
    + Default
    + Debug
    + Send
    + Sync
    + 'static
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
}

impl<T> Arithmetic for T
where
    T: Number + PartialOrd + Default + Debug + Send + Sync + 'static,
    T: Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Div<Output = T>,
{
}

/// What [`fetch_add`](DeviceAtomic::fetch_add) of `b` leaves in a cell that held `a`. Integers wrap.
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

/// What [`fetch_sub`](DeviceAtomic::fetch_sub) of `b` leaves in a cell that held `a`. Integers wrap.
///
/// ```
/// assert_eq!(device_atomic::number::sub(0_u8, 1), 255);
/// ```
#[inline]
pub fn sub<T: Number>(a: T, b: T) -> T {
    DeviceAtomic::<T>::value(T::__Repr::SUB.apply(encode(a), encode(b)))
}

/// `a == b`. An exchange compares [bits](to_bits) instead, which differs for zeros and NaNs.
///
/// ```
/// use device_atomic::number;
///
/// assert!(number::eq(0.0, -0.0) && !number::eq(f32::NAN, f32::NAN));
/// ```
#[inline]
pub fn eq<T: Number>(a: T, b: T) -> bool {
    T::__Repr::equal(a, b)
}

/// The bits of `value`, with zeros above them.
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

/// The number that the lowest of `bits` make. The rest are dropped.
///
/// ```
/// assert_eq!(device_atomic::number::from_bits::<f32>(0x3f80_0000), 1.0);
/// ```
#[inline]
pub fn from_bits<T: Number>(bits: u128) -> T {
    // Any bits of the right width are a number.
    DeviceAtomic::<T>::value(Bits::narrow(bits))
}
