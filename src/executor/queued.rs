//! The host's side of a queue.

use super::{Buffer, Error, ErrorKind, Executor};
use crate::abi::Plain;
use crate::sync::{MAX_CAPACITY, QueueSlot, QueueState};
use std::vec::Vec;

/// A queue in an executor's memory. A kernel takes it as a [`&SliceQueue<T>`](crate::sync::SliceQueue).
///
/// It keeps its values from one launch to the next.
///
/// ```
/// use device_atomic::prelude::*;
///
/// #[kernel]
/// fn halve_first(queue: &sync::SliceQueue<u32>) {
///     queue.pop().map(|value| queue.push(value / 2));
/// }
///
/// let executor = Executor::cpu();
/// let mut queue = executor.queue(100, &[8, 5])?;
/// halve_first::launch(&executor, NdRange::covering(1, 1)?, &mut queue)?;
/// assert_eq!(queue.to_vec()?, [5, 4]);
/// # Ok::<(), executor::Error>(())
/// ```
#[derive(Debug)]
pub struct Queued<T> {
    /// The two belong together, so no method lets a user write one.
    pub(crate) slots: Buffer<QueueSlot<T>>,
    pub(crate) state: Buffer<QueueState>,
}

impl Executor {
    /// A queue with room for `capacity` values, which starts with the values of `first`.
    ///
    /// # Errors
    ///
    /// If those do not fit, the capacity is over 2^28, there is too little memory, or an earlier kernel
    /// failed.
    ///
    /// ```
    /// assert!(device_atomic::Executor::cpu().queue(1, &[1, 2]).is_err());
    /// ```
    pub fn queue<T: Plain>(&self, capacity: usize, first: &[T]) -> Result<Queued<T>, Error> {
        let (len, most) = (first.len(), MAX_CAPACITY);
        if !(len..=most).contains(&capacity) {
            let why = std::format!(
                "a queue of {len} values cannot have a capacity of {capacity}; give it from {len} to {most}"
            );
            return Err(Error::new(ErrorKind::Length, why));
        }
        let (state, filled) = QueueState::holding(first);
        let mut slots = self.zeros(capacity)?;
        slots.slice_mut(..len)?.copy_from(&*self.upload_owned(filled)?)?;
        Ok(Queued { slots, state: self.upload_owned([state])? })
    }
}

impl<T: Plain> Queued<T> {
    /// Waits for the work so far, and copies the values to the host, from front to back.
    ///
    /// # Errors
    ///
    /// If an earlier kernel failed.
    ///
    /// ```
    /// assert_eq!(device_atomic::Executor::cpu().queue(4, &[1, 2])?.to_vec()?, [1, 2]);
    /// # Ok::<(), device_atomic::executor::Error>(())
    /// ```
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        Ok(self.state.to_vec()?[0].values(&mut self.slots.to_vec()?).collect())
    }

    /// Empties the queue.
    ///
    /// # Errors
    ///
    /// If an earlier kernel failed.
    ///
    /// ```
    /// let mut queue = device_atomic::Executor::cpu().queue(4, &[1, 2])?;
    /// queue.clear()?;
    /// assert!(queue.to_vec()?.is_empty());
    /// # Ok::<(), device_atomic::executor::Error>(())
    /// ```
    pub fn clear(&mut self) -> Result<(), Error> {
        self.slots.zero().and_then(|()| self.state.zero())
    }
}
