//! The strategy for far more cells than fit in shared memory.
//!
//! The cells are divided into buckets that do fit, and each bucket has a list in scratch memory. A block
//! sorts a *tile* of updates, one batch from each thread, by bucket. It then appends each bucket's updates
//! to that list in one piece, so that its writes coalesce.

use super::GridScatter;
use super::batch::{Batch, MOST, unrolled};
use super::sink::Sink;
use crate::bits::{Bits, Op};
use crate::contract::Platform;
use crate::platform::Selected;
use crate::scatter::arena::{Arena, Slot};
use crate::scatter::target::{Merge, Part};
use crate::scope::Device;
use crate::space::Global;
use crate::{DeviceAtomic, Ordering::Relaxed};
use core::marker::PhantomData;
use core::mem;
use core::ops::Range;

/// How many buckets a thread looks after. With more, a tile would have too few updates for each bucket.
const BUCKETS_EACH: usize = 2;

/// A key and its partial.
type Update<P> = (u32, P);

/// An update as a list holds it. The key and a partial of 4 bytes share the first word, and a larger
/// partial has the second.
type Entry = [u64; 2];

/// Returns `number`. Without this the compiler works out every address before the caller's loop, and runs out
/// of registers.
#[inline(always)]
fn hidden(number: u32) -> u32 {
    Selected::opaque(number.into()) as u32
}

/// The words that a block has for each bucket.
#[derive(Clone, Copy)]
enum Column {
    /// How many of the tile's updates are in the bucket.
    Count,
    /// Where they start in the sorted tile.
    Start,
    /// What to add to a place in the sorted tile, to get the place in the list.
    Shift,
}

/// In shared memory it is laid out as each bucket's three columns, a count of all the updates that the
/// block has sorted, and the sorted tile. In scratch memory it is a tag, each list's length, and the lists.
pub struct Lists<'a, O, C> {
    arena: Arena,
    scratch: &'a [DeviceAtomic<u64, Device, Global>],
    /// The most updates in a tile.
    tile: u32,
    buckets: u32,
    /// A cell's bucket is its index times this, over 2^32.
    scale: u32,
    /// The word of the scratch memory at which the lists start.
    first: u32,
    /// The most entries in a list.
    room: u32,
    /// The count of sorted updates before the current tile. It wraps.
    sorted: u32,
    target: PhantomData<(O, C)>,
}

impl<'a, O, C: Merge<O>> Lists<'a, O, C> {
    const WORDS: usize = if size_of::<C::Partial>() <= 4 { 1 } else { 2 };

    /// `width` is how many cells a block can sum at once, and is less than `cells`.
    #[inline(always)]
    pub fn fit(scatter: GridScatter<'a>, arena: Arena, cells: u32, width: u32) -> Self {
        let (range, scratch) = (scatter.item().range(), scatter.scratch);
        let tile = range.block_len() * Batch::<O, C>::LEN as u32;
        let spare = arena.bytes.saturating_sub(tile * 8 * Self::WORDS as u32 + 8);
        let most = BUCKETS_EACH as u32 * arena.threads();
        // Each block gets the same number of buckets, if there is room for that.
        let needed = cells.div_ceil(width.saturating_sub(1).max(1)).min(most);
        let even = needed.next_multiple_of(range.grid().into_iter().product::<u32>().max(1));
        let buckets = even.min(most).min(spare / 12).min(cells - 1);
        // Whole multiples of 4 words keep each list aligned to a sector of memory.
        let first = (1 + buckets).next_multiple_of(4);
        let entries = ((scratch.len().saturating_sub(first as usize) / Self::WORDS) as u64)
            .min(1 << 31) as u32;
        // Where a bucket is too wide to sum, its list only brings updates to the same lines together.
        // The cells of an exact sum are too far apart for that.
        let is_useless = C::PARTS > 1 && cells / buckets.max(1) > width;
        let room = if is_useless { 0 } else { entries.checked_div(buckets).unwrap_or(0) & !3 };
        let scale = ((u64::from(buckets) << 32) / u64::from(cells.max(1))) as u32;
        Self { arena, scratch, tile, buckets, scale, first, room, sorted: 0, target: PhantomData }
    }

    /// Whether both memories are large enough, and a partial is small enough to be worth copying.
    #[inline(always)]
    pub fn have_room(&self) -> bool {
        size_of::<C::Partial>() <= 8 && self.room > 0
    }

    /// Empties the lists. The grid must then pass a barrier.
    ///
    /// # Safety
    ///
    /// They must [have room](Self::have_room).
    #[inline(always)]
    pub unsafe fn clear(&self, scatter: GridScatter<'_>, tag: u64) {
        for at in scatter.item().grid_stride(1 + self.buckets as usize) {
            self.scratch[at].store(if at == 0 { tag } else { 0 }, Relaxed);
        }
        // SAFETY: the bucket is in range.
        self.arena.for_each_in_share(self.buckets, |at| unsafe {
            self.column(Column::Count, at).store(0);
            self.column(Column::Start, at).store(0);
        });
        self.arena.for_each_in_share(1, |_| self.total().store(0));
    }

    /// The tag that the grid's first thread passed to [`clear`](Self::clear).
    #[inline(always)]
    pub fn tag(&self) -> u64 {
        self.scratch[0].load(Relaxed)
    }

    /// Sorts the block's batches by bucket, and reserves their places in the lists.
    ///
    /// # Safety
    ///
    /// The lists must have been cleared, and every thread of the block must call this together.
    #[inline(always)]
    pub unsafe fn sort(&mut self, batch: &Batch<'_, O, C>) {
        (self.tile, self.buckets) = (hidden(self.tile), hidden(self.buckets));
        let (thread, threads) =
            (hidden(self.arena.thread()), self.tile / Batch::<O, C>::LEN as u32);
        let mine = |at: usize| thread + at as u32 * threads;
        let (arena, mut ranks) = (self.arena, [0_u32; MOST]);
        // SAFETY: `bucket` stays in range, and each place is checked against the size of a tile. Each
        // word is written before a barrier, and read after it.
        unsafe {
            batch.for_each(
                #[inline(always)]
                |at, _, key, _| {
                    ranks[at] =
                        self.column(Column::Count, self.bucket(key)).rmw(Op::Add, 1, Relaxed);
                },
            );
            arena.barrier();
            let mut ends = [0; BUCKETS_EACH];
            unrolled(
                BUCKETS_EACH,
                #[inline(always)]
                |at| {
                    if mine(at) < self.buckets {
                        ends[at] = self.reserve(mine(at));
                    }
                },
            );
            arena.barrier();
            let starts = batch.map_keys(
                0,
                #[inline(always)]
                |key| self.column(Column::Start, self.bucket(key)).load(),
            );
            batch.for_each(
                #[inline(always)]
                |at, _, key, partial| {
                    let place = starts[at].wrapping_add(ranks[at]).min(self.tile - 1);
                    let entry = Self::pack(key, partial);
                    (0..Self::WORDS).for_each(|word| self.staged(place, word).store(entry[word]));
                },
            );
            // Only now does a thread wait for the lists' lengths.
            unrolled(
                BUCKETS_EACH,
                #[inline(always)]
                |at| {
                    if mine(at) < self.buckets {
                        let (end, start) = (
                            ends[at].min(self.room.into()) as u32,
                            self.column(Column::Start, mine(at)).load(),
                        );
                        self.column(Column::Shift, mine(at)).store(end.wrapping_sub(start));
                    }
                },
            );
        }
    }

    /// Finds room for the bucket's updates, in the sorted tile and in its list. Returns the place in the list.
    ///
    /// # Safety
    ///
    /// The bucket must be in range, and the lists must have been cleared.
    #[inline(always)]
    unsafe fn reserve(&self, bucket: u32) -> u64 {
        // SAFETY: the caller's promise.
        let column = |column| unsafe { self.column(column, bucket) };
        let count = column(Column::Count).load();
        if count == 0 {
            return 0;
        }
        // SAFETY: `fit` has checked that there is room for the lengths.
        let end = unsafe { self.scratch.get_unchecked(1 + bucket as usize) }
            .fetch_add(count.into(), Relaxed);
        let start = self.total().rmw::<u32>(Op::Add, count, Relaxed);
        column(Column::Count).store(0);
        column(Column::Start).store(start.wrapping_sub(self.sorted));
        end
    }

    /// Copies the sorted tile to the lists, and applies what does not fit.
    ///
    /// # Safety
    ///
    /// Every thread of the block must call this together, once after each [`sort`](Self::sort).
    #[inline(always)]
    pub unsafe fn append(&mut self, sink: &Sink<'_, O, C>) {
        self.arena.barrier();
        // The next sort changes this only after its first barrier.
        let total = self.total().load();
        let len = total.wrapping_sub(mem::replace(&mut self.sorted, total)).min(self.tile);
        let (mut next, threads) =
            (hidden(self.arena.thread()), self.tile / Batch::<O, C>::LEN as u32);
        // A whole batch at once would need too many registers.
        let steps = Batch::<O, C>::LEN / 2;
        // SAFETY: the caller's promise. Each bucket and each place in a list is checked.
        unsafe {
            let read = |place| {
                let head = self.staged(place, 0).load();
                [head, if Self::WORDS == 1 { head } else { self.staged(place, 1).load() }]
            };
            while next < len {
                let mine = |at: usize| next + at as u32 * threads;
                let (mut entries, mut places, mut overflow) = ([[0; 2]; MOST], [0; MOST], 0_u32);
                unrolled(
                    steps,
                    #[inline(always)]
                    |at| entries[at] = read(mine(at).min(len - 1)),
                );
                unrolled(
                    steps,
                    #[inline(always)]
                    |at| {
                        places[at] = mine(at).wrapping_add(
                            self.column(Column::Shift, self.bucket(entries[at][0] as u32)).load(),
                        );
                    },
                );
                unrolled(
                    steps,
                    #[inline(always)]
                    |at| {
                        if mine(at) < len && places[at] < self.room {
                            let words =
                                self.listed(self.bucket(entries[at][0] as u32), places[at], 1);
                            (0..Self::WORDS)
                                .for_each(|word| words[word].store(entries[at][word], Relaxed));
                        }
                        overflow |= u32::from(mine(at) < len && places[at] >= self.room) << at;
                    },
                );
                while overflow != 0 {
                    let (key, partial) =
                        Self::unpack(read(mine(overflow.trailing_zeros() as usize)));
                    sink.apply(Part::of::<O, C>(key as usize), partial);
                    overflow &= overflow - 1;
                }
                next = mine(steps);
            }
        }
    }

    #[inline(always)]
    pub fn buckets(&self) -> u32 {
        self.buckets
    }

    /// # Safety
    ///
    /// The lists must [have room](Self::have_room), and the bucket must be in range.
    #[inline(always)]
    pub unsafe fn list(&self, bucket: u32) -> List<'a, O, C> {
        let len = self.scratch[1 + bucket as usize].load(Relaxed).min(self.room.into()) as u32;
        // SAFETY: the caller's promise.
        List { words: unsafe { self.listed(bucket, 0, len) }, target: PhantomData }
    }

    /// The indices in a bucket, out of `cells`.
    #[inline(always)]
    pub fn cells_of(&self, bucket: u32, cells: usize) -> Range<usize> {
        let first = |bucket: u32| {
            (u64::from(bucket) << 32).div_ceil(self.scale.max(1).into()).min(cells as u64) as usize
        };
        first(bucket)..first(bucket + 1)
    }

    #[inline(always)]
    fn bucket(&self, key: u32) -> u32 {
        let index = Part::of::<O, C>(key as usize).index as u64;
        (((index * u64::from(self.scale)) >> 32) as u32).min(self.buckets - 1)
    }

    #[inline(always)]
    fn pack(key: u32, partial: C::Partial) -> Entry {
        let halves = partial.as_ref().iter().enumerate();
        let bits = halves.fold(0, |all, (at, bits)| all | (bits.widen() as u64) << (32 * at % 64));
        [u64::from(key) | bits << 32, bits]
    }

    #[inline(always)]
    fn unpack([head, tail]: Entry) -> (u32, C::Partial) {
        let (bits, mut partial) = (if Self::WORDS == 1 { head >> 32 } else { tail }, C::empty());
        for (at, element) in partial.as_mut().iter_mut().enumerate() {
            *element = Bits::narrow((bits >> (32 * at % 64)).into());
        }
        (head as u32, partial)
    }

    /// # Safety
    ///
    /// `place` must be less than the size of a tile, and `word` less than the words of an entry.
    #[inline(always)]
    unsafe fn staged(&self, place: u32, word: usize) -> Slot<u64> {
        // SAFETY: the caller's promise, and `fit` has checked the arena's size.
        unsafe {
            self.arena
                .slot((12 * self.buckets + 4).next_multiple_of(8), word as u32 * self.tile + place)
        }
    }

    /// # Safety
    ///
    /// The bucket must be in range.
    #[inline(always)]
    unsafe fn column(&self, column: Column, bucket: u32) -> Slot<u32> {
        // SAFETY: the caller's promise, and `fit` has checked the arena's size.
        unsafe { self.arena.slot(0, 3 * bucket + column as u32) }
    }

    #[inline(always)]
    fn total(&self) -> Slot<u32> {
        // SAFETY: `fit` has checked the arena's size.
        unsafe { self.arena.slot(0, 3 * self.buckets) }
    }

    /// # Safety
    ///
    /// The bucket must be in range, and the `len` entries from `place` on within the room of a list.
    #[inline(always)]
    unsafe fn listed(
        &self,
        bucket: u32,
        place: u32,
        len: u32,
    ) -> &'a [DeviceAtomic<u64, Device, Global>] {
        let start = self.first as usize + (bucket * self.room + place) as usize * Self::WORDS;
        // SAFETY: the caller's promise, and `fit` has checked the scratch memory's size.
        unsafe { self.scratch.get_unchecked(start..start + len as usize * Self::WORDS) }
    }
}

/// The entries that the blocks have appended for one bucket.
pub struct List<'a, O, C> {
    words: &'a [DeviceAtomic<u64, Device, Global>],
    target: PhantomData<(O, C)>,
}

impl<O, C: Merge<O>> List<'_, O, C> {
    const WORDS: usize = Lists::<O, C>::WORDS;

    #[inline(always)]
    pub fn len(&self) -> u32 {
        (self.words.len() / Self::WORDS) as u32
    }

    /// # Safety
    ///
    /// `place` must be less than the length.
    #[inline(always)]
    pub unsafe fn get(&self, place: u32) -> Update<C::Partial> {
        // SAFETY: the caller's promise.
        let word = |at| unsafe { self.words.get_unchecked(place as usize * Self::WORDS + at) };
        let head = word(0).load(Relaxed);
        Lists::<O, C>::unpack([head, if Self::WORDS == 1 { head } else { word(1).load(Relaxed) }])
    }
}
