//! The cell: its layout, and the ways to get one. Its operations are in the modules below.

mod bitwise;
mod exchange;
mod number;
mod pointer;
mod wait;

use crate::algorithm::Operation;
use crate::bits::Bits;
use crate::contract::{Platform, Widths, Word};
use crate::platform::{self, Selected};
use crate::scope::{Scope, System};
use crate::space::{Generic, Space};
use crate::value::repr::{BitsOf, decode, encode, require_room};
use crate::{AlignmentError, Ordering, Value, ordering};
use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::panic::RefUnwindSafe;
use core::{fmt, ptr, slice};

type WidthOf<T> = <Selected as Platform>::Widths<BitsOf<T>>;

/// A value that CPU threads or GPU threads can share.
///
/// It has the size and bits of `T`, and is aligned to that size. `S` is the [`scope`](crate::scope)
/// of the threads that share it, and `A` the [`space`](crate::space) that it is in.
///
/// The methods that [`core::sync::atomic`] has too take the same arguments, and panic on the same
/// impossible orderings.
///
/// ```
/// use device_atomic::{DeviceAtomic, Ordering::Relaxed};
///
/// static HOTTEST: DeviceAtomic<f32> = DeviceAtomic::new(f32::NEG_INFINITY);
///
/// std::thread::scope(|threads| {
///     for reading in [20.5, 31.0, f32::NAN] {
///         threads.spawn(move || HOTTEST.store_max(reading, Relaxed));
///     }
/// });
/// assert_eq!(HOTTEST.load(Relaxed), 31.0);
/// ```
#[repr(C)]
#[doc(alias = "atomic")]
pub struct DeviceAtomic<T: Value, S = System, A = Generic> {
    align: [<BitsOf<T> as Bits>::Align; 0],
    /// Always what `encode` gives for some `T`.
    bits: UnsafeCell<BitsOf<T>>,
    promises: PhantomData<(S, A)>,
}

// SAFETY: any `Value` may be sent to another thread.
unsafe impl<T: Value, S: Scope, A: Space> Send for DeviceAtomic<T, S, A> {}
// SAFETY: shared access is atomic, and whoever narrowed the scope has vouched for it.
unsafe impl<T: Value, S: Scope, A: Space> Sync for DeviceAtomic<T, S, A> {}
impl<T: Value, S: Scope, A: Space> RefUnwindSafe for DeviceAtomic<T, S, A> {}

impl<T: Value> DeviceAtomic<T> {
    /// A cell that holds `value`.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// static TICKETS: DeviceAtomic<u32> = DeviceAtomic::new(1);
    /// assert_eq!(TICKETS.fetch_add(1, Relaxed), 1);
    /// ```
    #[inline]
    pub const fn new(value: T) -> Self {
        Self { align: [], bits: UnsafeCell::new(encode(value)), promises: PhantomData }
    }

    /// Views plain values as cells, for as long as they are borrowed.
    ///
    /// # Panics
    ///
    /// If the values are not aligned to their size, as structs, or `u64`s on i686, may not be.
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

    /// [`from_mut_slice`](Self::from_mut_slice), with an error for misaligned values.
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
            // An empty slice's address is made up, and may be aligned for `T` alone.
            if values.is_empty() {
                return Ok(&[]);
            }
            AlignmentError::check(values.as_ptr().cast::<Self>())?;
        }
        // SAFETY: the values are aligned, and borrowed exclusively.
        Ok(unsafe { Self::from_raw_parts(values.as_mut_ptr(), values.len()) })
    }
}

impl<T: Value, S: Scope, A: Space> DeviceAtomic<T, S, A> {
    /// Whether operations on `T` are lock-free on every machine of this target.
    ///
    /// It is false for a type that the target has no atomics for.
    pub const IS_ALWAYS_LOCK_FREE: bool = WidthOf::<T>::ALWAYS_LOCK_FREE;

    /// Whether operations on `T` are lock-free on this machine.
    ///
    /// Only 128-bit values on a host can need a lock.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// assert!(DeviceAtomic::<f32>::is_lock_free());
    /// ```
    #[inline]
    pub fn is_lock_free() -> bool {
        WidthOf::<T>::is_lock_free()
    }

    /// Views the `len` values at `ptr` as cells. This is how a kernel takes a buffer.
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
    /// 8- or 16-bit cell must also include any thread that writes the aligned 4 bytes round it.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*, scope::Block, space::Generic};
    /// let cell = DeviceAtomic::new(1);
    /// // SAFETY: no other thread uses the cell.
    /// assert_eq!(unsafe { cell.assume::<Block, Generic>() }.load(Acquire), 1);
    /// ```
    #[inline]
    pub const unsafe fn assume<S2: Scope, A2: Space>(&self) -> &DeviceAtomic<T, S2, A2> {
        // SAFETY: the markers do not change the layout, and the caller vouches for them.
        unsafe { &*ptr::from_ref(self).cast() }
    }

    /// The address of the value. A plain access through it must not race with any other.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// let cell = DeviceAtomic::new(5);
    /// // SAFETY: no other thread uses the cell.
    /// assert_eq!(unsafe { cell.as_ptr().read() }, 5);
    /// ```
    #[inline]
    pub const fn as_ptr(&self) -> *mut T {
        const { require_room::<T>() };
        self.bits.get().cast()
    }

    /// The value, for plain access while nothing else can reach the cell.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let mut cell = DeviceAtomic::new(5);
    /// *cell.get_mut() += 1;
    /// assert_eq!(cell.load(Relaxed), 6);
    /// ```
    #[inline]
    pub const fn get_mut(&mut self) -> &mut T {
        // SAFETY: the bits start with a `T`, and are borrowed exclusively.
        unsafe { &mut *self.as_ptr() }
    }

    /// Takes the value out.
    ///
    /// ```
    /// # use device_atomic::DeviceAtomic;
    /// assert_eq!(DeviceAtomic::new(5).into_inner(), 5);
    /// ```
    #[inline]
    pub fn into_inner(self) -> T {
        Self::value(self.bits.into_inner())
    }
}

/// The seam between the public operations and the platform.
impl<T: Value, S: Scope, A: Space> DeviceAtomic<T, S, A> {
    /// The cell that lies over a plain value.
    #[inline]
    pub(crate) const fn overlay(ptr: *mut T) -> *mut Self {
        const {
            assert!(
                size_of::<T>() == size_of::<Self>(),
                "device-atomic: this `Custom` type is not the size of its `Bits`, so plain memory \
                 cannot be viewed as cells; pad the type, or keep it in a `DeviceAtomic`"
            );
        }
        ptr.cast()
    }

    #[inline]
    #[track_caller]
    pub(crate) fn word(&self) -> impl Word<Bits = BitsOf<T>> {
        // SAFETY: a cell is valid and aligned, and whoever made it has vouched for `S` and `A`.
        // A word is used only within the method that made it.
        unsafe { platform::word::<_, S, A>(self.bits.get()) }
    }

    /// The value of `bits` that were in a cell of this type.
    #[inline]
    pub(crate) fn value(bits: BitsOf<T>) -> T {
        // SAFETY: cells hold only encoded values, and every operation on `T` keeps it so.
        unsafe { decode(bits) }
    }

    #[inline]
    #[track_caller]
    fn fetch(&self, op: impl Operation<BitsOf<T>>, operand: BitsOf<T>, order: Ordering) -> T {
        Self::value(op.run(self.word(), operand, order))
    }

    #[inline]
    #[track_caller]
    fn reduce(&self, op: impl Operation<BitsOf<T>>, operand: BitsOf<T>, order: Ordering) {
        op.run(self.word(), operand, ordering::for_store(order))
    }
}

impl<T: Value + Default> Default for DeviceAtomic<T> {
    #[inline]
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: Value> From<T> for DeviceAtomic<T> {
    #[inline]
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

/// Shows the value, by a Relaxed load.
impl<T: Value + fmt::Debug, S: Scope, A: Space> fmt::Debug for DeviceAtomic<T, S, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.load(Ordering::Relaxed).fmt(f)
    }
}
