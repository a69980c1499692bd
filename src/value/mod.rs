//! The types that a cell can hold, grouped by the operations that they have.
//!
//! Everything that the crate needs to know about a type is in `Value::__Repr`. Methods on the
//! public traits, even hidden ones, could clash with those of a user's other bounds.

#[cfg(feature = "bytemuck")]
mod custom;
mod primitives;
pub(crate) mod repr;
pub(crate) mod wide;

#[cfg(feature = "bytemuck")]
pub use custom::Custom;

use core::fmt::Debug;
use core::ops::{Add, Div, Mul, Sub};
use repr::{BitwiseRepr, FloatRepr, NumberRepr, PointerRepr, Repr, UnsignedRepr};
use wide::{Widen, WidenNumber};

/// A type that can be loaded, stored, swapped, compare-exchanged, updated and waited on. Sealed.
///
/// | Type | On a host | On a GPU |
/// |---|---|---|
/// | 32- and 64-bit integers, `usize`, `isize`, `f32`, `f64`, raw pointers | where core has the width | sm_60 |
/// | `bool`, 8- and 16-bit integers | where core has the width | sm_70 |
/// | `half::f16`, `half::bf16` | feature `half` | feature `half`, sm_70 |
/// | `u128`, `i128` | feature `portable-atomic` | sm_90 and PTX 8.4 |
/// | your own `Custom` types | feature `bytemuck` | as an integer of their size |
///
/// On a GPU, an 8- or 16-bit operation reads and rewrites the aligned 32-bit word round the value,
/// and leaves the neighbours as they are. An executor pads its buffers to whole words, and
/// `device-atomic-build` pads statics. Memory that you allocate yourself needs the same padding.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be held in a `DeviceAtomic`",
    note = "`f16` and `bf16` need the `half` feature of device-atomic",
    note = "for a type of your own, enable the `bytemuck` feature and implement `Custom`"
)]
pub trait Value: Copy {
    #[doc(hidden)]
    type __Repr: Repr<Value = Self>;
}

/// `bool` or an integer: a value with and, or, xor, nand and not. Sealed.
pub trait Bitwise: Value<__Repr: BitwiseRepr + Widen> {}

/// An integer or a float: a value with add, subtract, multiply, min and max. Sealed.
///
/// It also has Rust's own operators, and its default is zero. For wrapping arithmetic, see
/// [`number`](crate::number).
///
/// ```
/// use device_atomic::{DeviceAtomic, Number, Ordering::Relaxed};
///
/// fn add_square<T: Number>(total: &DeviceAtomic<T>, x: T) {
///     if x != T::default() {
///         total.store_add(x * x, Relaxed);
///     }
/// }
///
/// let total = DeviceAtomic::new(1.0);
/// add_square(&total, 3.0);
/// assert_eq!(total.into_inner(), 10.0);
/// ```
pub trait Number:
    Value<__Repr: NumberRepr + WidenNumber>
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

/// A primitive integer. Sealed.
pub trait Integer: Number + Bitwise {}

/// An unsigned integer, which can also count up or down to a limit. Sealed.
pub trait Unsigned: Integer + Value<__Repr: UnsignedRepr> {}

/// A float, which can also be divided. Sealed.
pub trait Float: Number + Value<__Repr: FloatRepr> {}

/// A raw pointer to a sized type, which can be offset. Sealed.
pub trait Pointer: Value<__Repr: PointerRepr> {}
