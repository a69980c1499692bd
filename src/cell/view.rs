//! Views of plain memory as cells, of cells as plain memory, and of cells with another scope or
//! space.

use super::DeviceAtomic;
use crate::{AlignmentError, Scope, Space, Value};
use core::{ptr, slice};

// These fix the default scope and space, so that `DeviceAtomic::from_ptr(p)` needs no type
// annotation.
impl<T: Value> DeviceAtomic<T> {
    /// Views a plain value as a cell, for as long as it is borrowed.
    ///
    /// # Panics
    ///
    /// If the value is not aligned to its size. That can happen for a struct, or for a `u64` on
    /// i686.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let mut count = 1;
    /// DeviceAtomic::from_mut(&mut count).store_add(1, Relaxed);
    /// assert_eq!(count, 2);
    /// ```
    #[inline]
    #[track_caller]
    pub fn from_mut(value: &mut T) -> &mut Self {
        let cell = Self::overlay(Self::from_mut_slice(slice::from_mut(value))[0].as_ptr());
        // SAFETY: `from_mut_slice` has checked the alignment, and the value is borrowed exclusively.
        unsafe { &mut *cell }
    }

    /// Views plain values as cells, for as long as they are borrowed.
    ///
    /// # Panics
    ///
    /// If the values are not aligned to their size. That can happen for structs, or for `u64`s on
    /// i686.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let mut sums = [0.0_f32; 3];
    /// DeviceAtomic::from_mut_slice(&mut sums)[1].store_add(0.5, Relaxed);
    /// assert_eq!(sums, [0.0, 0.5, 0.0]);
    /// ```
    #[inline]
    #[track_caller]
    pub fn from_mut_slice(values: &mut [T]) -> &[Self] {
        match Self::try_from_mut_slice(values) {
            Ok(cells) => cells,
            Err(error) => error.panic(),
        }
    }

    /// Like [`from_mut_slice`](Self::from_mut_slice), but returns an error for misaligned values.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let mut counts = [0_u32; 3];
    /// assert_eq!(DeviceAtomic::try_from_mut_slice(&mut counts)?.len(), 3);
    /// # Ok::<(), device_atomic::AlignmentError>(())
    /// ```
    #[inline]
    pub fn try_from_mut_slice(values: &mut [T]) -> Result<&[Self], AlignmentError> {
        if align_of::<T>() < align_of::<Self>() {
            // An empty slice's pointer may be dangling, and aligned only for `T`.
            if values.is_empty() {
                return Ok(&[]);
            }
            AlignmentError::check(values.as_ptr().cast::<Self>())?;
        }
        // SAFETY: the values are aligned, and borrowed exclusively.
        Ok(unsafe { Self::from_raw_parts(values.as_mut_ptr(), values.len()) })
    }

    /// Views the value at `ptr` as a cell. For another scope or space, call
    /// [`assume`](Self::assume) on the result.
    ///
    /// # Safety
    ///
    /// This thread must be able to access the value, which must meet the contract of
    /// [`DeviceAtomicRef::from_ptr`](crate::DeviceAtomicRef::from_ptr) for `'a`.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let mut count = 1_u32;
    /// // SAFETY: the value is aligned, and nothing else uses it meanwhile.
    /// unsafe { DeviceAtomic::from_ptr(&raw mut count) }.store_add(1, Relaxed);
    /// assert_eq!(count, 2);
    /// ```
    #[inline]
    pub const unsafe fn from_ptr<'a>(ptr: *mut T) -> &'a Self {
        // SAFETY: the caller's promise.
        unsafe { &*Self::overlay(ptr) }
    }
}

impl<T: Value, S: Scope, A: Space> DeviceAtomic<T, S, A> {
    /// Views the `len` values at `ptr` as cells. A hand-written entry point uses this to take a
    /// buffer.
    ///
    /// # Safety
    ///
    /// `ptr` must be aligned to `T`'s size and not null, even if `len` is 0. The values must be in
    /// one allocation that this thread can access, and each must meet the contract of
    /// [`DeviceAtomicRef::from_ptr`](crate::DeviceAtomicRef::from_ptr) for `'a`.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*, scope::Device};
    /// let mut bins = [0_u32; 4];
    /// // SAFETY: the array is aligned, and nothing else uses it meanwhile.
    /// let cells = unsafe { DeviceAtomic::<u32, Device>::from_raw_parts(bins.as_mut_ptr(), 4) };
    /// cells[2].store_add(1, Relaxed);
    /// assert_eq!(bins, [0, 0, 1, 0]);
    /// ```
    #[inline]
    pub const unsafe fn from_raw_parts<'a>(ptr: *mut T, len: usize) -> &'a [Self] {
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts(Self::overlay(ptr), len) }
    }

    /// The same cell, with another scope and space.
    ///
    /// # Safety
    ///
    /// The cell must be in space `A2`. Any two accesses that race on it, through this view or
    /// another, must each have a scope that includes the other's thread. On a GPU, the scope of an
    /// 8- or 16-bit cell must also include any thread that writes to the aligned 4-byte word that
    /// contains it.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*, scope::Block, space::Generic};
    /// let cell = DeviceAtomic::new(1);
    /// // SAFETY: no other thread uses the cell.
    /// assert_eq!(unsafe { cell.assume::<Block, Generic>() }.load(Acquire), 1);
    /// ```
    #[inline]
    pub const unsafe fn assume<S2: Scope, A2: Space>(&self) -> &DeviceAtomic<T, S2, A2> {
        // SAFETY: the markers do not change the layout, and the caller promises that they are
        // right.
        unsafe { &*ptr::from_ref(self).cast() }
    }

    /// The same cells, with another scope and space.
    ///
    /// # Safety
    ///
    /// Each cell must meet the contract of [`assume`](Self::assume).
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*, scope::Block, space::Generic};
    /// let cells = [1, 2].map(DeviceAtomic::new);
    /// // SAFETY: no other thread uses the cells.
    /// let narrow = unsafe { DeviceAtomic::assume_slice::<Block, Generic>(&cells) };
    /// assert_eq!(narrow[1].load(Acquire), 2);
    /// ```
    #[inline]
    pub const unsafe fn assume_slice<S2: Scope, A2: Space>(
        cells: &[Self],
    ) -> &[DeviceAtomic<T, S2, A2>] {
        // SAFETY: the markers do not change the layout, and the caller promises that they are
        // right.
        unsafe { slice::from_raw_parts(cells.as_ptr().cast(), cells.len()) }
    }

    /// The values, for plain access while nothing else can reach the cells.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let mut cells = [3, 1, 2].map(DeviceAtomic::new);
    /// DeviceAtomic::get_mut_slice(&mut cells).sort();
    /// assert_eq!(cells[0].load(Relaxed), 1);
    /// ```
    #[inline]
    pub const fn get_mut_slice(cells: &mut [Self]) -> &mut [T] {
        // `overlay` refuses a type that is smaller than its cell.
        let values = Self::overlay(cells.as_mut_ptr().cast()).cast();
        // SAFETY: each cell is a `T`, and they are borrowed exclusively.
        unsafe { slice::from_raw_parts_mut(values, cells.len()) }
    }
}
