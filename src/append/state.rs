//! The two words that an append buffer's threads share, and the way they share out slots.

use crate::algorithm::merge;
use crate::bits::Op;
use crate::contract::Word;
use core::sync::atomic::Ordering::Relaxed;

/// The most slots that a buffer uses. A larger request counts as one more than this.
pub const MAX_CAPACITY: u64 = 1 << 40;

/// A thread that finds the count of requests above this pulls it back. Each thread can add one
/// request before it does so, and it would take 2^23 threads at once to wrap the count from here.
pub const CEILING: u64 = 1 << 62;

/// How far an [`AppendBuffer`](super::AppendBuffer) has got.
///
/// It has the layout of a `[u64; 2]`, and is all zeros when empty. For a kernel, allocate two
/// zeroed `u64`s on the device, and convert them once they are copied back. What each word
/// means may change: neither is the length.
///
/// ```
/// use device_atomic::AppendState;
///
/// assert_eq!(AppendState::from([0, 0]), AppendState::new());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(8))]
pub struct AppendState {
    pub(super) requested: u64,
    /// 0 until a request is refused. From then on, one more than the length.
    pub(super) cut: u64,
}

impl AppendState {
    /// The state of an empty buffer.
    ///
    /// ```
    /// assert_eq!(device_atomic::AppendState::new().len(), 0);
    /// ```
    pub const fn new() -> Self {
        Self { requested: 0, cut: 0 }
    }

    /// The number of slots that are written. They are the first ones, with no gaps.
    ///
    /// ```
    /// # use device_atomic::{AppendBuffer, AppendState};
    /// # let (mut slots, mut state) = ([0; 4], AppendState::new());
    /// let buffer = AppendBuffer::new(&mut slots, &mut state);
    /// buffer.extend_from_slice(&[1, 2, 3])?;
    /// assert_eq!(state.len(), 3);
    /// # Ok::<(), device_atomic::AppendError>(())
    /// ```
    pub const fn len(self) -> usize {
        (if self.overflowed() { self.cut - 1 } else { self.requested }) as usize
    }

    /// Whether no slot is written.
    ///
    /// ```
    /// assert!(device_atomic::AppendState::new().is_empty());
    /// ```
    pub const fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// Whether any request was refused.
    ///
    /// ```
    /// # use device_atomic::{AppendBuffer, AppendState};
    /// let (mut slots, mut state) = ([0; 2], AppendState::new());
    /// let _ = AppendBuffer::new(&mut slots, &mut state).extend_from_slice(&[1, 2, 3]);
    /// assert!(state.overflowed());
    /// ```
    pub const fn overflowed(self) -> bool {
        self.cut != 0
    }

    /// The number of slots asked for, refused ones included: the capacity for a second try.
    /// Above 2^40, which no buffer holds, it may be too low.
    ///
    /// ```
    /// # use device_atomic::{AppendBuffer, AppendState};
    /// let (mut slots, mut state) = ([0; 2], AppendState::new());
    /// let _ = AppendBuffer::new(&mut slots, &mut state).extend_from_slice(&[1, 2, 3]);
    /// assert_eq!((state.len(), state.requested()), (0, 3));
    /// ```
    pub const fn requested(self) -> u64 {
        self.requested
    }
}

impl From<[u64; 2]> for AppendState {
    /// Reads a state that was copied from a device.
    fn from(words: [u64; 2]) -> Self {
        Self { requested: words[0], cut: words[1] }
    }
}

impl From<AppendState> for [u64; 2] {
    /// Gives the words to copy to a device, so that a kernel can go on from this state.
    ///
    /// ```
    /// assert_eq!(<[u64; 2]>::from(device_atomic::AppendState::new()), [0, 0]);
    /// ```
    fn from(state: AppendState) -> Self {
        [state.requested, state.cut]
    }
}

/// Claims `count` of `capacity` slots, and returns the first. The words are an [`AppendState`]'s.
///
/// A refused request is never taken back, so every later one is refused too, and the claimed slots
/// have no gaps. Relaxed is enough: slots are read only once all the writers have been joined.
#[inline]
pub fn claim<W>(requested: W, cut: W, capacity: u64, count: u64) -> Option<u64>
where
    W: Word<Bits = u64>,
{
    let count = count.min(MAX_CAPACITY + 1);
    let start = match count {
        1 => merge::increment(requested),
        _ => merge::rmw(requested, Op::Add, count),
    };
    if start + count <= capacity {
        return Some(start);
    }
    if start <= capacity {
        // Exactly one request crosses the end.
        cut.store(start + 1, Relaxed);
    } else if start > CEILING {
        requested.store(CEILING, Relaxed);
    }
    None
}
