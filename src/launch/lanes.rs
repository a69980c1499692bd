//! The collectives of a warp.

use super::Item;
use super::block::SelectedBlock;
use super::warp_scan::on_values;
use crate::bits::Bits;
use crate::contract::{Block, Platform, Warp, WholeWarp, lanes_of};
use crate::platform::Selected;
use crate::value::repr::{BitsOf, NumberRepr, encode};
use crate::{Number, Value};
use core::marker::PhantomData;

/// The number of lanes in a full warp: 32, or 64 on the AMD GPUs that have such waves.
///
/// A simulator that is set to 64 lanes does not change it. [`Lanes::full_width`] does follow that.
pub const WARP_WIDTH: u32 = if cfg!(device_atomic_wide_warp) { 64 } else { 32 };

/// The lanes of the calling thread's warp, from [`Item::warp`]. If `TILE` is not 0, they are a
/// [tile](Self::tile) of that many lanes, and the methods say "warp" for the tile.
///
/// A warp has 32 lanes on an NVIDIA GPU and on the CPU executor, and one in an item that is run by hand. A block's last warp has fewer if the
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
pub struct Lanes<const TILE: u32 = 0> {
    /// The caller's number in its block, and the block's size.
    thread: u32,
    threads: u32,
    /// A power of two.
    full_width: u32,
    /// The value describes one thread, so it must not be sent to another.
    not_send: PhantomData<*const ()>,
}

/// The calling thread's warp, or `None` if the thread is alone in its block on a host.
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
    /// If the item is run by hand on a host, and its block has more than one thread.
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
        let (thread, threads) = (item.local_index(), item.range.block_len());
        let full_width = real_warp().map_or(1, WholeWarp::size);
        Lanes { thread, threads, full_width, not_send: PhantomData }
    }
}

impl<const TILE: u32> Lanes<TILE> {
    /// The caller's number in its warp.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.warp().lane(), 0);
    /// ```
    #[doc(alias = "laneid")]
    #[inline]
    pub const fn lane(self) -> u32 {
        self.thread & (self.full_width - 1)
    }

    /// How many lanes this warp has.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.warp().width(), 1);
    /// ```
    #[inline]
    pub const fn width(self) -> u32 {
        let left = self.threads - (self.thread - self.lane());
        if left < self.full_width { left } else { self.full_width }
    }

    /// How many lanes a full warp has. Only a block's last warp can have fewer.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert!(item.warp().width() <= item.warp().full_width());
    /// ```
    #[doc(alias = "warpSize")]
    #[inline]
    pub const fn full_width(self) -> u32 {
        self.full_width
    }

    /// The caller's part of the warp, if that is divided into parts of `N` adjacent lanes. `N` is a
    /// power of two, up to 32. A tile's collectives do not wait for the other tiles.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// let half = item.warp().tile::<16>();
    /// assert_eq!((half.lane(), half.sum(1)), (item.local_index() % 16, half.width()));
    /// ```
    #[doc(alias = "tiled_partition")]
    #[inline]
    pub const fn tile<const N: u32>(self) -> Lanes<N> {
        const {
            assert!(
                N.is_power_of_two() && N <= if TILE == 0 { 32 } else { TILE },
                "device-atomic: a tile's size is a power of two, at most 32, and within any tile that it is taken from"
            );
        }
        Lanes { thread: self.thread, threads: self.threads, full_width: N, not_send: PhantomData }
    }

    /// This warp's number in its block.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.warp().index(), 0);
    /// ```
    #[inline]
    pub const fn index(self) -> u32 {
        self.thread >> self.full_width.trailing_zeros()
    }

    /// How many warps the block has.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.warp().warps_in_block(), 1);
    /// ```
    #[inline]
    pub const fn warps_in_block(self) -> u32 {
        (self.threads + self.full_width - 1) >> self.full_width.trailing_zeros()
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
        if let Some((warp, _)) = self.real() {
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
        match self.real() {
            Some((warp, first)) => warp.ballot(vote) >> first,
            None => vote.into(),
        }
    }

    /// One bit for each lane whose `value` has the same bits as the caller's.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// let lanes = item.warp();
    /// assert_eq!(lanes.match_any(lanes.lane()), 1 << lanes.lane());
    /// ```
    #[doc(alias = "__match_any_sync")]
    #[inline]
    #[track_caller]
    pub fn match_any<T: Value>(self, value: T) -> u64 {
        Selected::enter_collective::<T>("match_any");
        let Some((warp, first)) = self.real() else { return 1 };
        let bits = encode(value).widen();
        let high =
            if size_of::<BitsOf<T>>() > 8 { warp.match_any((bits >> 64) as u64) } else { !0 };
        (warp.match_any(bits as u64) & high) >> first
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
        Selected::enter_collective::<T>("shuffle");
        self.shuffle_value(value, if from_lane < self.width() { from_lane } else { self.lane() })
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
        self.reduce_number(T::__Repr::ADD, value)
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
        self.reduce_number(T::__Repr::MIN, value)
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
        self.reduce_number(T::__Repr::MAX, value)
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
        self.scan(value, on_values(T::__Repr::ADD))
    }

    /// The [`sum`](Self::sum) over the lanes below the caller. The first lane gets zero.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.warp().exclusive_sum(1), item.warp().lane());
    /// ```
    #[inline]
    #[track_caller]
    pub fn exclusive_sum<T: Number>(self, value: T) -> T {
        Selected::enter_collective::<T>("exclusive_sum");
        self.sum_before(value, self.scan(value, on_values(T::__Repr::ADD)))
    }

    /// Combines every lane's `value` with `op`, which must be associative. It need not commute.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.warp().reduce(0b10_u32, |a, b| a | b), 0b10);
    /// ```
    #[inline]
    #[track_caller]
    pub fn reduce<T: Value>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        Selected::enter_collective::<T>("reduce");
        self.shuffle_value(self.scan(value, op), self.width() - 1)
    }

    /// [`reduce`](Self::reduce) over the caller and the lanes below it.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// let lanes = item.warp();
    /// assert_eq!(lanes.inclusive_scan(lanes.lane(), u32::max), lanes.lane());
    /// ```
    #[inline]
    #[track_caller]
    pub fn inclusive_scan<T: Value>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        Selected::enter_collective::<T>("inclusive_scan");
        self.scan(value, op)
    }

    /// The platform's lanes, and the number of the first in the whole warp.
    #[inline(always)]
    #[track_caller]
    pub(super) fn real(self) -> Option<(impl WholeWarp, u32)> {
        let block = Selected::block().filter(|block| !block.is_alone())?;
        if TILE == 0 {
            return Some((lanes_of(block, u64::MAX), 0));
        }
        let first = self.thread & (lanes_of(block, u64::MAX).size() - 1) & !(TILE - 1);
        Some((lanes_of(block, ((1 << TILE) - 1) << first), first))
    }

    /// The caller's number in its block, and the block's size.
    #[inline(always)]
    pub(super) fn place_in_block(self) -> (u32, u32) {
        (self.thread, self.threads)
    }
}
