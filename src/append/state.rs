//! The two words that an append buffer's threads share, and how a thread reserves slots with them.

use crate::algorithm::merge;
use crate::bits::Op;
use crate::contract::Word;
use core::mem;
use core::sync::atomic::Ordering::Relaxed;

/// The most slots that a buffer uses. A larger request counts as one more than this.
pub const MAX_CAPACITY: u64 = 1 << 40;

/// A thread that finds the count of requests above this lowers it to this again. Each thread can add
/// one request before it does so, and it would take 2^23 threads at once to wrap the count from here.
pub const CEILING: u64 = 1 << 62;

/// Whether an append can be unwound between reserving its slots and writing them. Only the simulator
/// does that, when it stops a launch at a fault. Elsewhere nothing between the two can panic, because
/// the values are `Copy`.
const MAY_UNWIND: bool = cfg!(device_atomic_platform = "sim");

/// The bit of `cut` that says that an append was unwound. Some reserved slots may then be unwritten,
/// and nobody knows which, so the buffer counts as empty and as having refused every request.
const ABANDONED: u64 = 1 << 63;

/// The length of an [`AppendBuffer`](super::AppendBuffer), and whether it has refused a request.
///
/// It has the layout of a `[u64; 2]`, and is all zeros when empty. For a kernel, allocate two
/// zeroed `u64`s on the device, and convert them once they are copied back. Do not read the words
/// themselves: their meaning may change, and neither is the length.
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
        if MAY_UNWIND && self.cut >= ABANDONED {
            return 0;
        }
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

    /// The number of slots asked for, refused ones included. That is the capacity that a second try
    /// needs. It may be too low if it is above 2^40, which no buffer can hold.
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

/// Reserves `count` of `capacity` slots, and returns the first. The words are an [`AppendState`]'s.
///
/// A refused request is never taken back, so every later one is refused too, and the reserved slots
/// have no gaps. Relaxed is enough: slots are read only once all the writers have been joined.
#[inline]
pub fn reserve_slots<W>(requested: W, cut: W, capacity: u64, count: u64) -> Option<u64>
where
    W: Word<Bits = u64>,
{
    if const { !MAY_UNWIND } {
        return add_request(requested, cut, capacity, count);
    }
    let guard = AbandonOnDrop(cut);
    let start = add_request(requested, cut, capacity, count);
    mem::forget(guard);
    start
}

#[inline(always)]
fn add_request<W: Word<Bits = u64>>(
    requested: W,
    cut: W,
    capacity: u64,
    count: u64,
) -> Option<u64> {
    let count = count.min(MAX_CAPACITY + 1);
    let start = match count {
        1 => merge::increment(requested),
        _ => merge::rmw(requested, Op::Add, count),
    };
    if start + count <= capacity {
        return Some(start);
    }
    if start <= capacity {
        // Exactly one request crosses the end. It must not clear the bit of an abandoned buffer.
        match MAY_UNWIND {
            true => cut.rmw(Op::Or, start + 1, Relaxed),
            false => cut.store(start + 1, Relaxed),
        }
    } else if start > CEILING {
        requested.store(CEILING, Relaxed);
    }
    None
}

/// Marks a buffer as abandoned, through its word `cut`, if an append is unwound.
struct AbandonOnDrop<W: Word<Bits = u64>>(W);

impl<W: Word<Bits = u64>> Drop for AbandonOnDrop<W> {
    fn drop(&mut self) {
        self.0.rmw::<()>(Op::Or, ABANDONED, Relaxed);
    }
}
