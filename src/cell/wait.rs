//! Waiting, by polling.

use super::DeviceAtomic;
use crate::contract::{Platform, refuse};
use crate::platform::Selected;
use crate::value::repr::encode;
use crate::{Ordering, Scope, Space, Value};

impl<T: Value, S: Scope, A: Space> DeviceAtomic<T, S, A> {
    /// Waits until the cell no longer has the bits of `old`, and returns the value that it saw.
    ///
    /// See [`wait_until`](Self::wait_until) for how it waits, and for its limits on a GPU.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let state = DeviceAtomic::new(0);
    /// std::thread::scope(|threads| {
    ///     threads.spawn(|| state.store(1, Release));
    ///     assert_eq!(state.wait(0, Acquire), 1);
    /// });
    /// ```
    #[inline]
    #[track_caller]
    pub fn wait(&self, old: T, order: Ordering) -> T {
        self.wait_until(order, |value| encode(value) != encode(old))
    }

    /// Waits until the value meets `condition`, and returns it.
    ///
    /// It polls with `order`, and pauses for longer after each poll. So the writer need not notify,
    /// but a value that comes and goes between two polls is missed.
    ///
    /// On a host, a thread that has to wait for long yields its core. It only spins if the target
    /// has no `std`, or if the default feature `std` is turned off.
    ///
    /// On a GPU it needs sm_70, and the thread that it waits for must be running. That is
    /// guaranteed only within a block, a cluster or a cooperative launch. Otherwise use
    /// [`try_wait_until`](Self::try_wait_until).
    ///
    /// # Panics
    ///
    /// If `order` is Release or AcqRel.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let arrived = DeviceAtomic::new(0);
    /// std::thread::scope(|threads| {
    ///     for _ in 0..3 {
    ///         threads.spawn(|| arrived.store_add(1, Release));
    ///     }
    ///     assert_eq!(arrived.wait_until(Acquire, |count| count >= 3), 3);
    /// });
    /// ```
    #[inline]
    #[track_caller]
    pub fn wait_until(&self, order: Ordering, condition: impl FnMut(T) -> bool) -> T {
        let (Ok(value) | Err(value)) = self.poll(order, None, condition);
        value
    }

    /// Like [`wait`](Self::wait), but gives up after `polls` reads, as
    /// [`try_wait_until`](Self::try_wait_until) does.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let state = DeviceAtomic::new(0);
    /// assert_eq!(state.try_wait(0, Acquire, 10), Err(0));
    /// assert_eq!(state.try_wait(1, Acquire, 10), Ok(0));
    /// ```
    #[inline]
    #[track_caller]
    pub fn try_wait(&self, old: T, order: Ordering, polls: u32) -> Result<T, T> {
        self.try_wait_until(order, polls, |value| encode(value) != encode(old))
    }

    /// Like [`wait_until`](Self::wait_until), but gives up after `polls` reads, and returns the
    /// last value as `Err`. It reads at least once. Between reads it pauses for at most a few
    /// microseconds, or on a host it may yield its core.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::*};
    /// let arrived = DeviceAtomic::new(2);
    /// assert_eq!(arrived.try_wait_until(Acquire, 100, |count| count >= 3), Err(2));
    /// ```
    #[inline]
    #[track_caller]
    pub fn try_wait_until(
        &self,
        order: Ordering,
        polls: u32,
        condition: impl FnMut(T) -> bool,
    ) -> Result<T, T> {
        self.poll(order, Some(polls), condition)
    }

    #[inline]
    #[track_caller]
    fn poll(
        &self,
        order: Ordering,
        limit: Option<u32>,
        mut condition: impl FnMut(T) -> bool,
    ) -> Result<T, T> {
        let mut polls = Polls::new::<T>(limit);
        loop {
            polls.begin();
            let value = self.load(order);
            if condition(value) {
                return Ok(value);
            }
            if !polls.pause() {
                return Err(value);
            }
        }
    }
}

/// The count of one wait's polls. Each round of the wait calls `begin`, and then a pause.
pub(crate) struct Polls {
    count: u32,
    limit: Option<u32>,
}

impl Polls {
    /// `T` is any type that is not empty.
    #[inline]
    pub fn new<T>(limit: Option<u32>) -> Self {
        const { refuse(refusal::<T>()) };
        Self { count: 0, limit: limit.map(Selected::polls_to_make) }
    }

    #[inline]
    pub fn begin(&self) {
        if self.limit.is_none() {
            Selected::enter_poll(&self.count);
        }
    }

    /// Returns `false` at once if the wait should give up.
    #[inline]
    pub fn pause(&mut self) -> bool {
        self.count = self.count.saturating_add(1);
        let goes_on = self.limit.is_none_or(|limit| self.count < limit);
        if goes_on {
            Selected::pause(self.count - 1, self.limit.is_some());
        }
        goes_on
    }

    /// Pauses a wait with no limit, which should not end within `nanoseconds`.
    #[inline]
    pub fn pause_for(&mut self, nanoseconds: u32) {
        Selected::pause_for(self.count, nanoseconds);
        self.count = self.count.saturating_add(1);
    }
}

/// This function is generic so that it is evaluated only in a program that waits.
const fn refusal<T>() -> Option<&'static str> {
    if size_of::<T>() == 0 { None } else { Selected::WAIT_REFUSAL }
}
