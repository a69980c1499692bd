//! Users' own types as values.

use super::repr::{BitsOf, Repr, type_tag};
use super::{Unsigned, Value};
use core::marker::PhantomData;

/// Makes a padding-free type of 1 to 16 bytes a [`Value`]. Needs the `bytemuck` feature.
///
/// A compare-exchange compares its bytes, and never calls `PartialEq`.
///
/// A type that is smaller than its `Bits`, such as one of 3 or 12 bytes, gets a cell of the larger
/// size. Keep it in a cell made by [`DeviceAtomic::new`](crate::DeviceAtomic::new). A view of plain
/// memory would overlap the next value, so that does not compile.
///
/// To view plain memory as cells, align the type to its size, as below. A view of a misaligned
/// value panics.
///
/// ```
/// use device_atomic::{Custom, DeviceAtomic, Ordering::Relaxed};
///
/// #[derive(Clone, Copy, Debug, PartialEq, bytemuck::NoUninit)]
/// #[repr(C, align(8))]
/// struct Entry {
///     key: u32,
///     count: u32,
/// }
///
/// impl Custom for Entry {
///     type Bits = u64;
/// }
///
/// let slot = DeviceAtomic::new(Entry { key: 7, count: 0 });
/// slot.update(Relaxed, Relaxed, |entry| Entry { count: entry.count + 1, ..entry });
/// assert_eq!(slot.into_inner(), Entry { key: 7, count: 1 });
/// ```
pub trait Custom: bytemuck::NoUninit + Send {
    /// The smallest unsigned integer that holds the type.
    type Bits: Unsigned;
}

#[diagnostic::do_not_recommend]
impl<T: Custom> Value for T {
    type __Repr = CustomRepr<T>;
}

pub struct CustomRepr<T>(PhantomData<T>);

// SAFETY: `NoUninit` and `Send` promise just what `Repr` asks.
unsafe impl<T: Custom> Repr for CustomRepr<T> {
    type Value = T;
    type Bits = BitsOf<T::Bits>;

    #[inline]
    fn tag_if_partial() -> Option<u64> {
        Some(type_tag::<T>())
    }
}
