//! A buffer that many threads append to.

mod error;
pub(crate) mod state;

pub use error::AppendError;
pub use state::AppendState;

use crate::contract::Word;
use crate::platform;
use crate::scope::{Scope, System};
use crate::space::{Generic, Space};
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::slice;

/// A list over the caller's memory, which any number of threads append to at once.
///
/// An append is one atomic add, and on a GPU from sm_70 on, a warp's lanes share that add. The
/// values are in no particular order. A request that does not fit is refused whole, and so is every
/// later one; the [`AppendState`] records that. The buffer uses at most 2^40 slots.
///
/// ```
/// use device_atomic::{AppendBuffer, AppendState};
///
/// let (mut slots, mut state) = ([0; 8], AppendState::new());
/// let buffer = AppendBuffer::new(&mut slots, &mut state);
/// std::thread::scope(|threads| {
///     for value in 1..=3 {
///         let buffer = &buffer;
///         threads.spawn(move || buffer.push(value));
///     }
/// });
/// let (values, state) = buffer.finish();
/// values.sort();
/// assert_eq!(values, [1, 2, 3]);
/// assert!(!state.overflowed());
/// ```
#[doc(alias = "device_vector")]
#[derive(Debug)]
pub struct AppendBuffer<'a, T, S = System, A = Generic> {
    slots: *mut T,
    capacity: usize,
    state: *mut AppendState,
    borrow: PhantomData<(&'a mut [T], S, A)>,
}

// SAFETY: the buffer stands for a `&mut [T]` and a `&mut AppendState`.
unsafe impl<T: Send, S: Scope, A: Space> Send for AppendBuffer<'_, T, S, A> {}

// SAFETY: through `&self` the state is only used atomically, and each slot goes to one thread.
unsafe impl<T: Send, S: Scope, A: Space> Sync for AppendBuffer<'_, T, S, A> {}

impl<'a, T: Copy> AppendBuffer<'a, T> {
    /// An empty buffer over `slots`. It resets `state`.
    ///
    /// ```
    /// # use device_atomic::{AppendBuffer, AppendState};
    /// let (mut slots, mut state) = ([7; 4], AppendState::new());
    /// let (values, _) = AppendBuffer::new(&mut slots, &mut state).finish();
    /// assert_eq!(values, []);
    /// ```
    pub fn new(slots: &'a mut [T], state: &'a mut AppendState) -> Self {
        *state = AppendState::new();
        // SAFETY: both are borrowed exclusively for `'a`, and only `T`s are written.
        unsafe { Self::from_raw_parts(slots.as_mut_ptr(), slots.len(), state) }
    }

    /// [`new`](Self::new) over memory that has not been written.
    ///
    /// ```
    /// # use device_atomic::{AppendBuffer, AppendState};
    /// let (mut slots, mut state) = (Box::new_uninit_slice(1 << 20), AppendState::new());
    /// let buffer = AppendBuffer::from_uninit(&mut slots, &mut state);
    /// buffer.push('a')?;
    /// assert_eq!(buffer.finish().0, ['a']);
    /// # Ok::<(), device_atomic::AppendError>(())
    /// ```
    pub fn from_uninit(slots: &'a mut [MaybeUninit<T>], state: &'a mut AppendState) -> Self {
        *state = AppendState::new();
        // SAFETY: both are borrowed exclusively for `'a`.
        unsafe { Self::from_raw_parts(slots.as_mut_ptr().cast(), slots.len(), state) }
    }

    /// A buffer that continues from `state`. In a kernel, each thread makes its own from the same
    /// arguments.
    ///
    /// # Safety
    ///
    /// - For `'a`, both pointers must be aligned, not null and valid for reads and writes: `slots`
    ///   for `capacity` values, which need not be initialized. Nothing may use that memory but
    ///   buffers made from these same arguments.
    /// - `state` must be empty, or as such buffers left it, with valid values still in its first
    ///   [`len`](AppendState::len) slots.
    /// - Atomics of the buffer's scope must hold on `state`. That is System, unless
    ///   [`assume`](Self::assume) narrows it: see
    ///   [`DeviceAtomicRef::from_ptr`](crate::DeviceAtomicRef::from_ptr).
    /// - Every use of the other buffers, and of the slots that their `reserve` returned, must
    ///   happen before a call of [`finish`](Self::finish).
    ///
    /// ```
    /// # use device_atomic::{AppendBuffer, AppendState};
    /// unsafe fn kernel(value: u32, slots: *mut u32, capacity: usize, state: *mut AppendState) {
    ///     // SAFETY: every thread is given the same memory, and only appends to it.
    ///     let buffer = unsafe { AppendBuffer::from_raw_parts(slots, capacity, state) };
    ///     // The state tells the host of a refusal.
    ///     let _ = buffer.push(value);
    /// }
    ///
    /// let (mut slots, mut state) = ([0; 4], AppendState::new());
    /// for value in [5, 6] {
    ///     // SAFETY: there are 4 slots, and the state started empty.
    ///     unsafe { kernel(value, slots.as_mut_ptr(), 4, &mut state) };
    /// }
    /// assert_eq!(slots[..state.len()], [5, 6]);
    /// ```
    #[inline]
    pub unsafe fn from_raw_parts(slots: *mut T, capacity: usize, state: *mut AppendState) -> Self {
        let capacity = state::MAX_CAPACITY.min(capacity as u64) as usize;
        Self { slots, capacity, state, borrow: PhantomData }
    }
}

// The appends are `inline(always)`, because LLVM otherwise leaves their results in a GPU thread's
// local memory.
impl<'a, T: Copy, S: Scope, A: Space> AppendBuffer<'a, T, S, A> {
    /// The same buffer, with another scope, and with its state in space `A2`. The slots may be in any
    /// memory. That lets a block collect values in its shared memory.
    ///
    /// # Safety
    ///
    /// The state must be in space `A2`. Any two threads that append at once, through this buffer or
    /// another over the same state, must each have a scope that includes the other.
    ///
    /// ```
    /// # use device_atomic::{AppendBuffer, AppendState, scope::Block, space::Generic};
    /// let (mut slots, mut state) = ([0; 4], AppendState::new());
    /// // SAFETY: no other thread appends.
    /// let buffer = unsafe { AppendBuffer::new(&mut slots, &mut state).assume::<Block, Generic>() };
    /// assert_eq!(buffer.push(5), Ok(0));
    /// ```
    #[inline]
    pub const unsafe fn assume<S2: Scope, A2: Space>(self) -> AppendBuffer<'a, T, S2, A2> {
        let Self { slots, capacity, state, .. } = self;
        AppendBuffer { slots, capacity, state, borrow: PhantomData }
    }

    /// The number of slots, written or not.
    ///
    /// ```
    /// # use device_atomic::{AppendBuffer, AppendState};
    /// assert_eq!(AppendBuffer::new(&mut [0; 4], &mut AppendState::new()).capacity(), 4);
    /// ```
    #[inline]
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Appends `value`, and returns its index.
    ///
    /// # Errors
    ///
    /// If the buffer is full, or has refused a request before.
    ///
    /// ```
    /// # use device_atomic::{AppendBuffer, AppendState};
    /// let (mut slots, mut state) = ([0; 1], AppendState::new());
    /// let buffer = AppendBuffer::new(&mut slots, &mut state);
    /// assert_eq!(buffer.push(5), Ok(0));
    /// assert!(buffer.push(6).is_err());
    /// ```
    #[doc(alias = "push_back")]
    #[inline(always)]
    #[track_caller]
    pub fn push(&self, value: T) -> Result<usize, AppendError> {
        self.extend_from_slice(&[value])
    }

    /// Appends `values` side by side, and returns the index of the first.
    ///
    /// # Errors
    ///
    /// If they do not all fit, or the buffer has refused a request before. None is written then.
    ///
    /// ```
    /// # use device_atomic::{AppendBuffer, AppendState};
    /// let (mut slots, mut state) = ([0; 5], AppendState::new());
    /// let buffer = AppendBuffer::new(&mut slots, &mut state);
    /// assert_eq!(buffer.extend_from_slice(b"abc"), Ok(0));
    /// assert!(buffer.extend_from_slice(b"def").is_err());
    /// assert_eq!(buffer.finish().0, b"abc");
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn extend_from_slice(&self, values: &[T]) -> Result<usize, AppendError> {
        let start = self.reserve_slots(values.len())?;
        for (offset, &value) in values.iter().enumerate() {
            // SAFETY: the slot is in bounds, and was reserved by this call alone.
            unsafe { self.slots.add(start + offset).write(value) };
        }
        Ok(start)
    }

    /// Appends `count` copies of `value` side by side. Returns the index of the first, and the
    /// slots, which are the caller's to change.
    ///
    /// The slots are filled first, so [`finish`](Self::finish) never exposes uninitialized memory.
    ///
    /// # Errors
    ///
    /// As [`extend_from_slice`](Self::extend_from_slice).
    ///
    /// ```
    /// # use device_atomic::{AppendBuffer, AppendState};
    /// let (mut slots, mut state) = ([9; 5], AppendState::new());
    /// let buffer = AppendBuffer::new(&mut slots, &mut state);
    /// let (start, mine) = buffer.reserve(3, 0)?;
    /// mine[1] = 7;
    /// assert_eq!(buffer.finish().0[start..], [0, 7, 0]);
    /// # Ok::<(), device_atomic::AppendError>(())
    /// ```
    #[doc(alias = "bulk_append")]
    #[expect(clippy::mut_from_ref, reason = "each call reserves slots that no other call gets")]
    #[inline(always)]
    #[track_caller]
    pub fn reserve(&self, count: usize, value: T) -> Result<(usize, &mut [T]), AppendError> {
        let start = self.reserve_slots(count)?;
        // SAFETY: the slots are in bounds, and were reserved by this call alone. They are written
        // before they are returned, and `finish` cannot be called while they are borrowed.
        unsafe {
            let first = self.slots.add(start);
            (0..count).for_each(|offset| first.add(offset).write(value));
            Ok((start, slice::from_raw_parts_mut(first, count)))
        }
    }

    /// Ends the appending. Returns the values, and the state that says whether any were refused.
    ///
    /// If the simulator has stopped a launch in the middle of an append, there are no values, and the
    /// state says that the buffer overflowed.
    ///
    /// ```
    /// # use device_atomic::{AppendBuffer, AppendState};
    /// let (mut slots, mut state) = ([0; 2], AppendState::new());
    /// let buffer = AppendBuffer::new(&mut slots, &mut state);
    /// let accepted = (1..=5).filter(|&value| buffer.push(value).is_ok()).count();
    /// let (values, state) = buffer.finish();
    /// assert_eq!(values, [1, 2]);
    /// assert_eq!((accepted, state.overflowed(), state.requested()), (2, true, 5));
    /// ```
    #[must_use]
    pub fn finish(self) -> (&'a mut [T], AppendState) {
        // SAFETY: every append has ended, so the state no longer changes. Each has written its slots,
        // or else has marked the state as abandoned, which makes its length 0.
        unsafe {
            let state = self.state.read();
            (slice::from_raw_parts_mut(self.slots, state.len()), state)
        }
    }

    /// Reserves `count` slots, which the caller must then write.
    #[inline(always)]
    #[track_caller]
    fn reserve_slots(&self, count: usize) -> Result<usize, AppendError> {
        // SAFETY: the state is valid and aligned, and while threads share it, all access is here.
        let [requested, cut] = unsafe {
            let requested = platform::word::<_, S, A>(&raw mut (*self.state).requested);
            let cut = platform::word::<_, S, A>(&raw mut (*self.state).cut);
            [requested.with_backoff(), cut.with_backoff()]
        };
        match state::reserve_slots(requested, cut, self.capacity as u64, count as u64) {
            Some(start) => Ok(start as usize),
            None => Err(AppendError { count, capacity: self.capacity }),
        }
    }
}
