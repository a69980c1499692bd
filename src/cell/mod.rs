//! The atomic cell: its layout, constructors and plain accessors. The submodules have its
//! operations.

pub(crate) mod address_bits;
mod bitwise;
mod exchange;
mod extreme;
mod float;
mod number;
mod pointer;
mod view;
mod wait;

pub(crate) use wait::Polls;

use crate::bits::Bits;
use crate::contract::{Operation, Platform, Widths, Word};
use crate::platform::{self, Selected};
use crate::scope::{Scope, System};
use crate::space::{Generic, Space};
use crate::value::repr::{BitsOf, decode, encode, require_room};
use crate::{Ordering, Value, ordering};
use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::panic::RefUnwindSafe;
use core::{fmt, mem};

type WidthOf<T> = <Selected as Platform>::Widths<BitsOf<T>>;

/// A value that CPU threads or GPU threads can share.
///
/// It has the size and bits of `T`, and is aligned to that size. `S` is the [`scope`](crate::scope)
/// of the threads that share it, and `A` the [`space`](crate::space) that it is in.
///
/// Methods that also exist in [`core::sync::atomic`] take the same arguments, and panic on the same
/// invalid orderings.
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
    /// This always holds the result of `encode` for some `T`.
    bits: UnsafeCell<BitsOf<T>>,
    promises: PhantomData<(S, A)>,
}

// SAFETY: any `Value` may be sent to another thread.
unsafe impl<T: Value, S: Scope, A: Space> Send for DeviceAtomic<T, S, A> {}
// SAFETY: shared access is atomic, and whoever narrowed the scope has promised that it is wide
// enough.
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
        // SAFETY: the default scope and space promise nothing.
        unsafe { Self::new_scoped(value) }
    }
}

impl<T: Value, S: Scope, A: Space> DeviceAtomic<T, S, A> {
    /// Whether operations on `T` are lock-free on every machine of this target.
    ///
    /// It is false for a type that the target has no atomics for. To fall back there, use
    /// [`if_always_lock_free`](Self::if_always_lock_free).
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

    /// Runs `f` if [`IS_ALWAYS_LOCK_FREE`](Self::IS_ALWAYS_LOCK_FREE), and otherwise returns `None`.
    ///
    /// Using a width that the target lacks is a build error, even in a branch that is never taken.
    /// This function does not compile `f` at all on such a target, so the same source can fall back
    /// to other code.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let pair = DeviceAtomic::new(0_u128);
    /// let halves = [0_u64; 2].map(DeviceAtomic::new);
    /// match DeviceAtomic::<u128>::if_always_lock_free(|| pair.fetch_add(7, Relaxed)) {
    ///     Some(old) => assert_eq!(old, 0),
    ///     None => assert_eq!(halves[0].fetch_add(7, Relaxed), 0),
    /// }
    /// ```
    #[inline]
    pub fn if_always_lock_free<R, F: FnOnce() -> R>(f: F) -> Option<R> {
        // A constant can mention several functions, but only the one that it evaluates to is
        // compiled.
        let chosen: fn(F) -> Option<R> =
            const { if Self::IS_ALWAYS_LOCK_FREE { |f| Some(f()) } else { |_| None } };
        chosen(f)
    }

    /// A cell of any scope and space that holds `value`.
    ///
    /// # Safety
    ///
    /// Whenever it is used, the cell must meet the contract of [`assume`](Self::assume) for `S`
    /// and `A`.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*, Scope, scope::Block};
    /// struct Lock<S: Scope>(DeviceAtomic<u32, S>);
    ///
    /// // SAFETY: no thread of another block uses the lock.
    /// let lock = Lock::<Block>(unsafe { DeviceAtomic::new_scoped(0) });
    /// assert_eq!(lock.0.swap(1, Acquire), 0);
    /// ```
    #[inline]
    pub const unsafe fn new_scoped(value: T) -> Self {
        Self { align: [], bits: UnsafeCell::new(encode(value)), promises: PhantomData }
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
    pub const fn into_inner(mut self) -> T {
        let value = *self.get_mut();
        #[expect(clippy::forget_non_drop, reason = "a `const fn` may drop no generic type")]
        mem::forget(self);
        value
    }
}

/// Helpers that connect the public operations to the platform.
impl<T: Value, S: Scope, A: Space> DeviceAtomic<T, S, A> {
    /// Casts a pointer to a plain value into a pointer to a cell.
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
        // SAFETY: a cell is valid and aligned, and its creator has promised that `S` and `A` are
        // right. Each method uses the word only while it borrows the cell.
        unsafe { platform::word::<_, S, A>(self.bits.get()) }
    }

    /// Decodes `bits` that were read from a cell of this type.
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
        op.run(self.word().discarding(), operand, ordering::for_store(order))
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
