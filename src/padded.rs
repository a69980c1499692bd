//! Padding for 8- and 16-bit cells.

use core::ops::{Deref, DerefMut};

/// Pads 8- or 16-bit cells to whole 4-byte words.
///
/// A GPU updates such a cell through the aligned word that contains it, so the whole word must be in
/// bounds. `device-atomic-build` pads every static, and an `Executor` pads every buffer. This type is
/// for memory that you lay out yourself, and for kernels that are built in some other way.
///
/// ```
/// use device_atomic::{DeviceAtomic, Ordering::Relaxed, Padded};
///
/// static FAILED: Padded<DeviceAtomic<bool>> = Padded(DeviceAtomic::new(false));
/// static COUNTS: Padded<[DeviceAtomic<u16>; 3]> = Padded([const { DeviceAtomic::new(0) }; 3]);
///
/// assert!(!FAILED.swap(true, Relaxed));
/// COUNTS[2].store_add(1, Relaxed);
/// assert_eq!((size_of_val(&FAILED), size_of_val(&COUNTS)), (4, 8));
/// ```
#[derive(Debug, Default)]
#[repr(C, align(4))]
pub struct Padded<C>(pub C);

impl<C> Deref for Padded<C> {
    type Target = C;

    #[inline]
    fn deref(&self) -> &C {
        &self.0
    }
}

impl<C> DerefMut for Padded<C> {
    #[inline]
    fn deref_mut(&mut self) -> &mut C {
        &mut self.0
    }
}
