//! A fair lock that guards a value.

use super::line::Line;
use super::team::Team;
use crate::algorithm::merge::Purpose;
use crate::contract::Platform;
use crate::platform::Selected;
use crate::scope::{Scope, System};
use crate::space::{Generic, Space};
use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};
use core::{fmt, ptr};

/// A value that one thread at a time can use. Threads get it in the order in which they ask.
///
/// It takes 8 bytes more than the value. On a GPU, prefer [`with`](Self::with). A panic unlocks the
/// mutex, and does not poison it.
///
/// ```
/// let names = device_atomic::sync::Mutex::new(Vec::new());
/// std::thread::scope(|threads| {
///     threads.spawn(|| names.lock().push("first"));
///     threads.spawn(|| names.with(|names| names.push("second")));
/// });
/// assert_eq!(names.into_inner().len(), 2);
/// ```
#[repr(C)]
pub struct Mutex<T, S = System, A = Generic> {
    pub(super) line: Line<1, S, A>,
    value: UnsafeCell<T>,
}

// SAFETY: only the thread that holds the lock can reach the value.
unsafe impl<T: Send, S: Scope, A: Space> Sync for Mutex<T, S, A> {}

impl<T> Mutex<T> {
    /// An unlocked mutex.
    ///
    /// ```
    /// # use device_atomic::sync::Mutex;
    /// static RANGE: Mutex<[f32; 2]> = Mutex::new([0.0, 1.0]);
    /// ```
    #[inline]
    pub const fn new(value: T) -> Self {
        // SAFETY: the default scope and space promise nothing.
        Self { line: unsafe { Line::new(0) }, value: UnsafeCell::new(value) }
    }
}

impl<T, S: Scope, A: Space> Mutex<T, S, A> {
    /// Waits for the lock, passes the value to `f`, and unlocks.
    ///
    /// The lanes of a warp that call this together share one turn, and hand the value on among
    /// themselves. That is many times faster than a turn for each. So `f` must not wait for something
    /// that another lane does after its own call.
    ///
    /// ```
    /// let count = device_atomic::sync::Mutex::new(1);
    /// assert_eq!(count.with(|count| std::mem::replace(count, 2)), 1);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn with<R>(&self, f: impl FnOnce(&mut T) -> R) -> R {
        if Selected::RUNS_IN_LOCKSTEP {
            // SAFETY: the closure runs with the lock held.
            return self.line.acquire_then(|| f(&mut *unsafe { self.guard() }));
        }
        let team = Team::find(&self.line.0, Purpose::Lock);
        let _guard = if team.is_none_or(Team::leads) {
            self.line.acquire_then(|| ());
            // SAFETY: the lock has just been taken.
            Some(unsafe { self.guard() })
        } else {
            None
        };
        // SAFETY: it runs in the caller's turn. The leader's turn is the last, and it unlocks after that.
        let turn = || unsafe {
            Selected::note_exclusive(self.value.get());
            f(&mut *self.value.get())
        };
        match team {
            None => turn(),
            Some(team) => team.specialized(
                #[inline(always)]
                |team| team.in_turn(turn),
            ),
        }
    }

    /// Waits for the lock, and holds it until the guard is dropped.
    ///
    /// ```
    /// let count = device_atomic::sync::Mutex::new(1);
    /// *count.lock() += 1;
    /// assert_eq!(*count.lock(), 2);
    /// ```
    #[inline]
    #[track_caller]
    pub fn lock(&self) -> MutexGuard<'_, T, S, A> {
        self.line.acquire();
        // SAFETY: the lock has just been taken.
        unsafe { self.guard() }
    }

    /// Takes the lock if no thread holds it or waits for it.
    ///
    /// ```
    /// let mutex = device_atomic::sync::Mutex::new(1);
    /// let guard = mutex.try_lock();
    /// assert!(guard.is_some() && mutex.try_lock().is_none());
    /// ```
    #[inline]
    #[track_caller]
    pub fn try_lock(&self) -> Option<MutexGuard<'_, T, S, A>> {
        // SAFETY: the lock has just been taken.
        if self.line.try_acquire() { Some(unsafe { self.guard() }) } else { None }
    }

    /// Calls [`try_lock`](Self::try_lock) up to `polls` times, and at least once, with pauses between.
    ///
    /// ```
    /// let mutex = device_atomic::sync::Mutex::new(1);
    /// let _guard = mutex.lock();
    /// assert!(mutex.try_lock_for(10).is_none());
    /// ```
    #[inline]
    #[track_caller]
    pub fn try_lock_for(&self, polls: u32) -> Option<MutexGuard<'_, T, S, A>> {
        // SAFETY: the lock has just been taken.
        if self.line.try_acquire_for(polls) { Some(unsafe { self.guard() }) } else { None }
    }

    /// The value, for access while nothing else can reach the mutex.
    ///
    /// ```
    /// let mut count = device_atomic::sync::Mutex::new(1);
    /// *count.get_mut() += 1;
    /// assert_eq!(count.into_inner(), 2);
    /// ```
    #[inline]
    pub const fn get_mut(&mut self) -> &mut T {
        self.value.get_mut()
    }

    /// Takes the value out.
    ///
    /// ```
    /// assert_eq!(device_atomic::sync::Mutex::new('a').into_inner(), 'a');
    /// ```
    #[inline]
    pub fn into_inner(self) -> T {
        self.value.into_inner()
    }

    /// The same mutex, with another scope and space.
    ///
    /// # Safety
    ///
    /// As for [`DeviceAtomic::assume`](crate::DeviceAtomic::assume).
    ///
    /// ```
    /// # use device_atomic::{scope, space, sync::Mutex};
    /// let count = Mutex::new(1);
    /// // SAFETY: only this thread uses it.
    /// unsafe { count.assume::<scope::Block, space::Generic>() }.with(|count| *count += 1);
    /// ```
    #[inline]
    pub const unsafe fn assume<S2: Scope, A2: Space>(&self) -> &Mutex<T, S2, A2> {
        // SAFETY: the markers do not change the layout, and the caller promises that they are right.
        unsafe { &*ptr::from_ref(self).cast() }
    }

    /// # Safety
    ///
    /// The caller must hold the lock, and have no other guard of it.
    #[inline]
    #[track_caller]
    unsafe fn guard(&self) -> MutexGuard<'_, T, S, A> {
        // SAFETY: the value is valid.
        unsafe { Selected::note_exclusive(self.value.get()) };
        MutexGuard { mutex: self, value: PhantomData, not_send: PhantomData }
    }
}

impl<T: Default> Default for Mutex<T> {
    #[inline]
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> From<T> for Mutex<T> {
    #[inline]
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

/// Does not show the value, because that would take the lock.
impl<T, S, A> fmt::Debug for Mutex<T, S, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mutex").finish_non_exhaustive()
    }
}

/// The lock of a [`Mutex`], which gives access to its value. Dropping it unlocks the mutex.
///
/// ```
/// let pair = device_atomic::sync::Mutex::new([1, 2]);
/// let mut guard = pair.lock();
/// guard.swap(0, 1);
/// assert_eq!(*guard, [2, 1]);
/// ```
#[must_use = "the mutex is unlocked as soon as this is dropped"]
pub struct MutexGuard<'a, T, S: Scope = System, A: Space = Generic> {
    mutex: &'a Mutex<T, S, A>,
    value: PhantomData<&'a mut T>,
    /// Another thread may be outside the mutex's scope.
    not_send: PhantomData<*const ()>,
}

// SAFETY: a shared guard gives only `&T`.
unsafe impl<T: Sync, S: Scope, A: Space> Sync for MutexGuard<'_, T, S, A> {}

impl<T, S: Scope, A: Space> Deref for MutexGuard<'_, T, S, A> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the lock is held.
        unsafe { &*self.mutex.value.get() }
    }
}

impl<T, S: Scope, A: Space> DerefMut for MutexGuard<'_, T, S, A> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the lock is held, and the guard is borrowed exclusively.
        unsafe { &mut *self.mutex.value.get() }
    }
}

impl<T, S: Scope, A: Space> Drop for MutexGuard<'_, T, S, A> {
    #[inline]
    fn drop(&mut self) {
        self.mutex.line.release();
    }
}

impl<T: fmt::Debug, S: Scope, A: Space> fmt::Debug for MutexGuard<'_, T, S, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}
