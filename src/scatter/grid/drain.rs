//! Summing the lists, once every block has appended to them. One block sums each list, in shared memory.

use super::GridScatter;
use super::batch::Batch;
use super::hot::Hot;
use super::lists::{List, Lists};
use super::sink::Sink;
use crate::scatter::arena::Arena;
use crate::scatter::copies::Copies;
use crate::scatter::target::{Merge, Part};
use core::ops::Range;

/// Divides the arena between a hot table and the copies. A cell that is rare among all the updates can
/// still have a third of its bucket's, which is slow unless the hardware merges conflicts.
#[inline(always)]
fn divide<O, C: Merge<O>>(arena: Arena) -> (Hot<O, C>, Arena) {
    let bytes = if Copies::<O, C>::is_fast_under_conflicts(arena) { 0 } else { arena.bytes / 12 };
    Hot::fit(arena, bytes, 32, 0)
}

/// The most cells in a bucket that a block can sum.
#[inline(always)]
pub fn width<O, C: Merge<O>>(arena: Arena) -> u32 {
    Copies::<O, C>::room(divide::<O, C>(arena).1)
}

/// Sums and applies this block's share of the lists. It uses all of `arena`.
#[inline(always)]
pub fn all<O, C: Merge<O>>(
    lists: &Lists<'_, O, C>,
    scatter: GridScatter<'_>,
    arena: Arena,
    sink: &Sink<'_, O, C>,
) {
    let item = scatter.item();
    let (mut bucket, blocks) =
        (item.block_index() as u32, item.range().grid().into_iter().product());
    while bucket < lists.buckets() {
        // SAFETY: the bucket is in range.
        let list = unsafe { lists.list(bucket) };
        let range = lists.cells_of(bucket, sink.cells.len());
        // Clearing and reading the copies would cost more than a short list's own atomics.
        if u64::from(list.len()) * 4 > (range.len() * C::PARTS) as u64
            && range.len() <= width::<O, C>(arena) as usize
        {
            sum(arena, &list, range, sink);
        } else {
            arena.for_each_in_share(
                list.len(),
                #[inline(always)]
                |place| {
                    // SAFETY: the place is in the list.
                    let (key, partial) = unsafe { list.get(place) };
                    sink.apply(Part::of::<O, C>(key as usize), partial);
                },
            );
        }
        bucket = bucket.saturating_add(blocks);
    }
}

/// Sums a list that is not empty. Its cells are `range`, and are no more than the [`width`].
#[inline(always)]
fn sum<O, C: Merge<O>>(
    arena: Arena,
    list: &List<'_, O, C>,
    range: Range<usize>,
    sink: &Sink<'_, O, C>,
) {
    let (first, cells) = (range.start, &sink.cells[range]);
    let (mut hot, rest) = divide::<O, C>(arena);
    let threads = arena.threads();
    let (len, first_key) = (list.len(), (first * C::PARTS) as u32);
    // SAFETY: there is room for a copy of every part of `cells`, and `through` clears them. Past the end of the
    // list, a thread reads its last entry.
    unsafe {
        let copies = Copies::<O, C>::new(arena, arena.bytes - rest.bytes, cells.len() as u32, 1);
        sink.only_for(arena, cells).through(
            &copies,
            |index| first + index,
            #[inline(always)]
            || {
                let mut start = 0;
                while start < len {
                    let next = start + arena.thread();
                    let place = |at: usize| next + at as u32 * threads;
                    let mut batch = Batch::of_entries(
                        cells,
                        #[inline(always)]
                        |at| {
                            let (key, partial) = list.get(place(at).min(len - 1));
                            (key.wrapping_sub(first_key), partial)
                        },
                        |at| place(at) < len,
                    );
                    if start == 0 && copies.needs_merged_lanes() {
                        hot.elect(&batch, cells.len() as u32);
                    }
                    hot.absorb(
                        &mut batch,
                        #[inline(always)]
                        |part| copies.place(part),
                    );
                    start += Batch::<O, C>::LEN as u32 * threads;
                }
                hot.flush(
                    cells,
                    #[inline(always)]
                    |part, total| sink.apply(Part { index: first + part.index, ..part }, total),
                );
            },
        );
    }
    arena.barrier();
}
