//! A ticket lock with any number of permits, which the mutex and the semaphore are made of.

use super::wait::when_served;
use crate::Ordering::{Acquire, Relaxed, Release};
use crate::cell::Polls;
use crate::contract::{Platform, Word, refuse};
use crate::platform::Selected;
use crate::{DeviceAtomic, Scope, Space};

/// Counts a release, and lowers the demand by one.
const RELEASE: u64 = (1 << 32) - 1;

/// A line's word, which is `releases * 2^32 + demand`.
///
/// One word lets a thread take a free permit with one atomic. The count of releases may wrap, since its
/// carry leaves the word, and the demand never comes near its limits.
#[derive(Clone, Copy)]
struct State(u64);

impl State {
    /// The threads that hold a permit or wait for one, less the permits that were added.
    #[inline]
    fn demand(self) -> i32 {
        self.0 as i32
    }

    #[inline]
    fn releases(self) -> u32 {
        (self.0.wrapping_add(1 << 31) >> 32) as u32
    }
}

/// A line that has `PERMITS` when its word is zero.
#[repr(transparent)]
pub struct Line<const PERMITS: i32, S, A>(pub DeviceAtomic<u64, S, A>);

impl<const PERMITS: i32, S: Scope, A: Space> Line<PERMITS, S, A> {
    /// A line with `extra` more permits.
    ///
    /// # Safety
    ///
    /// As for [`DeviceAtomic::new_scoped`].
    #[inline]
    pub const unsafe fn new(extra: u32) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { DeviceAtomic::new_scoped((extra as u64).wrapping_neg()) })
    }

    /// The free permits. It is negative if threads are waiting.
    #[inline]
    fn free(state: u64) -> i32 {
        PERMITS - State(state).demand()
    }

    #[inline]
    #[track_caller]
    pub fn available(&self) -> u32 {
        Self::free(self.0.load(Relaxed)).max(0) as u32
    }

    /// Waits in line for a permit, and calls `then` with it.
    #[inline(always)]
    #[track_caller]
    pub fn acquire_then<R>(&self, then: impl FnOnce() -> R) -> R {
        let found = self.0.fetch_add(1, Acquire);
        let turns = 1 - Self::free(found);
        // The count of releases at which this thread is served.
        let ticket = State(found).releases().wrapping_add(turns as u32);
        let turns_left = || {
            if turns <= 0 {
                return 0;
            }
            // The count may have passed the ticket by any amount. So the thread is still waiting only
            // if its ticket is among those of the waiters.
            let state = self.0.load(Acquire);
            let left = ticket.wrapping_sub(State(state).releases());
            if left <= (-Self::free(state)).max(0) as u32 { left } else { 0 }
        };
        when_served(
            turns_left,
            #[inline(always)]
            || {
                Selected::note_holder(self.0.as_ptr().addr(), true);
                then()
            },
        )
    }

    #[inline(always)]
    #[track_caller]
    pub fn acquire(&self) {
        const { refuse(lockstep_refusal(PERMITS)) };
        self.acquire_then(|| ());
    }

    /// Takes a permit if one is free within `polls` polls.
    #[inline]
    #[track_caller]
    pub fn try_acquire_for(&self, polls: u32) -> bool {
        let mut polls = Polls::new::<Self>(Some(polls));
        while !self.try_acquire() {
            if !polls.pause() {
                return false;
            }
        }
        true
    }

    #[inline]
    #[track_caller]
    pub fn try_acquire(&self) -> bool {
        let take = |state| (Self::free(state) > 0).then_some(state.wrapping_add(1));
        let is_taken = self.0.word().with_backoff().try_update(Acquire, Relaxed, take).is_ok();
        if is_taken {
            Selected::note_holder(self.0.as_ptr().addr(), true);
        }
        is_taken
    }

    /// Gives back a permit that the caller holds.
    #[inline]
    #[track_caller]
    pub fn release(&self) {
        Selected::note_holder(self.0.as_ptr().addr(), false);
        self.0.store_add(RELEASE, Release);
    }

    /// Adds a permit, unless `most` are free already. Returns whether it did.
    #[inline]
    #[track_caller]
    pub fn release_up_to(&self, most: u32) -> bool {
        Selected::note_holder(self.0.as_ptr().addr(), false);
        let has_room = Self::free(self.0.fetch_add(RELEASE, Release)) < most as i32;
        if !has_room {
            self.0.store_sub(RELEASE, Relaxed);
        }
        has_room
    }
}

const fn lockstep_refusal(permits: i32) -> Option<&'static str> {
    match (Selected::RUNS_IN_LOCKSTEP, permits) {
        (false, _) => None,
        (true, 1) => Some(
            "device-atomic: the lanes of an AMD GPU run in lockstep, so one cannot keep a guard \
             while another waits; use `Mutex::with`",
        ),
        (true, _) => Some(
            "device-atomic: the lanes of an AMD GPU run in lockstep, so one cannot keep a permit \
             while another waits; use `Semaphore::with`",
        ),
    }
}
