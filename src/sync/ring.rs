//! The algorithm of both queues: a ring of slots, after Kerbl et al.'s Broker Queue.
//!
//! A ring whose ends move by compare-exchange serves one thread for each round trip to memory. Here a
//! push or a pop takes three steps, and none of them is a loop that contention makes longer:
//!
//! 1. It is *admitted* by an add to a count of the values. If that overshoots, it is taken back.
//! 2. It takes the next position, by an add to the ring's ends.
//! 3. It waits until that position's slot is free or written, by a thread that is past step 1.
//!
//! An overshoot can make the count look full or empty to others. So a thread gives up only if the ends
//! say so too, and the queue is linearizable in the order of the positions.

use super::team::Team;
use super::wait::when_served;
use crate::Ordering::{Acquire, Relaxed, Release};
use crate::algorithm::merge::Purpose;
use crate::cell::Polls;
use crate::contract::Platform;
use crate::platform::Selected;
use crate::{DeviceAtomic, Scope, Space};
use core::cell::UnsafeCell;
use core::fmt;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

/// The most values that a queue can have room for.
pub const MAX_CAPACITY: usize = if usize::BITS < 32 { usize::MAX } else { (1_u32 << 28) as usize };

/// Positions wrap at the last whole lap within this many, so that any capacity divides their range.
const POSITIONS: u32 = 1 << 30;

/// The counters of a [`SliceQueue`](super::SliceQueue).
///
/// ```
/// # use device_atomic::sync::{QueueSlot, QueueState, SliceQueue};
/// let (mut state, mut slots) = (QueueState::new(), [const { QueueSlot::<u8>::new() }; 4]);
/// assert_eq!(SliceQueue::new(&mut state, &mut slots).capacity(), 4);
/// ```
#[derive(Debug, Default)]
#[repr(C)]
pub struct QueueState {
    /// `tail * 2^32 + len`, where `tail` is the position of the next push. `len` is signed, since a pop
    /// may take its position before the push that admitted it.
    pub(super) ends: DeviceAtomic<u64>,
    /// The pushes that were admitted, less the pops.
    count: DeviceAtomic<i32>,
}

impl QueueState {
    /// The state of an empty queue.
    ///
    /// ```
    /// let state = device_atomic::sync::QueueState::new();
    /// ```
    #[inline]
    pub const fn new() -> Self {
        Self { ends: DeviceAtomic::new(0), count: DeviceAtomic::new(0) }
    }
}

#[cfg(device_atomic_cpu)]
impl QueueState {
    /// The state of a queue that holds `values`, and its first slots.
    pub(crate) fn holding<T: Copy>(values: &[T]) -> (Self, std::vec::Vec<QueueSlot<T>>) {
        let slot = |&value| QueueSlot { stamp: 1.into(), value: MaybeUninit::new(value).into() };
        let len = values.len() as u64;
        let state = Self { ends: (len << 32 | len).into(), count: (len as i32).into() };
        (state, values.iter().map(slot).collect())
    }

    /// The values in a queue's `slots`, from front to back. Unlike a pop, it never waits for a thread
    /// that a failed launch has stopped.
    pub(crate) fn values<T: Copy>(&self, slots: &mut [QueueSlot<T>]) -> impl Iterator<Item = T> {
        let (tail, len) = tail_and_len(self.ends.load(Relaxed));
        slots
            .rotate_left((tail - len).checked_rem_euclid(slots.len() as i32).unwrap_or(0) as usize);
        let full = slots.iter_mut().filter(|slot| slot.stamp.load(Relaxed) % 2 == 1);
        // SAFETY: an odd stamp means that the slot holds a value.
        full.map(|slot| unsafe { slot.value.get_mut().assume_init() })
    }
}

#[inline(always)]
fn tail_and_len(ends: u64) -> (i32, i32) {
    ((ends.wrapping_add(1 << 31) >> 32) as i32, ends as i32)
}

/// Room for one value of a [`SliceQueue`](super::SliceQueue). Dropping it drops that value.
///
/// ```
/// # use device_atomic::sync::QueueSlot;
/// let slots: Vec<QueueSlot<String>> = (0..100).map(|_| QueueSlot::new()).collect();
/// ```
#[repr(C)]
pub struct QueueSlot<T> {
    /// Twice the first position of the lap that the slot is in, plus one while it holds a value.
    pub(super) stamp: DeviceAtomic<u32>,
    value: UnsafeCell<MaybeUninit<T>>,
}

// SAFETY: the stamp gives the value to one thread at a time.
unsafe impl<T: Send> Sync for QueueSlot<T> {}

impl<T> QueueSlot<T> {
    /// An empty slot.
    ///
    /// ```
    /// let slots = [const { device_atomic::sync::QueueSlot::<u32>::new() }; 8];
    /// ```
    #[inline]
    pub const fn new() -> Self {
        Self { stamp: DeviceAtomic::new(0), value: UnsafeCell::new(MaybeUninit::uninit()) }
    }
}

impl<T> Default for QueueSlot<T> {
    #[inline]
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Drop for QueueSlot<T> {
    #[inline]
    fn drop(&mut self) {
        if *self.stamp.get_mut() % 2 == 1 {
            // SAFETY: an odd stamp means that the slot holds a value.
            unsafe { self.value.get_mut().assume_init_drop() };
        }
    }
}

impl<T> fmt::Debug for QueueSlot<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueueSlot").finish_non_exhaustive()
    }
}

/// Which end of the queue an operation is at, as the change that it makes to the length.
#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Push = 1,
    Pop = -1,
}

/// A queue's state and slots, which belong together. It has at most [`MAX_CAPACITY`] slots, and whoever
/// made it has promised that `S` and `A` are right.
pub struct Ring<'a, T, S, A> {
    pub state: &'a QueueState,
    pub slots: &'a [QueueSlot<T>],
    pub promises: PhantomData<(S, A)>,
}

impl<T, S: Scope, A: Space> Ring<'_, T, S, A> {
    #[inline(always)]
    #[track_caller]
    pub fn push(&self, value: T) -> Result<(), T> {
        let Some(position) = self.reserve(End::Push) else { return Err(value) };
        // SAFETY: the slot is free, and this thread's alone.
        self.use_slot(End::Push, position, |slot| unsafe { slot.write(value) });
        Ok(())
    }

    #[inline(always)]
    #[track_caller]
    pub fn pop(&self) -> Option<T> {
        let position = self.reserve(End::Pop)?;
        // SAFETY: the slot holds a value, and is this thread's alone.
        Some(self.use_slot(End::Pop, position, |slot| unsafe { slot.read() }))
    }

    #[inline]
    #[track_caller]
    pub fn len(&self) -> usize {
        (self.scoped(&self.state.ends).load(Relaxed) as i32).clamp(0, self.capacity()) as usize
    }

    #[inline(always)]
    fn capacity(&self) -> i32 {
        self.slots.len() as i32
    }

    /// The number of positions. The capacity must not be zero.
    #[inline(always)]
    fn period(&self) -> i32 {
        (POSITIONS - POSITIONS % self.capacity() as u32) as i32
    }

    /// Brings a `position` that is less than one period out into range.
    #[inline(always)]
    fn wrap(&self, position: i32) -> i32 {
        let period = self.period();
        position + if position < 0 { period } else { 0 }
            - if position >= period { period } else { 0 }
    }

    #[inline(always)]
    fn scoped<'c, V: crate::Value>(&self, cell: &'c DeviceAtomic<V>) -> &'c DeviceAtomic<V, S, A> {
        // SAFETY: the promise of whoever made the ring.
        unsafe { cell.assume() }
    }

    /// The caller's position, unless the queue is full or empty. One lane reserves for its whole team.
    #[inline(always)]
    #[track_caller]
    fn reserve(&self, end: End) -> Option<i32> {
        loop {
            let purpose = if end == End::Push { Purpose::Push } else { Purpose::Pop };
            let team = Team::find(self.scoped(&self.state.ends), purpose);
            let (rank, size) = team.map_or((0, 1), |team| (team.rank, team.size));
            // The leader must see all that the members have seen, and they must see what it does.
            team.inspect(|team| team.sync());
            let mut taken = [0; 2];
            if team.is_none_or(Team::leads) {
                taken = self.take_positions(end, size as i32);
            }
            if let Some(team) = team {
                team.sync();
                taken = [
                    team.broadcast(taken[0] as u32) as i32,
                    team.broadcast(taken[1] as u32) as i32,
                ];
            }
            match taken {
                [_, 0] => return None,
                [first, count] if (rank as i32) < count => {
                    return Some(self.wrap(first + rank as i32));
                }
                _ => {}
            }
        }
    }

    /// Takes up to `wanted` positions, and returns the first and their number. That is 0 only if the
    /// queue is full or empty.
    #[inline(always)]
    #[track_caller]
    fn take_positions(&self, end: End, wanted: i32) -> [i32; 2] {
        let (ends, count) = (self.scoped(&self.state.ends), self.scoped(&self.state.count));
        let room = |len: i32| if end == End::Push { self.capacity() - len } else { len };
        let mut polls = Polls::new::<u8>(None);
        let admitted = loop {
            polls.begin();
            let asked = room(count.load(Relaxed)).min(wanted);
            if asked > 0 {
                let admitted = room(count.fetch_add(end as i32 * asked, Relaxed)).clamp(0, asked);
                // Threads at the other end may have counted on the overshoot. The lanes that it was
                // for therefore try again, until they see that the count has no room.
                if admitted < asked {
                    count.store_sub(end as i32 * (asked - admitted), Relaxed);
                }
                if admitted > 0 {
                    break admitted;
                }
            } else if room(ends.load(Relaxed) as i32) <= 0 {
                return [0, 0];
            }
            polls.pause();
        };
        let step = if end == End::Push { (1 << 32) + 1 } else { u64::MAX };
        let found = ends.fetch_add(step.wrapping_mul(admitted as u64), Relaxed);
        let (tail, len) = tail_and_len(found);
        if end == End::Pop {
            return [self.wrap(tail - len), admitted];
        }
        // No push gets a lap past this one before its slot is written, so the tail cannot overflow.
        if (tail..tail + admitted).contains(&(self.period() - 1)) {
            ends.store_sub((self.period() as u64) << 32, Relaxed);
        }
        [self.wrap(tail), admitted]
    }

    /// Waits for the slot of `position`, passes its value's address to `access`, and hands the slot on.
    #[inline(always)]
    #[track_caller]
    fn use_slot<R>(&self, end: End, position: i32, access: impl FnOnce(*mut T) -> R) -> R {
        let index = position as u32 % self.capacity() as u32;
        let (slot, lap) = (&self.slots[index as usize], position - index as i32);
        let (stamp, free) = (self.scoped(&slot.stamp), 2 * lap as u32);
        let [mine, next] = match end {
            End::Push => [free, free + 1],
            End::Pop => [free + 1, 2 * self.wrap(lap + self.capacity()) as u32],
        };
        when_served(
            || (stamp.load(Acquire) != mine).into(),
            #[inline(always)]
            || {
                // SAFETY: the slot is valid.
                unsafe { Selected::note_exclusive(slot.value.get()) };
                let result = access(slot.value.get().cast());
                stamp.store(next, Release);
                result
            },
        )
    }
}
