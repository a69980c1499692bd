//! The types that own or borrow a [`Slice`].

use super::slice::{Region, Slice};
use super::{Error, Executor};
use core::alloc::Layout;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};
use core::{fmt, ptr};

/// Every buffer starts at a multiple of this many bytes, and is padded to one. That aligns the widest
/// cell, and gives each 8- or 16-bit cell the whole word through which a GPU updates it.
const GRANULE: usize = 16;

/// Values in an executor's memory. It has all the methods of [`Slice`].
///
/// It may be dropped while a kernel still uses it: the memory is freed once the kernel has ended.
///
/// ```
/// use device_atomic::{Buffer, Executor};
///
/// let mut buffer: Buffer<u32> = Executor::cpu().zeros(4)?;
/// buffer.slice_mut(2..)?.fill(7)?;
/// assert_eq!(buffer.to_vec()?, [0, 0, 7, 7]);
/// # Ok::<(), device_atomic::executor::Error>(())
/// ```
pub struct Buffer<T> {
    region: Region<T>,
    layout: Layout,
}

impl<T> Buffer<T> {
    /// A buffer whose bytes are all zero.
    ///
    /// # Safety
    ///
    /// Unless zeros are a valid `T`, every value must be written before any is read.
    pub(super) unsafe fn allocate(executor: &Executor, len: usize) -> Result<Self, Error> {
        let layout = Layout::array::<T>(len).and_then(|layout| layout.align_to(GRANULE));
        let layout = layout.map(|layout| layout.pad_to_align()).map_err(|_| {
            Error::out_of_memory("the address space", len as u128 * size_of::<T>() as u128)
        })?;
        let memory = executor.0.memory()?;
        let start = match layout.size() {
            0 => ptr::without_provenance_mut(layout.align()),
            _ => memory.allocate(layout)?,
        };
        Ok(Self { region: Region::new(executor.clone(), start.cast(), len), layout })
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        // An executor that has given up on a running kernel refuses access, so its buffers leak.
        if let (Ok(memory), 1..) = (self.region.executor.0.memory(), self.layout.size()) {
            // SAFETY: `allocate` gave it, and no part of the buffer is still borrowed.
            unsafe { memory.free(self.region.start.cast(), self.layout) };
        }
    }
}

/// A borrowed [`Slice`] that can be read. Pass `&part` to a launch.
pub struct Part<'a, T> {
    pub(super) region: Region<T>,
    pub(super) borrow: PhantomData<&'a [T]>,
}

/// A borrowed [`Slice`] that can be written. Pass `&mut part` to a launch.
pub struct PartMut<'a, T> {
    pub(super) region: Region<T>,
    pub(super) borrow: PhantomData<&'a mut [T]>,
}

macro_rules! deref_to_slice {
    ($($type:ty),*) => {$(
        impl<T> Deref for $type {
            type Target = Slice<T>;

            #[inline]
            fn deref(&self) -> &Slice<T> {
                Slice::new(&self.region)
            }
        }

        impl<T> fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                Slice::fmt(self, f)
            }
        }
    )*};
}

deref_to_slice!(Buffer<T>, Part<'_, T>, PartMut<'_, T>);

impl<T> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Slice<T> {
        Slice::new_mut(&mut self.region)
    }
}

impl<T> DerefMut for PartMut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Slice<T> {
        Slice::new_mut(&mut self.region)
    }
}
