//! The collectives of a block.
//!
//! Each warp combines its own values, and puts its total in shared memory. The first warp then
//! combines those totals for all.
//!
//! For numbers that takes two barriers. The totals are written before the first and read between the two, and any
//! results are written between them and read after the second. So one call can follow another with no third barrier.

use super::block::SelectedBlock;
use super::warp_scan::on_values;
use super::{Item, Lanes};
use crate::Ordering::Relaxed;
use crate::bits::Bits;
use crate::contract::{Block as _, Operation, Platform, Totals, Word};
use crate::platform::{self, Selected};
use crate::scope::Block;
use crate::space::Shared;
use crate::value::repr::{BitsOf, NumberRepr, Repr, decode, encode};
use crate::{DeviceAtomic, Number, Value};
use core::marker::PhantomData;

/// The most warps in a block.
const WARPS: u32 = 32;

/// The threads of the calling thread's block. Get it from [`Item::block`].
///
/// All its methods are [collectives](super#collectives), for a block of any size. Values are combined in
/// the order of the threads, and grouped in the same way on every run, so floats give the same bits. A
/// kernel needs 1 KiB of shared memory for them all, and another array for each `bool` or
/// [`Custom`](crate::Custom) call. They do not order other accesses.
///
/// ```
/// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
/// // Each thread learns where its items go, and how many the block has.
/// let (start, total) = item.block().exclusive_sum_and_total(3_u32);
/// assert_eq!((start, total), (3 * item.local_index(), 3 * item.range().block_len()));
/// ```
#[doc(alias("BlockReduce", "BlockScan", "work_group"))]
#[derive(Clone, Copy, Debug)]
pub struct ThreadBlock {
    item: Item,
    lanes: Lanes,
}

impl Item {
    /// The calling thread's block.
    ///
    /// # Panics
    ///
    /// In the same case as [`warp`](Self::warp).
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.block().sum(1), item.range().block_len());
    /// ```
    #[inline]
    #[track_caller]
    pub fn block(self) -> ThreadBlock {
        ThreadBlock { item: self, lanes: self.warp() }
    }
}

impl ThreadBlock {
    /// The sum of every thread's `value`. Integers wrap.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.block().sum(0.5), 0.5 * item.range().block_len() as f32);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn sum<T: Number>(self, value: T) -> T {
        Selected::enter_collective::<T>("block().sum");
        self.reduce_number(T::__Repr::ADD, value)
    }

    /// The least of every thread's `value`. NaNs are ignored, unless every value is one.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.block().min(item.local_index()), 0);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn min<T: Number>(self, value: T) -> T {
        Selected::enter_collective::<T>("block().min");
        self.reduce_number(T::__Repr::MIN, value)
    }

    /// The greatest of every thread's `value`. NaNs are ignored, unless every value is one.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.block().max(item.local_index()), item.range().block_len() - 1);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn max<T: Number>(self, value: T) -> T {
        Selected::enter_collective::<T>("block().max");
        self.reduce_number(T::__Repr::MAX, value)
    }

    /// The [`sum`](Self::sum) over the caller and the threads before it.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.block().inclusive_sum(1), item.local_index() + 1);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn inclusive_sum<T: Number>(self, value: T) -> T {
        Selected::enter_collective::<T>("block().inclusive_sum");
        self.scan(value, on_values(T::__Repr::ADD))
    }

    /// The [`sum`](Self::sum) over the threads before the caller. The first thread gets zero.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.block().exclusive_sum(1), item.local_index());
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn exclusive_sum<T: Number>(self, value: T) -> T {
        self.exclusive_sum_and_total(value).0
    }

    /// [`exclusive_sum`](Self::exclusive_sum) and [`sum`](Self::sum), at the cost of one.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.block().exclusive_sum_and_total(1).1, item.range().block_len());
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn exclusive_sum_and_total<T: Number>(self, value: T) -> (T, T) {
        Selected::enter_collective::<T>("block().exclusive_sum");
        let add = on_values(T::__Repr::ADD);
        let through = self.lanes.scan(value, &add);
        let in_warp = self.lanes.sum_before(value, through);
        let (before, total) = self.across_warps(through, &add);
        (before.map_or(in_warp, |before| add(before, in_warp)), total)
    }

    /// Returns the `value` that the thread with this [`local_index`](Item::local_index) passes. Every
    /// thread must name the same one.
    ///
    /// # Panics
    ///
    /// If the block has no such thread.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.block().broadcast(item.local_index() + 7, 0), 7);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn broadcast<T: Value>(self, value: T, from_thread: u32) -> T {
        Selected::enter_collective::<T>("block().broadcast");
        let (thread, threads) = self.lanes.place_in_block();
        assert!(from_thread < threads, "a block of {threads} threads has no thread {from_thread}");
        if self.lanes.warps_in_block() == 1 {
            return self.lanes.shuffle_value(value, from_thread);
        }
        match Words::of(self.item) {
            Some(slots) => self.pass_on(slots, value, thread == from_thread),
            None => {
                self.with_cells(value, |slots| self.pass_on(slots, value, thread == from_thread))
            }
        }
    }

    /// Combines every thread's `value` with `op`, which must be associative. It need not commute.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.block().reduce(item.local_index() == 0, |a, b| a ^ b), true);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn reduce<T: Value>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        Selected::enter_collective::<T>("block().reduce");
        self.across_warps(self.lanes.scan(value, &op), op).1
    }

    /// [`reduce`](Self::reduce) over the caller and the threads before it.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.block().inclusive_scan(item.local_index(), u32::max), item.local_index());
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn inclusive_scan<T: Value>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        Selected::enter_collective::<T>("block().inclusive_scan");
        self.scan(value, op)
    }

    /// [`reduce`](Self::reduce) over the threads before the caller. The first thread gets `None`.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// let index = item.local_index();
    /// assert_eq!(item.block().exclusive_scan(index, u32::max), index.checked_sub(1));
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn exclusive_scan<T: Value>(self, value: T, op: impl Fn(T, T) -> T) -> Option<T> {
        Selected::enter_collective::<T>("block().exclusive_scan");
        let through = self.lanes.scan(value, &op);
        match (self.lanes.previous(through), self.across_warps(through, &op).0) {
            (Some(in_warp), Some(before)) => Some(op(before, in_warp)),
            (in_warp, before) => in_warp.or(before),
        }
    }

    #[inline(always)]
    #[track_caller]
    fn reduce_number<T: Number>(self, op: impl Operation<BitsOf<T>>, value: T) -> T {
        let in_warp = match self.lanes.reduce_at_once(op, value) {
            Some(total) => total,
            None => self.lanes.scan(value, on_values(op)),
        };
        self.across_warps(in_warp, on_values(op)).1
    }

    #[inline(always)]
    #[track_caller]
    fn scan<T: Value>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        let through = self.lanes.scan(value, &op);
        self.across_warps(through, &op).0.map_or(through, |before| op(before, through))
    }

    /// Takes the total of each warp from its last lane. Returns the total of the warps before the
    /// caller's, and that of all.
    #[inline(always)]
    #[track_caller]
    fn across_warps<T: Value>(self, in_warp: T, op: impl Fn(T, T) -> T) -> (Option<T>, T) {
        if self.lanes.warps_in_block() == 1 {
            return (None, self.lanes.shuffle_value(in_warp, self.lanes.width() - 1));
        }
        match Words::of(self.item) {
            Some(slots) => self.scan_warps(slots, in_warp, op),
            None => self.with_cells(in_warp, |slots| self.scan_warps(slots, in_warp, op)),
        }
    }

    #[inline(always)]
    #[track_caller]
    fn scan_warps<T: Value>(
        self,
        slots: impl Slots<T>,
        in_warp: T,
        op: impl Fn(T, T) -> T,
    ) -> (Option<T>, T) {
        let (lanes, warps) = (self.lanes, self.lanes.warps_in_block());
        if lanes.lane() == lanes.width() - 1 {
            slots.store(lanes.index(), in_warp);
        }
        self.item.barrier();
        // The first of several warps is full, so it has a lane for each.
        if lanes.is_in_first_warp() {
            let through = lanes.scan_first(warps, slots.load(lanes.lane().min(warps - 1)), op);
            if lanes.lane() < warps {
                slots.store(WARPS + lanes.lane(), through);
            }
        }
        self.item.barrier();
        let before = slots.load(WARPS + lanes.index().max(1) - 1);
        ((lanes.index() > 0).then_some(before), slots.load(WARPS + warps - 1))
    }

    #[inline(always)]
    #[track_caller]
    fn pass_on<T: Value>(self, slots: impl Slots<T>, value: T, is_source: bool) -> T {
        self.item.barrier();
        if is_source {
            slots.store(WARPS, value);
        }
        self.item.barrier();
        slots.load(WARPS)
    }

    /// Slots that hold valid values even if the block's threads are at different calls.
    #[inline(always)]
    #[track_caller]
    fn with_cells<T: Value, R>(self, valid: T, f: impl FnOnce(&Cells<T>) -> R) -> R {
        self.item.with_shared(valid, f)
    }
}

/// Shared memory for a total from each warp, and then a result for each.
trait Slots<T>: Copy {
    fn load(self, slot: u32) -> T;
    fn store(self, slot: u32, value: T);
}

type Cells<T> = [DeviceAtomic<T, Block, Shared>; 2 * WARPS as usize];

impl<T: Value> Slots<T> for &Cells<T> {
    #[inline(always)]
    #[track_caller]
    fn load(self, slot: u32) -> T {
        self[slot as usize].load(Relaxed)
    }

    #[inline(always)]
    #[track_caller]
    fn store(self, slot: u32, value: T) {
        self[slot as usize].store(value, Relaxed);
    }
}

/// Slots that need no set-up, for a type of which any bits are a value. Threads that are at different
/// calls get wrong numbers from them, and nothing worse.
#[derive(Clone, Copy)]
struct Words<T>(SelectedBlock, PhantomData<T>);

impl<T: Value> Words<T> {
    const WORDS: u32 = size_of::<BitsOf<T>>().div_ceil(4) as u32;

    #[inline(always)]
    #[track_caller]
    fn of(item: Item) -> Option<Self> {
        let block =
            item.real_block::<SelectedBlock>().filter(|_| T::__Repr::tag_if_partial().is_none())?;
        Some(Self(block, PhantomData))
    }

    #[inline(always)]
    #[track_caller]
    fn cell(self, index: u32) -> impl Word<Bits = u32> {
        let totals = self.0.static_shared::<Totals, ThreadBlock>();
        // SAFETY: the memory is the block's, and is only accessed atomically.
        unsafe { platform::word::<u32, Block, Shared>(&raw mut (*totals)[index as usize]) }
    }
}

impl<T: Value> Slots<T> for Words<T> {
    #[inline(always)]
    #[track_caller]
    fn load(self, slot: u32) -> T {
        let mut bits = 0;
        for word in 0..Self::WORDS {
            let index = 2 * WARPS * word + slot;
            let part = match self.0.read_total(index) {
                Some(part) => part,
                None => self.cell(index).load(Relaxed),
            };
            bits |= u128::from(part) << (32 * word);
        }
        // SAFETY: `of` has checked that any bits are a value.
        unsafe { decode(Bits::narrow(bits)) }
    }

    #[inline(always)]
    #[track_caller]
    fn store(self, slot: u32, value: T) {
        for word in 0..Self::WORDS {
            let (index, part) =
                (2 * WARPS * word + slot, (encode(value).widen() >> (32 * word)) as u32);
            if !self.0.write_total(index, part) {
                self.cell(index).store(part, Relaxed);
            }
        }
    }
}
