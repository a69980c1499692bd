//! The host's side of an append buffer.

use super::{Buffer, Error, ErrorKind, Executor, Part};
use crate::AppendState;
use crate::abi::Plain;
use bytemuck::Zeroable;
use std::vec::Vec;

/// A list that kernels append to. A kernel takes it as an [`&AppendBuffer<T>`](crate::AppendBuffer).
///
/// Each launch goes on from where the last one stopped.
///
/// ```
/// use device_atomic::{AppendBuffer, prelude::*};
///
/// #[kernel]
/// fn odd(item: Item, values: &[u32], found: &AppendBuffer<u32>) {
///     for at in item.grid_stride(values.len()).filter(|&at| values[at] % 2 == 1) {
///         // The host learns of a refusal from the list.
///         let _ = found.push(values[at]);
///     }
/// }
///
/// let executor = Executor::cpu();
/// let (values, mut found) = (executor.upload(&[2, 7, 4])?, executor.appended(3)?);
/// odd::launch(&executor, Strided(3), &values, &mut found)?;
/// assert_eq!(found.to_vec()?, [7]);
/// # Ok::<(), executor::Error>(())
/// ```
#[derive(Debug)]
pub struct Appended<T> {
    pub(crate) slots: Buffer<T>,
    /// The two words of an `AppendState`. A forged state could lead a kernel out of bounds, so no
    /// method lets a user write them.
    pub(crate) state: Buffer<u64>,
}

impl Executor {
    /// An empty list with room for `capacity` values.
    ///
    /// # Errors
    ///
    /// If there is too little memory, or an earlier kernel failed.
    ///
    /// ```
    /// assert!(device_atomic::Executor::cpu().appended::<u64>(100)?.state()?.is_empty());
    /// # Ok::<(), device_atomic::executor::Error>(())
    /// ```
    pub fn appended<T: Plain + Zeroable>(&self, capacity: usize) -> Result<Appended<T>, Error> {
        Ok(Appended { slots: self.zeros(capacity)?, state: self.zeros(2)? })
    }
}

impl<T: Plain> Appended<T> {
    /// Waits for the work so far, and tells how many values were accepted and how many asked for.
    ///
    /// # Errors
    ///
    /// If an earlier kernel failed.
    ///
    /// ```
    /// let list = device_atomic::Executor::cpu().appended::<u8>(4)?;
    /// assert!(!list.state()?.overflowed());
    /// # Ok::<(), device_atomic::executor::Error>(())
    /// ```
    pub fn state(&self) -> Result<AppendState, Error> {
        self.state.to_vec().map(|words| [words[0], words[1]].into())
    }

    /// Waits for the work so far, and borrows the values that were accepted, even if others were
    /// refused. Another kernel can take them as a `&[T]`.
    ///
    /// # Errors
    ///
    /// If an earlier kernel failed.
    ///
    /// ```
    /// let list = device_atomic::Executor::cpu().appended::<u8>(4)?;
    /// assert!(list.accepted()?.is_empty());
    /// # Ok::<(), device_atomic::executor::Error>(())
    /// ```
    pub fn accepted(&self) -> Result<Part<'_, T>, Error> {
        self.slots.slice(..self.state()?.len())
    }

    /// Waits for the work so far, and copies the values to the host. They are in no set order.
    ///
    /// # Errors
    ///
    /// If some values were refused, or an earlier kernel failed.
    ///
    /// ```
    /// assert!(device_atomic::Executor::cpu().appended::<u8>(4)?.to_vec()?.is_empty());
    /// # Ok::<(), device_atomic::executor::Error>(())
    /// ```
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        let (state, capacity) = (self.state()?, self.slots.len());
        if state.overflowed() {
            let needed = state.requested();
            let why = std::format!(
                "the kernels appended {needed} values to a list with room for {capacity}; \
                 launch them again with `executor.appended({needed})`"
            );
            return Err(Error::new(ErrorKind::Overflow, why));
        }
        self.slots.slice(..state.len())?.to_vec()
    }

    /// Empties the list, and forgets that it refused any values.
    ///
    /// # Errors
    ///
    /// If an earlier kernel failed.
    ///
    /// ```
    /// let mut list = device_atomic::Executor::cpu().appended::<u8>(4)?;
    /// list.clear()?;
    /// assert!(list.state()?.is_empty());
    /// # Ok::<(), device_atomic::executor::Error>(())
    /// ```
    pub fn clear(&mut self) -> Result<(), Error> {
        self.state.zero()
    }
}
