//! The collectives of a warp.

use super::Item;
use super::block::SelectedBlock;
use crate::bits::Bits;
use crate::contract::{Block, Operation, Platform, Warp, WholeWarp};
use crate::platform::Selected;
use crate::value::repr::{BitsOf, NumberRepr, Repr, decode, encode};
use crate::{Number, Value};
use core::marker::PhantomData;

/// The lanes of the calling thread's warp. Get it from [`Item::warp`].
///
/// A warp has 32 lanes on an NVIDIA GPU, and one on a host. A block's last warp has fewer if the
/// block's size is not a multiple of that. All the methods that are not `const` are
/// [collectives](super#collectives), and only [`sync`](Self::sync) orders memory.
///
/// ```
/// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
/// // Each lane learns where its items go, and the warp how many there are.
/// let (lanes, mine) = (item.warp(), 3_u32);
/// let start = lanes.inclusive_sum(mine) - mine;
/// assert_eq!((start, lanes.sum(mine)), (3 * lanes.lane(), 3 * lanes.width()));
/// ```
#[doc(alias("sub_group", "wave"))]
#[derive(Clone, Copy, Debug)]
pub struct Lanes {
    lane: u32,
    width: u32,
    index: u32,
    count: u32,
    /// The value describes one thread, so it must not be sent to another.
    not_send: PhantomData<*const ()>,
}

/// The calling thread's warp, or `None` on a host, where a warp has one lane.
#[inline]
#[track_caller]
fn real_warp() -> Option<impl WholeWarp> {
    Selected::block().filter(|block| !block.is_alone()).map(Block::warp)
}

impl Item {
    /// The calling thread's warp.
    ///
    /// # Panics
    ///
    /// On a host, if the block has more than one thread.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert!(item.warp().lane() < item.warp().width());
    /// ```
    #[inline]
    #[track_caller]
    pub fn warp(self) -> Lanes {
        let block = self.real_block::<SelectedBlock>();
        let item = block.map_or(self, |block| Self::from_ids(block.ids()));
        let size = real_warp().map_or(1, WholeWarp::size);
        let (thread, threads) = (item.local_index(), item.range.block_len());
        let (index, count) = (thread / size, threads.div_ceil(size));
        let width = (threads - index * size).min(size);
        Lanes { lane: thread % size, width, index, count, not_send: PhantomData }
    }
}

impl Lanes {
    /// The caller's number in its warp.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.warp().lane(), 0);
    /// ```
    #[doc(alias = "laneid")]
    #[inline]
    pub const fn lane(self) -> u32 {
        self.lane
    }

    /// How many lanes this warp has.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.warp().width(), 1);
    /// ```
    #[inline]
    pub const fn width(self) -> u32 {
        self.width
    }

    /// This warp's number in its block.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.warp().index(), 0);
    /// ```
    #[inline]
    pub const fn index(self) -> u32 {
        self.index
    }

    /// How many warps the block has: 32 at most.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.warp().warps_in_block(), 1);
    /// ```
    #[inline]
    pub const fn warps_in_block(self) -> u32 {
        self.count
    }

    /// Waits for every lane. Whatever any lane did before the call happens before whatever any lane
    /// does after it.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::Relaxed};
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// # let (lanes, arrived) = (item.warp(), DeviceAtomic::new(0));
    /// arrived.store_add(1, Relaxed);
    /// lanes.sync();
    /// assert!(arrived.load(Relaxed) >= lanes.width());
    /// ```
    #[doc(alias = "__syncwarp")]
    #[inline]
    #[track_caller]
    pub fn sync(self) {
        Selected::enter_collective::<()>("sync");
        if let Some(warp) = real_warp() {
            warp.sync();
        }
    }

    /// One bit for each lane that passes `true`.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// let lanes = item.warp();
    /// assert_eq!(lanes.ballot(lanes.lane() == 0), 0b1);
    /// ```
    #[doc(alias = "__ballot_sync")]
    #[inline]
    #[track_caller]
    pub fn ballot(self, vote: bool) -> u64 {
        Selected::enter_collective::<()>("ballot");
        match real_warp() {
            Some(warp) => warp.ballot(vote),
            None => vote.into(),
        }
    }

    /// Returns the `value` that lane `from_lane` passes. If `from_lane` is not less than the
    /// [`width`](Self::width), it returns the caller's own `value`.
    ///
    /// # Panics
    ///
    /// For a `bool` or a `Custom` type, if a lane has ended or passes another such type.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// let lanes = item.warp();
    /// assert_eq!(lanes.shuffle(f64::from(lanes.lane()) + 0.5, 0), 0.5);
    /// assert_eq!(lanes.shuffle(lanes.lane(), 100), lanes.lane());
    /// ```
    #[doc(alias = "__shfl_sync")]
    #[inline]
    #[track_caller]
    pub fn shuffle<T: Value>(self, value: T, from_lane: u32) -> T {
        let Some(warp) = real_warp() else { return value };
        if let Some(tag) = T::__Repr::tag_if_partial() {
            assert!(
                warp.count_if_equal(tag) == self.width,
                "lanes of this warp have ended, or are shuffling different types; \
                 have every lane make the same calls, in the same order"
            );
        }
        Selected::enter_collective::<T>("shuffle");
        let from = if from_lane < self.width { from_lane } else { self.lane };
        // SAFETY: either every bit pattern is a valid `T`, or the check above has shown that every
        // lane passed a `T`.
        unsafe { decode(warp.shuffle(encode(value), from)) }
    }

    /// The sum of every lane's `value`. Integers wrap. Floats are added in a fixed order, so every
    /// lane gets the same bits on every run.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.warp().sum(2), 2 * item.warp().width());
    /// ```
    #[doc(alias = "__reduce_add_sync")]
    #[inline]
    #[track_caller]
    pub fn sum<T: Number>(self, value: T) -> T {
        Selected::enter_collective::<T>("sum");
        self.reduce(T::__Repr::ADD, value)
    }

    /// The least of every lane's `value`. NaNs are ignored, unless every value is one.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.warp().min(item.warp().lane()), 0);
    /// ```
    #[inline]
    #[track_caller]
    pub fn min<T: Number>(self, value: T) -> T {
        Selected::enter_collective::<T>("min");
        self.reduce(T::__Repr::MIN, value)
    }

    /// The greatest of every lane's `value`. NaNs are ignored, unless every value is one.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.warp().max(item.warp().lane()), item.warp().width() - 1);
    /// ```
    #[inline]
    #[track_caller]
    pub fn max<T: Number>(self, value: T) -> T {
        Selected::enter_collective::<T>("max");
        self.reduce(T::__Repr::MAX, value)
    }

    /// The [`sum`](Self::sum) over the caller and the lanes below it.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.warp().inclusive_sum(1), item.warp().lane() + 1);
    /// ```
    #[doc(alias = "scan")]
    #[inline]
    #[track_caller]
    pub fn inclusive_sum<T: Number>(self, value: T) -> T {
        Selected::enter_collective::<T>("inclusive_sum");
        let Some(warp) = real_warp() else { return value };
        // SAFETY: every bit pattern is a valid number.
        unsafe { decode(self.scan(warp, T::__Repr::ADD, encode(value))) }
    }

    #[inline]
    #[track_caller]
    fn reduce<T: Number>(self, op: impl Operation<BitsOf<T>>, value: T) -> T {
        let Some(warp) = real_warp() else { return value };
        let bits = encode(value);
        let at_once = match op.integer() {
            Some(op) if size_of::<T>() == 4 => warp.reduce(op, bits.widen() as u32),
            _ => None,
        };
        let total = match at_once {
            Some(total) => Bits::narrow(total.into()),
            None => warp.shuffle(self.scan(warp, op, bits), self.width - 1),
        };
        // SAFETY: every bit pattern is a valid number.
        unsafe { decode(total) }
    }

    /// An inclusive scan. Each lane reads only from lanes below it, so this also works in a partial
    /// warp.
    #[inline]
    #[track_caller]
    fn scan<B: Bits>(self, warp: impl WholeWarp, op: impl Operation<B>, mut value: B) -> B {
        for round in 0..warp.size().ilog2() {
            let below = warp.shuffle(value, self.lane.saturating_sub(1 << round));
            if self.lane >= 1 << round {
                value = op.apply(below, value);
            }
        }
        value
    }
}
