//! A fair counting semaphore.

use super::line::Line;
use crate::scope::{Scope, System};
use crate::space::{Generic, Space};
use core::{fmt, ptr};

/// A number of permits, which threads take and add. They get them in the order in which they ask.
///
/// Whatever a thread did before a [`release`](Self::release) happens before whatever a thread does
/// after a later [`acquire`](Self::acquire).
///
/// ```
/// let buffers = device_atomic::sync::Semaphore::new(2);
/// std::thread::scope(|threads| {
///     for _ in 0..8 {
///         threads.spawn(|| buffers.with(|| assert!(buffers.available() < 2)));
///     }
/// });
/// ```
#[repr(transparent)]
pub struct Semaphore<S = System, A = Generic>(pub(super) Line<0, S, A>);

impl Semaphore {
    /// The most permits that can be free at once.
    pub const MAX_PERMITS: u32 = 1 << 30;

    /// A semaphore with this many free permits.
    ///
    /// # Panics
    ///
    /// If that is more than [`MAX_PERMITS`](Self::MAX_PERMITS).
    ///
    /// ```
    /// assert_eq!(device_atomic::sync::Semaphore::new(3).available(), 3);
    /// ```
    #[inline]
    #[track_caller]
    pub const fn new(permits: u32) -> Self {
        assert!(permits <= Self::MAX_PERMITS, "a semaphore can have at most 2^30 permits");
        // SAFETY: the default scope and space promise nothing.
        Self(unsafe { Line::new(permits) })
    }
}

impl<S: Scope, A: Space> Semaphore<S, A> {
    /// Waits for a permit, and takes it.
    ///
    /// ```
    /// let ready = device_atomic::sync::Semaphore::new(0);
    /// std::thread::scope(|threads| {
    ///     threads.spawn(|| ready.release());
    ///     ready.acquire();
    /// });
    /// ```
    #[inline]
    #[track_caller]
    pub fn acquire(&self) {
        self.0.acquire();
    }

    /// Takes a permit if one is free, and returns whether it did.
    ///
    /// ```
    /// let one = device_atomic::sync::Semaphore::new(1);
    /// assert!(one.try_acquire() && !one.try_acquire());
    /// ```
    #[inline]
    #[track_caller]
    #[must_use = "there may have been no permit"]
    pub fn try_acquire(&self) -> bool {
        self.0.try_acquire()
    }

    /// Calls [`try_acquire`](Self::try_acquire) up to `polls` times, and at least once, with pauses
    /// between.
    ///
    /// ```
    /// assert!(!device_atomic::sync::Semaphore::new(0).try_acquire_for(10));
    /// ```
    #[inline]
    #[track_caller]
    #[must_use = "there may have been no permit"]
    pub fn try_acquire_for(&self, polls: u32) -> bool {
        self.0.try_acquire_for(polls)
    }

    /// Adds a permit. The caller need not have taken one.
    ///
    /// # Panics
    ///
    /// If [`MAX_PERMITS`](Semaphore::MAX_PERMITS) are free already.
    ///
    /// ```
    /// let permits = device_atomic::sync::Semaphore::new(0);
    /// permits.release();
    /// assert_eq!(permits.available(), 1);
    /// ```
    #[inline]
    #[track_caller]
    pub fn release(&self) {
        assert!(
            self.0.release_up_to(Semaphore::MAX_PERMITS),
            "this semaphore already has 2^30 free permits; release only as often as they are taken"
        );
    }

    /// Waits for a permit, calls `f`, and gives the permit back, even if `f` panics.
    ///
    /// ```
    /// let one = device_atomic::sync::Semaphore::new(1);
    /// assert_eq!((one.with(|| one.available()), one.available()), (0, 1));
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn with<R>(&self, f: impl FnOnce() -> R) -> R {
        struct Permit<'a, S: Scope, A: Space>(&'a Semaphore<S, A>);
        impl<S: Scope, A: Space> Drop for Permit<'_, S, A> {
            #[inline]
            fn drop(&mut self) {
                self.0.release();
            }
        }
        self.0.acquire_then(
            #[inline(always)]
            || {
                let _permit = Permit(self);
                f()
            },
        )
    }

    /// How many permits are free. Other threads may change that at any time.
    ///
    /// ```
    /// assert_eq!(device_atomic::sync::Semaphore::default().available(), 0);
    /// ```
    #[inline]
    #[track_caller]
    pub fn available(&self) -> u32 {
        self.0.available()
    }

    /// The same semaphore, with another scope and space.
    ///
    /// # Safety
    ///
    /// As for [`DeviceAtomic::assume`](crate::DeviceAtomic::assume).
    ///
    /// ```
    /// # use device_atomic::{scope, space, sync::Semaphore};
    /// let permits = Semaphore::new(1);
    /// // SAFETY: only this thread uses it.
    /// unsafe { permits.assume::<scope::Block, space::Generic>() }.acquire();
    /// ```
    #[inline]
    pub const unsafe fn assume<S2: Scope, A2: Space>(&self) -> &Semaphore<S2, A2> {
        // SAFETY: the markers do not change the layout, and the caller promises that they are right.
        unsafe { &*ptr::from_ref(self).cast() }
    }
}

impl Default for Semaphore {
    #[inline]
    fn default() -> Self {
        Self::new(0)
    }
}

impl<S: Scope, A: Space> fmt::Debug for Semaphore<S, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Semaphore").field("available", &self.available()).finish()
    }
}
