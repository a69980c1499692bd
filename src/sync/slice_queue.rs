//! A queue over slots that it borrows.

use super::ring::{MAX_CAPACITY, QueueSlot, QueueState, Ring};
use crate::scope::{Scope, System};
use crate::space::{Generic, Space};
use core::fmt;
use core::marker::PhantomData;

/// An [`ArrayQueue`](super::ArrayQueue) whose capacity is chosen at run time.
///
/// A `#[kernel]` takes a `&SliceQueue<T>`, for which the host makes a queue with `Executor::queue`.
///
/// ```
/// use device_atomic::sync::{QueueSlot, QueueState, SliceQueue};
///
/// let mut slots: Vec<_> = (0..1000).map(|_| QueueSlot::new()).collect();
/// let mut state = QueueState::new();
/// let queue = SliceQueue::new(&mut state, &mut slots);
/// std::thread::scope(|threads| {
///     threads.spawn(|| queue.push(1.5));
/// });
/// assert_eq!(queue.pop(), Some(1.5));
/// ```
pub struct SliceQueue<'a, T, S = System, A = Generic>(Ring<'a, T, S, A>);

impl<'a, T> SliceQueue<'a, T> {
    /// An empty queue. It drops any values that the `slots` still hold.
    ///
    /// # Panics
    ///
    /// If there are more than [`MAX_CAPACITY`] slots.
    ///
    /// ```
    /// # use device_atomic::sync::{QueueSlot, QueueState, SliceQueue};
    /// let (mut state, mut slots) = (QueueState::new(), [QueueSlot::new()]);
    /// SliceQueue::new(&mut state, &mut slots).push('a').unwrap();
    /// assert!(SliceQueue::new(&mut state, &mut slots).is_empty());
    /// ```
    #[inline]
    #[track_caller]
    pub fn new(state: &'a mut QueueState, slots: &'a mut [QueueSlot<T>]) -> Self {
        assert!(slots.len() <= MAX_CAPACITY, "a queue has room for at most 2^28 values");
        *state = QueueState::new();
        slots.fill_with(QueueSlot::new);
        // SAFETY: both are new, and the default scope and space promise nothing.
        unsafe { Self::from_parts(state, slots) }
    }
}

impl<'a, T, S: Scope, A: Space> SliceQueue<'a, T, S, A> {
    /// The queue that is in `state` and `slots` already. A hand-written entry point uses this.
    ///
    /// # Safety
    ///
    /// Both must have started as new, or as zeros, and have been used only with each other since. There
    /// may be at most [`MAX_CAPACITY`] slots. `S` and `A` are promises, as they are for
    /// [`DeviceAtomic::assume`](crate::DeviceAtomic::assume).
    ///
    /// ```
    /// # use device_atomic::sync::{QueueSlot, QueueState, SliceQueue};
    /// let (mut state, mut slots) = (QueueState::new(), [QueueSlot::new()]);
    /// SliceQueue::new(&mut state, &mut slots).push('a').unwrap();
    /// // SAFETY: they are the same two parts.
    /// assert_eq!(unsafe { SliceQueue::<char>::from_parts(&state, &slots) }.pop(), Some('a'));
    /// ```
    #[inline]
    pub const unsafe fn from_parts(state: &'a QueueState, slots: &'a [QueueSlot<T>]) -> Self {
        Self(Ring { state, slots, promises: PhantomData })
    }

    /// Adds `value` at the back.
    ///
    /// # Errors
    ///
    /// If the queue is full, it gives the value back.
    ///
    /// ```
    /// # use device_atomic::sync::{QueueSlot, QueueState, SliceQueue};
    /// # let (mut state, mut slots) = (QueueState::new(), [const { QueueSlot::<u8>::new() }; 2]);
    /// # let queue = SliceQueue::new(&mut state, &mut slots);
    /// assert_eq!([1, 2, 3].map(|value| queue.push(value)), [Ok(()), Ok(()), Err(3)]);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn push(&self, value: T) -> Result<(), T> {
        self.0.push(value)
    }

    /// Takes the value at the front, or returns `None` if the queue is empty.
    ///
    /// ```
    /// # use device_atomic::sync::{QueueSlot, QueueState, SliceQueue};
    /// # let (mut state, mut slots) = (QueueState::new(), [const { QueueSlot::<u8>::new() }; 2]);
    /// # let queue = SliceQueue::new(&mut state, &mut slots);
    /// queue.push(7).unwrap();
    /// assert_eq!([queue.pop(), queue.pop()], [Some(7), None]);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn pop(&self) -> Option<T> {
        self.0.pop()
    }

    /// The number of values. Other threads may change that at any time.
    ///
    /// ```
    /// # use device_atomic::sync::{QueueSlot, QueueState, SliceQueue};
    /// # let (mut state, mut slots) = (QueueState::new(), [const { QueueSlot::<u8>::new() }; 2]);
    /// # let queue = SliceQueue::new(&mut state, &mut slots);
    /// queue.push(7).unwrap();
    /// assert_eq!(queue.len(), 1);
    /// ```
    #[inline]
    #[track_caller]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether [`len`](Self::len) is 0.
    ///
    /// ```
    /// # use device_atomic::sync::{QueueSlot, QueueState, SliceQueue};
    /// # let (mut state, mut slots) = (QueueState::new(), [const { QueueSlot::<u8>::new() }; 2]);
    /// # let queue = SliceQueue::new(&mut state, &mut slots);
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
    /// # use device_atomic::sync::{QueueSlot, QueueState, SliceQueue};
    /// # let (mut state, mut slots) = (QueueState::new(), [const { QueueSlot::<u8>::new() }; 2]);
    /// # let queue = SliceQueue::new(&mut state, &mut slots);
    /// assert_eq!(queue.capacity(), 2);
    /// ```
    #[inline]
    pub fn capacity(&self) -> usize {
        self.0.slots.len()
    }
}

impl<T, S: Scope, A: Space> fmt::Debug for SliceQueue<'_, T, S, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("SliceQueue");
        fields.field("len", &self.len()).field("capacity", &self.capacity()).finish()
    }
}
