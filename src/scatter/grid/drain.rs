//! Summing the lists, once every block has appended to them. One block sums each list, in shared memory.

use super::GridScatter;
use super::batch::{Batch, part_of};
use super::hot::Hot;
use super::lists::Lists;
use super::sink::Sink;
use crate::scatter::arena::Arena;
use crate::scatter::copies::Copies;
use crate::scatter::target::{Merge, Part};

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
    while let Some((len, entry)) = lists.list(bucket) {
        let range = lists.cells_of(bucket, sink.cells.len());
        let (first, cells) = (range.start, &sink.cells[range]);
        // Clearing and reading the copies would cost more than a short list's own atomics.
        if u64::from(len) * 4 > (cells.len() * C::PARTS) as u64
            && cells.len() <= width::<O, C>(arena) as usize
        {
            let offset = (first * C::PARTS) as u32;
            sum(
                arena,
                cells,
                len,
                #[inline(always)]
                |place| {
                    let (key, partial) = entry(place);
                    (key.wrapping_sub(offset), partial)
                },
                #[inline(always)]
                |part, total| sink.apply(Part { index: first + part.index, ..part }, total),
            );
        } else {
            arena.for_each_in_share(
                len,
                #[inline(always)]
                |place| {
                    let (key, partial) = entry(place);
                    sink.apply(part_of::<O, C>(key), partial);
                },
            );
        }
        bucket = bucket.saturating_add(blocks);
    }
}

/// Sums `len` entries for `cells`, which are no more than the [`width`].
#[inline(always)]
fn sum<O, C: Merge<O>>(
    arena: Arena,
    cells: &[C],
    len: u32,
    entry: impl Fn(u32) -> (u32, C::Partial),
    apply: impl Fn(Part, C::Partial) + Copy,
) {
    let (mut hot, rest) = divide::<O, C>(arena);
    let (copies, threads) = (Copies::<O, C>::of_first(rest, cells.len() as u32), arena.threads());
    copies.clear();
    arena.barrier();
    let mut start = 0;
    while start < len {
        let next = start + arena.thread();
        let place = |at: usize| next + at as u32 * threads;
        let mut batch = Batch::of_entries(
            cells,
            #[inline(always)]
            |at| entry(place(at)),
            |at| place(at) < len,
        );
        if start == 0 && copies.needs_merged_lanes() {
            hot.elect(&mut batch, cells.len() as u32);
        }
        hot.absorb(&mut batch);
        // SAFETY: the copies are cleared, and there is one for every part of the cells.
        batch.for_each(
            #[inline(always)]
            |_, cell, key, partial| unsafe { copies.merge(cell, part_of::<O, C>(key), partial) },
        );
        start += Batch::<O, C>::LEN as u32 * threads;
    }
    hot.flush(cells, apply);
    arena.barrier();
    // SAFETY: the copies are cleared.
    unsafe { copies.flush(cells, apply) };
    arena.barrier();
}
