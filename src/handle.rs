//! The handle on a value that lives elsewhere.

use crate::scope::{Scope, System};
use crate::space::{Generic, Space};
use crate::{AlignmentError, Contended, DeviceAtomic, Value};
use core::fmt;
use core::marker::PhantomData;
use core::ops::Deref;
use core::ptr::NonNull;

/// Atomic access to a value that lives elsewhere, like C++'s `atomic_ref`.
///
/// It has every `&self` method of [`DeviceAtomic`]. It is `Copy` and has the ABI of a `*mut T`, so
/// it can be a kernel's parameter.
///
/// ```
/// use device_atomic::{DeviceAtomicRef, Ordering::Relaxed};
///
/// let mut total = 0.0_f32;
/// let handle = DeviceAtomicRef::new(&mut total);
/// std::thread::scope(|threads| {
///     for _ in 0..4 {
///         threads.spawn(move || handle.store_add(0.5, Relaxed));
///     }
/// });
/// assert_eq!(total, 2.0);
/// ```
#[derive(Clone, Copy)]
#[repr(transparent)]
#[doc(alias("atomic_ref", "device_atomic_ref"))]
pub struct DeviceAtomicRef<'a, T: Value, S = System, A = Generic> {
    // This is not a reference, because a host may hold the address of memory that only a GPU can
    // read.
    cell: NonNull<DeviceAtomic<T, S, A>>,
    borrow: PhantomData<&'a DeviceAtomic<T, S, A>>,
}

// SAFETY: it acts as a shared reference to a cell, which is `Sync`.
unsafe impl<T: Value, S: Scope, A: Space> Send for DeviceAtomicRef<'_, T, S, A> {}
// SAFETY: as for `Send`.
unsafe impl<T: Value, S: Scope, A: Space> Sync for DeviceAtomicRef<'_, T, S, A> {}

impl<'a, T: Value> DeviceAtomicRef<'a, T> {
    /// A handle on `value`, for as long as it is borrowed.
    ///
    /// # Panics
    ///
    /// If `value` is not aligned to its size. That can happen for a struct, or for a `u64` on i686.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomicRef, Ordering::*};
    /// let mut count = 1;
    /// DeviceAtomicRef::new(&mut count).fetch_add(1, Relaxed);
    /// assert_eq!(count, 2);
    /// ```
    #[inline]
    #[track_caller]
    pub fn new(value: &'a mut T) -> Self {
        match Self::try_new(value) {
            Ok(handle) => handle,
            Err(error) => error.panic(),
        }
    }

    /// Like [`new`](Self::new), but returns an error for a misaligned value.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomicRef, Ordering::*};
    /// let mut count = 1_u32;
    /// assert_eq!(DeviceAtomicRef::try_new(&mut count)?.load(Relaxed), 1);
    /// # Ok::<(), device_atomic::AlignmentError>(())
    /// ```
    #[inline]
    pub fn try_new(value: &'a mut T) -> Result<Self, AlignmentError> {
        DeviceAtomic::try_from_mut_slice(core::slice::from_mut(value))
            .map(|cells| Self::from(&cells[0]))
    }
}

impl<'a, T: Value, S: Scope, A: Space> DeviceAtomicRef<'a, T, S, A> {
    /// A handle on the value at `ptr`.
    ///
    /// A host may make one from a device address and pass it to a kernel.
    ///
    /// # Safety
    ///
    /// `ptr` must be aligned to `T`'s size and not null. For `'a`:
    ///
    /// - It must hold a valid `T` in space `A`. A thread that cannot read and write that memory
    ///   may only copy the handle, format it and call [`as_ptr`](Self::as_ptr).
    /// - Accesses that race on it must all be atomic and of this size, and each must have a scope
    ///   that includes the other's thread.
    /// - If a CPU and a GPU, or two GPUs, race on it, the value must be lock-free on both, and
    ///   the memory must support that, as below.
    /// - A GPU updates an 8- or 16-bit value through the aligned 4-byte word that contains it. The
    ///   whole word must be accessible, and the two rules above also apply to any thread that
    ///   writes to it.
    ///
    /// | Memory | [`System`] scope holds if the device reports |
    /// |---|---|
    /// | mapped host memory | `hostNativeAtomicSupported`. Loads and stores alone need nothing, except under the `cas` backend |
    /// | managed memory | `concurrentManagedAccess`, which Windows and WSL lack |
    /// | ordinary host allocations | `pageableMemoryAccess` |
    /// | another GPU's memory | native peer-to-peer atomics |
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomicRef, Ordering::*, scope::Device};
    /// let mut count = 1_u32;
    /// // SAFETY: the value is aligned, and nothing else uses it meanwhile.
    /// let handle = unsafe { DeviceAtomicRef::<u32, Device>::from_ptr(&raw mut count) };
    /// assert_eq!(handle.swap(2, AcqRel), 1);
    /// ```
    #[inline]
    #[track_caller]
    pub unsafe fn from_ptr(ptr: *mut T) -> Self {
        let cell = DeviceAtomic::overlay(ptr);
        if cfg!(debug_assertions) {
            if let Err(error) = AlignmentError::check(cell) {
                error.panic();
            }
        }
        // SAFETY: the caller's promise.
        Self { cell: unsafe { NonNull::new_unchecked(cell) }, borrow: PhantomData }
    }

    /// Returns the cell for all of `'a`. Dereferencing the handle returns it only for as long as
    /// the handle is borrowed.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomicRef, Ordering::*};
    /// let mut count = 1;
    /// let cell = DeviceAtomicRef::new(&mut count).as_cell();
    /// assert_eq!(cell.load(Relaxed), 1);
    /// ```
    #[inline]
    pub const fn as_cell(self) -> &'a DeviceAtomic<T, S, A> {
        // SAFETY: the handle's creator has promised that the value is valid wherever the handle is
        // used.
        unsafe { self.cell.as_ref() }
    }

    /// The address of the value. This touches no memory, so a host may call it on a handle to
    /// device memory.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomicRef;
    /// let mut count = 1;
    /// assert_eq!(DeviceAtomicRef::new(&mut count).as_ptr(), &raw mut count);
    /// ```
    #[inline]
    pub const fn as_ptr(self) -> *mut T {
        self.cell.as_ptr().cast()
    }

    /// Like [`DeviceAtomic::contended`], but the view lasts for all of `'a`.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomicRef;
    /// let mut hits = 0;
    /// let view = DeviceAtomicRef::new(&mut hits).contended();
    /// view.store_add(1);
    /// assert_eq!(hits, 1);
    /// ```
    #[inline]
    pub const fn contended(self) -> Contended<'a, T, S, A> {
        self.as_cell().contended()
    }
}

impl<T: Value, S: Scope, A: Space> Deref for DeviceAtomicRef<'_, T, S, A> {
    type Target = DeviceAtomic<T, S, A>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        self.as_cell()
    }
}

impl<'a, T: Value, S: Scope, A: Space> From<&'a DeviceAtomic<T, S, A>>
    for DeviceAtomicRef<'a, T, S, A>
{
    #[inline]
    fn from(cell: &'a DeviceAtomic<T, S, A>) -> Self {
        Self { cell: cell.into(), borrow: PhantomData }
    }
}

/// Shows the address and not the value, which may be on a device.
impl<T: Value, S: Scope, A: Space> fmt::Debug for DeviceAtomicRef<'_, T, S, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DeviceAtomicRef").field(&self.cell).finish()
    }
}

/// Shows the address of the value, as a reference does.
impl<T: Value, S: Scope, A: Space> fmt::Pointer for DeviceAtomicRef<'_, T, S, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Pointer::fmt(&self.cell, f)
    }
}
