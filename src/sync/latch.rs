//! A count that threads wait to reach zero.

use super::team::Team;
use super::wait::when_served;
use crate::DeviceAtomic;
use crate::Ordering::{Acquire, Relaxed, Release};
use crate::algorithm::merge::Purpose;
use crate::scope::{Scope, System};
use crate::space::{Generic, Space};
use core::{fmt, ptr};

/// A count that goes down to zero once. Threads can wait for that.
///
/// Whatever a thread did before its [`count_down`](Self::count_down) happens before whatever a thread
/// does after its [`wait`](Self::wait).
///
/// ```
/// use device_atomic::{DeviceAtomic, Ordering::Relaxed, sync::Latch};
///
/// let (total, done) = (DeviceAtomic::new(0), Latch::new(3));
/// std::thread::scope(|threads| {
///     for _ in 0..3 {
///         threads.spawn(|| {
///             total.store_add(2, Relaxed);
///             done.count_down();
///         });
///     }
///     done.wait();
///     assert_eq!(total.load(Relaxed), 6);
/// });
/// ```
#[repr(transparent)]
pub struct Latch<S = System, A = Generic>(
    /// It is negative only while a thread that counted too often has yet to undo that.
    DeviceAtomic<i32, S, A>,
);

impl Latch {
    /// The largest count.
    pub const MAX_COUNT: u32 = i32::MAX as u32;

    /// A latch that opens after `count` calls of [`count_down`](Self::count_down).
    ///
    /// # Panics
    ///
    /// If that is more than [`MAX_COUNT`](Self::MAX_COUNT).
    ///
    /// ```
    /// assert!(device_atomic::sync::Latch::new(0).try_wait());
    /// ```
    #[inline]
    #[track_caller]
    pub const fn new(count: u32) -> Self {
        assert!(count <= Self::MAX_COUNT, "a latch can count down from at most 2^31 - 1");
        Self(DeviceAtomic::new(count as i32))
    }
}

impl<S: Scope, A: Space> Latch<S, A> {
    /// Lowers the count by one. The lanes of a warp that call it together share one atomic.
    ///
    /// # Panics
    ///
    /// If it is zero already.
    ///
    /// ```
    /// let latch = device_atomic::sync::Latch::new(1);
    /// latch.count_down();
    /// assert!(latch.try_wait());
    /// ```
    #[inline]
    #[track_caller]
    pub fn count_down(&self) {
        let team = Team::find(&self.0, Purpose::CountDown);
        team.inspect(|team| team.sync());
        let count = team.map_or(1, |team| team.size as i32);
        let before =
            if team.is_none_or(Team::leads) { self.0.fetch_sub(count, Release) } else { count };
        // A member's later accesses to the latch must come after the leader's.
        team.inspect(|team| team.sync());
        if before < count {
            self.0.store_add(count - before.max(0), Relaxed);
            panic!(
                "this latch is already at zero; give `Latch::new` the number of `count_down` calls"
            );
        }
    }

    /// Waits until the count is zero.
    ///
    /// On a GPU, the threads that have yet to count down must be running. That is guaranteed only
    /// within a block, a cluster, or a launch of a kernel that takes a [`Grid`](crate::launch::Grid).
    ///
    /// ```
    /// device_atomic::sync::Latch::new(0).wait();
    /// ```
    #[inline]
    #[track_caller]
    pub fn wait(&self) {
        // Threads count down side by side, so about a thousand take as long as one turn of a lock.
        let steps_left = || (self.0.load(Acquire).max(0) as u32).div_ceil(1024);
        when_served(steps_left, || ());
    }

    /// Whether the count is zero. If so, this orders memory as [`wait`](Self::wait) does.
    ///
    /// ```
    /// assert!(!device_atomic::sync::Latch::new(1).try_wait());
    /// ```
    #[inline]
    #[track_caller]
    #[must_use = "the latch may not be open"]
    pub fn try_wait(&self) -> bool {
        self.0.load(Acquire) <= 0
    }

    /// Calls [`try_wait`](Self::try_wait) up to `polls` times, and at least once, with pauses between.
    ///
    /// ```
    /// assert!(!device_atomic::sync::Latch::new(1).try_wait_for(10));
    /// ```
    #[inline]
    #[track_caller]
    #[must_use = "the latch may not be open"]
    pub fn try_wait_for(&self, polls: u32) -> bool {
        self.0.try_wait_until(Acquire, polls, |count| count <= 0).is_ok()
    }

    /// The same latch, with another scope and space.
    ///
    /// # Safety
    ///
    /// As for [`DeviceAtomic::assume`].
    ///
    /// ```
    /// # use device_atomic::{scope, space, sync::Latch};
    /// let latch = Latch::new(1);
    /// // SAFETY: only this thread uses it.
    /// unsafe { latch.assume::<scope::Block, space::Generic>() }.count_down();
    /// ```
    #[inline]
    pub const unsafe fn assume<S2: Scope, A2: Space>(&self) -> &Latch<S2, A2> {
        // SAFETY: the markers do not change the layout, and the caller promises that they are right.
        unsafe { &*ptr::from_ref(self).cast() }
    }
}

impl<S: Scope, A: Space> fmt::Debug for Latch<S, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Latch").field("count", &self.0.load(Relaxed).max(0)).finish()
    }
}
