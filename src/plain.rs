//! Plain data that threads share.

use crate::contract::Platform;
use crate::platform::Selected;
use core::cell::UnsafeCell;
use core::{fmt, slice};

/// Plain data that threads share under their own synchronization: a barrier, a lock or a flag.
///
/// It has the layout of `T`, and compiles to plain loads and stores. On a GPU, a type that is
/// aligned to 16 bytes uses vector instructions. The simulator sees its accesses and reports any
/// that race, which it cannot do for a raw pointer.
///
/// ```
/// use device_atomic::{DeviceAtomic, DeviceCell, Ordering::*};
///
/// let (message, ready) = (DeviceCell::new([0; 4]), DeviceAtomic::new(false));
/// std::thread::scope(|threads| {
///     threads.spawn(|| {
///         // SAFETY: nobody reads the message until it is ready.
///         unsafe { message.write([1, 2, 3, 4]) };
///         ready.store(true, Release);
///     });
///     ready.wait(false, Acquire);
///     // SAFETY: the only write happened before.
///     assert_eq!(unsafe { message.read() }, [1, 2, 3, 4]);
/// });
/// ```
#[derive(Default)]
#[repr(transparent)]
pub struct DeviceCell<T>(UnsafeCell<T>);

// SAFETY: the caller of `read` or `write` promises that nothing races. A value passes between
// threads only as a copy.
unsafe impl<T: Send> Sync for DeviceCell<T> {}

impl<T> DeviceCell<T> {
    /// A cell that holds `value`.
    ///
    /// ```
    /// assert_eq!(device_atomic::DeviceCell::new(5).into_inner(), 5);
    /// ```
    #[inline]
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    /// Views plain values as cells, for as long as they are borrowed.
    ///
    /// ```
    /// # use device_atomic::DeviceCell;
    /// let mut values = [0; 3];
    /// // SAFETY: no other thread uses the cells.
    /// unsafe { DeviceCell::from_mut_slice(&mut values)[1].write(7) };
    /// assert_eq!(values, [0, 7, 0]);
    /// ```
    #[inline]
    pub const fn from_mut_slice(values: &mut [T]) -> &[Self] {
        // SAFETY: the values are borrowed exclusively.
        unsafe { Self::from_raw_parts(values.as_mut_ptr(), values.len()) }
    }

    /// Views the `len` values at `ptr` as cells. A hand-written entry point uses this to take a
    /// buffer.
    ///
    /// # Safety
    ///
    /// `ptr` must be aligned and not null, even if `len` is 0. For `'a`, the values must be in one
    /// allocation that this thread can read and write, and no other reference may lead to them.
    ///
    /// ```
    /// # use device_atomic::DeviceCell;
    /// let mut values = [1, 2];
    /// // SAFETY: nothing else uses the array meanwhile.
    /// assert_eq!(unsafe { DeviceCell::from_raw_parts(values.as_mut_ptr(), 2)[1].read() }, 2);
    /// ```
    #[inline]
    pub const unsafe fn from_raw_parts<'a>(ptr: *mut T, len: usize) -> &'a [Self] {
        // SAFETY: the caller's promise, and the cell is transparent.
        unsafe { slice::from_raw_parts(ptr.cast(), len) }
    }

    /// The address of the value. The simulator does not see accesses through it.
    ///
    /// ```
    /// # use device_atomic::DeviceCell;
    /// let mut values = [1, 2];
    /// let second = &raw mut values[1];
    /// assert_eq!(DeviceCell::from_mut_slice(&mut values)[1].as_ptr(), second);
    /// ```
    #[inline]
    pub const fn as_ptr(&self) -> *mut T {
        self.0.get()
    }

    /// The value, for safe access while nothing else can reach the cell.
    ///
    /// ```
    /// let mut cell = device_atomic::DeviceCell::new(5);
    /// *cell.get_mut() += 1;
    /// assert_eq!(cell.into_inner(), 6);
    /// ```
    #[inline]
    pub const fn get_mut(&mut self) -> &mut T {
        self.0.get_mut()
    }

    /// Takes the value out.
    ///
    /// ```
    /// assert_eq!(device_atomic::DeviceCell::new('a').into_inner(), 'a');
    /// ```
    #[inline]
    pub fn into_inner(self) -> T {
        self.0.into_inner()
    }
}

impl<T: Copy> DeviceCell<T> {
    /// Reads the value.
    ///
    /// # Safety
    ///
    /// The cell must hold a valid `T`, and every write to it must happen before or after this read.
    ///
    /// ```
    /// // SAFETY: no other thread uses the cell.
    /// assert_eq!(unsafe { device_atomic::DeviceCell::new(5).read() }, 5);
    /// ```
    #[inline]
    #[track_caller]
    pub unsafe fn read(&self) -> T {
        // SAFETY: the caller's promise.
        unsafe { Selected::read(self.as_ptr()) }
    }

    /// Writes `value`.
    ///
    /// # Safety
    ///
    /// Every other access to the cell must happen before or after this write.
    ///
    /// ```
    /// let cell = device_atomic::DeviceCell::new(5);
    /// // SAFETY: no other thread uses the cell.
    /// unsafe { cell.write(6) };
    /// assert_eq!(cell.into_inner(), 6);
    /// ```
    #[inline]
    #[track_caller]
    pub unsafe fn write(&self, value: T) {
        // SAFETY: the caller's promise.
        unsafe { Selected::write(self.as_ptr(), value) }
    }
}

impl<T> From<T> for DeviceCell<T> {
    #[inline]
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

/// Does not show the value, because reading it could race.
impl<T> fmt::Debug for DeviceCell<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceCell").finish_non_exhaustive()
    }
}
