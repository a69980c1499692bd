//! A block's strategies for more cells than fit in its shared memory. An update goes to the hot table if that
//! has its cell, and else:
//!
//! | Cells that fit | To |
//! |---|---|
//! | under half, and there is scratch memory | its bucket's list, else its cell |
//! | any other number | a copy, if the block keeps one of its cell, else its cell |

use super::batch::Batch;
use super::feed::Feed;
use super::hot::Hot;
use super::lists::Lists;
use super::share::{Share, Updates};
use super::sink::Sink;
use super::{GridScatter, drain};
use crate::scatter::arena::Arena;
use crate::scatter::copies::Copies;
use crate::scatter::memory::Request;
use crate::scatter::partials::Place;
use crate::scatter::target::{Merge, Part};

/// A block elects its hot cells again after this many batches, so that it follows a change in the indices.
const ROUND: u32 = 16;

/// Cells of up to this many bytes are taken to stay in the L2 cache.
const CACHED_BYTES: usize = 16 << 20;

/// The cells must [have keys](super::batch::have_keys).
#[inline(always)]
pub fn run<O, C: Merge<O>>(
    scatter: GridScatter<'_>,
    arena: Arena,
    request: Request,
    sink: &Sink<'_, O, C>,
    share: Share<impl Updates<O, C>>,
) {
    let (cells, width) = (sink.cells.len() as u32, Copies::<O, C>::room(arena));
    let (mostly_fit, block) = (cells / 2 <= width, scatter.item().block_index() as u32);
    // Adjacent lanes seldom have the same wide row, so that needs no copies.
    let copies = if size_of::<C::Partial>() > 8 { 1 } else { 8 };
    let sixty_fourths = match (mostly_fit, Copies::<O, C>::is_fast_under_conflicts(arena)) {
        (true, true) => 1,
        (true, false) => 3,
        (false, true) => 7,
        (false, false) if cells / 8 <= width => 12,
        (false, false) => 24,
    };
    let (hot, rest) = Hot::<O, C>::fit(arena, arena.bytes / 64 * sixty_fourths, copies, block);
    let lists = Lists::fit(scatter, rest, cells, drain::width::<O, C>(arena));
    if !mostly_fit && lists.have_room() {
        // SAFETY: the lists have room.
        return unsafe { into_lists(scatter, (arena, request.tag), hot, lists, sink, share) };
    }
    // Even copies that get less than an update each pay, as their totals go to memory side by side.
    let pays = cells / 32 <= width && request.updates >= u64::from(cells / 4 / arena.threads());
    let kept = if pays { Copies::<O, C>::room(rest) } else { 0 };
    // Each block keeps a different window of the cells, which may wrap round. Otherwise all the atomics would
    // go to the same few lines of memory.
    let first =
        ((u64::from(block.wrapping_mul(0x9e37_79b9)) * u64::from(cells)) >> 32) as u32 & !31;
    // SAFETY: that many cells fit after the hot table, and they are fewer than the cells.
    unsafe {
        let window = Copies::new(arena, arena.bytes - rest.bytes, kept, 1);
        into_window(hot, &window, first, sink, share);
    }
}

/// `tag` is the request's.
///
/// # Safety
///
/// The lists must [have room](Lists::have_room).
#[inline(always)]
unsafe fn into_lists<O, C: Merge<O>>(
    scatter: GridScatter<'_>,
    (arena, tag): (Arena, u64),
    hot: Hot<O, C>,
    mut lists: Lists<'_, O, C>,
    sink: &Sink<'_, O, C>,
    share: Share<impl Updates<O, C>>,
) {
    let (is_cached, mut sorts) = (size_of_val(sink.cells) <= CACHED_BYTES, false);
    // SAFETY: the caller's promise, and the lists are cleared before they are used. `in_rounds` keeps the
    // block's threads together, and they agree on `sorts`.
    unsafe {
        lists.clear(scatter, tag);
        scatter.grid.barrier();
        assert!(
            lists.tag() == tag,
            "every thread of the launch must scatter with the same cells and length"
        );
        in_rounds(
            arena,
            hot,
            sink,
            share,
            #[inline(always)]
            |mut batch, hot, feed, starts_round| {
                if starts_round {
                    // Atomics are faster than lists if they coalesce, or if the hot table leaves only some
                    // of them and those hit the cache.
                    let near = scatter.item().barrier_count(batch.is_near_neighbour(arena));
                    sorts = near <= arena.threads() / 2 && !(is_cached && hot.is_on());
                }
                if hot.is_on() {
                    hot.absorb(&mut batch, |_| Place::NONE);
                }
                match sorts {
                    true => lists.sort(&batch),
                    false => sink.apply_all(&batch),
                }
                // Any sooner, the two batches would not both fit in registers.
                feed.refill();
                if sorts {
                    lists.append(sink);
                }
            },
        );
        scatter.grid.barrier();
        drain::all(&lists, scatter, arena, sink);
    }
}

/// `window` has the copies of the cells from `first` on.
///
/// # Safety
///
/// It must be in the hot table's arena, and have fewer cells than the sink. `first` must be one of those.
#[inline(always)]
unsafe fn into_window<O, C: Merge<O>>(
    hot: Hot<O, C>,
    window: &Copies<O, C>,
    first: u32,
    sink: &Sink<'_, O, C>,
    share: Share<impl Updates<O, C>>,
) {
    let cells = sink.cells.len() as u32;
    let shifted = |index: usize, by: u32| {
        let below = (index as u32).wrapping_sub(by);
        (if (index as u32) < by { below.wrapping_add(cells) } else { below }) as usize
    };
    // SAFETY: the caller's promise, and `through` clears the copies.
    unsafe {
        sink.through(
            window,
            |index| shifted(index, cells - first),
            #[inline(always)]
            || {
                in_rounds(
                    window.partials.arena,
                    hot,
                    sink,
                    share,
                    #[inline(always)]
                    |mut batch, hot, feed, _| {
                        feed.refill();
                        hot.absorb(
                            &mut batch,
                            #[inline(always)]
                            |part| {
                                window.place_if_kept(Part {
                                    index: shifted(part.index, first),
                                    ..part
                                })
                            },
                        );
                        sink.apply_all(&batch);
                    },
                )
            },
        );
    }
}

/// Passes `route` each batch, in all the block's threads together, and elects the hot cells for each round.
/// `route` is told whether the batch is the first of a round, and must refill the feed.
#[inline(always)]
fn in_rounds<'a, O, C: Merge<O>, F: Updates<O, C>>(
    arena: Arena,
    mut hot: Hot<O, C>,
    sink: &Sink<'a, O, C>,
    share: Share<F>,
    mut route: impl FnMut(Batch<'a, O, C>, &Hot<O, C>, &mut Feed<'a, O, C, F>, bool),
) {
    let mut feed = Feed::new(sink.cells, arena, share);
    while !feed.is_empty() {
        let mut taken = 0;
        while taken < ROUND && !feed.is_empty() {
            let mut batch = feed.next();
            batch.merge_runs(arena);
            if taken == 0 {
                hot.elect(&batch, sink.cells.len() as u32);
            }
            route(batch, &hot, &mut feed, taken == 0);
            taken += 1;
        }
        hot.flush(
            sink.cells,
            #[inline(always)]
            |part, total| sink.apply(part, total),
        );
    }
}
