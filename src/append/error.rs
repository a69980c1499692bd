//! A refused append.

use core::fmt;

/// A request that an [`AppendBuffer`](super::AppendBuffer) refused. Nothing of it was written.
///
/// ```
/// # use device_atomic::{AppendBuffer, AppendState};
/// let (mut slots, mut state) = ([0; 2], AppendState::new());
/// let error = AppendBuffer::new(&mut slots, &mut state).reserve(3, 0).unwrap_err();
/// assert_eq!((error.count, error.capacity), (3, 2));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AppendError {
    /// The number of slots asked for.
    pub count: usize,
    /// The buffer's capacity.
    pub capacity: usize,
}

impl fmt::Display for AppendError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "no room for {} more in an append buffer of capacity {}; \
             run again with as many slots as `AppendState::requested` says",
            self.count, self.capacity,
        )
    }
}

impl core::error::Error for AppendError {}
