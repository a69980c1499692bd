//! A queue that holds its own slots.

use super::ring::{MAX_CAPACITY, QueueSlot, QueueState, Ring};
use crate::scope::{Scope, System};
use crate::space::{Generic, Space};
use core::marker::PhantomData;
use core::{fmt, ptr};

/// A first-in, first-out queue with room for `N` values, for any number of threads at both ends.
///
/// Whatever a thread did before it pushed a value happens before whatever a thread does after it pops
/// that value. A push or a pop waits only for others that have begun, and never for room or for a value.
/// The lanes of a warp that push together, or pop together, share their atomics on the queue's counters.
///
/// ```
/// let jobs = device_atomic::sync::ArrayQueue::<String, 4>::new();
/// std::thread::scope(|threads| {
///     threads.spawn(|| jobs.push("read".into()));
///     threads.spawn(|| jobs.push("write".into()));
/// });
/// assert_eq!(std::iter::from_fn(|| jobs.pop()).count(), 2);
/// ```
#[repr(C)]
pub struct ArrayQueue<T, const N: usize, S = System, A = Generic> {
    pub(super) state: QueueState,
    pub(super) slots: [QueueSlot<T>; N],
    promises: PhantomData<(S, A)>,
}

impl<T, const N: usize> ArrayQueue<T, N> {
    /// An empty queue.
    ///
    /// ```
    /// # use device_atomic::sync::ArrayQueue;
    /// static EVENTS: ArrayQueue<u32, 64> = ArrayQueue::new();
    /// ```
    #[inline]
    pub const fn new() -> Self {
        let slots = [const { QueueSlot::new() }; N];
        Self { state: QueueState::new(), slots, promises: PhantomData }
    }
}

impl<T, const N: usize, S: Scope, A: Space> ArrayQueue<T, N, S, A> {
    /// Adds `value` at the back.
    ///
    /// # Errors
    ///
    /// If the queue is full, it gives the value back.
    ///
    /// ```
    /// let queue = device_atomic::sync::ArrayQueue::<u8, 2>::new();
    /// assert_eq!([1, 2, 3].map(|value| queue.push(value)), [Ok(()), Ok(()), Err(3)]);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn push(&self, value: T) -> Result<(), T> {
        self.ring().push(value)
    }

    /// Takes the value at the front, or returns `None` if the queue is empty.
    ///
    /// ```
    /// let queue = device_atomic::sync::ArrayQueue::<u8, 2>::new();
    /// queue.push(7).unwrap();
    /// assert_eq!([queue.pop(), queue.pop()], [Some(7), None]);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn pop(&self) -> Option<T> {
        self.ring().pop()
    }

    /// The number of values. Other threads may change that at any time.
    ///
    /// ```
    /// let queue = device_atomic::sync::ArrayQueue::<u8, 2>::new();
    /// queue.push(7).unwrap();
    /// assert_eq!(queue.len(), 1);
    /// ```
    #[inline]
    #[track_caller]
    pub fn len(&self) -> usize {
        self.ring().len()
    }

    /// Whether [`len`](Self::len) is 0.
    ///
    /// ```
    /// let queue = device_atomic::sync::ArrayQueue::<u8, 2>::new();
    /// assert!(queue.is_empty());
    /// ```
    #[inline]
    #[track_caller]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The most values that it can hold.
    ///
    /// ```
    /// let queue = device_atomic::sync::ArrayQueue::<u8, 2>::new();
    /// assert_eq!(queue.capacity(), 2);
    /// ```
    #[inline]
    pub fn capacity(&self) -> usize {
        self.ring().slots.len()
    }

    /// The same queue, with another scope and space.
    ///
    /// # Safety
    ///
    /// As for [`DeviceAtomic::assume`](crate::DeviceAtomic::assume).
    ///
    /// ```
    /// # use device_atomic::{scope, space, sync::ArrayQueue};
    /// let queue = ArrayQueue::<u8, 2>::new();
    /// // SAFETY: only this thread uses it.
    /// assert_eq!(unsafe { queue.assume::<scope::Block, space::Generic>() }.pop(), None);
    /// ```
    #[inline]
    pub const unsafe fn assume<S2: Scope, A2: Space>(&self) -> &ArrayQueue<T, N, S2, A2> {
        // SAFETY: the markers do not change the layout, and the caller promises that they are right.
        unsafe { &*ptr::from_ref(self).cast() }
    }

    #[inline(always)]
    fn ring(&self) -> Ring<'_, T, S, A> {
        const { assert!(N <= MAX_CAPACITY, "device-atomic: a queue has room for at most 2^28 values") };
        Ring { state: &self.state, slots: &self.slots, promises: PhantomData }
    }
}

impl<T, const N: usize> Default for ArrayQueue<T, N> {
    #[inline]
    fn default() -> Self {
        Self::new()
    }
}

impl<T, const N: usize, S: Scope, A: Space> fmt::Debug for ArrayQueue<T, N, S, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ArrayQueue").field("len", &self.len()).field("capacity", &N).finish()
    }
}
