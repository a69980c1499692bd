//! Picks a grid scatter's strategy from the number of cells, and routes each update.
//!
//! | Cells that fit in shared memory | An update goes to |
//! |---|---|
//! | all | the block's copies |
//! | under half, and there is scratch memory | the hot table, else its bucket's list, else its cell |
//! | any other number | the hot table, else a copy if the block keeps one of its cell, else its cell |

use super::GridScatter;
use super::batch::{Batch, have_keys, part_of};
use super::drain;
use super::hot::Hot;
use super::lists::Lists;
use super::share::{Share, Updates};
use super::sink::Sink;
use crate::scatter::Dynamic;
use crate::scatter::arena::Arena;
use crate::scatter::bounds::cell_at;
use crate::scatter::copies::Copies;
use crate::scatter::memory::{ArenaSource, Request};
use crate::scatter::table::{Sample, Table};
use crate::scatter::target::{Merge, Part};
use core::panic::Location;

/// A block elects its hot cells again after this many batches, so that it follows a change in the indices.
const ROUND: u32 = 16;

#[inline(always)]
#[track_caller]
pub fn run<O, C: Merge<O>>(
    scatter: GridScatter<'_>,
    cells: &[C],
    len: usize,
    update: impl Updates<O, C>,
) {
    const {
        assert!(
            !C::IS_IN_SHARED,
            "device-atomic: a `GridScatter` cannot update shared memory; use `scatter::add` for one block's cells"
        );
    }
    assert!(len as u64 <= 1 << 63, "a scatter takes at most 2^63 updates");
    let (sink, caller) = (Sink::open(scatter, cells), Some(Location::caller()));
    let (item, mut request) = (scatter.item(), Request::of(cells));
    request.tag ^= (len as u64).rotate_left(16);
    request.updates = len as u64 / item.range().len().max(1);
    if C::SUMS_IN_F32 {
        scatter.grid.barrier();
    }
    Dynamic(item).with_arena::<C::Bits, _, _>(
        request,
        #[inline(always)]
        |arena| {
            let share = Share::new(item, arena, len, update, caller);
            if cells.len() as u64 <= Copies::<O, C>::room(arena).into() {
                into_copies(arena, &sink, share);
            } else if !arena.is_shared() {
                into_table(arena, &sink, share);
            } else if have_keys(cells) {
                into_many(scatter, arena, request, &sink, share);
            } else {
                one_by_one(
                    cells,
                    share,
                    #[inline(always)]
                    |_, part, partial| sink.apply(part, partial),
                );
            }
        },
    );
    sink.close(scatter);
}

#[inline(always)]
fn one_by_one<O, C: Merge<O>>(
    cells: &[C],
    mut share: Share<impl Updates<O, C>>,
    put: impl Fn(&C, Part, C::Partial),
) {
    while !share.is_done() {
        let Some((index, value)) = share.step() else { continue };
        let cell = cell_at(cells, index, share.caller);
        cell.split(
            value,
            #[inline(always)]
            |word, partial| put(cell, Part { index, word }, partial),
        );
    }
}

/// There must be room for a copy of every cell.
#[inline(always)]
fn into_copies<O, C: Merge<O>>(
    arena: Arena,
    sink: &Sink<'_, O, C>,
    mut share: Share<impl Updates<O, C>>,
) {
    let copies = Copies::<O, C>::of_first(arena, sink.cells.len() as u32);
    copies.clear();
    arena.barrier();
    // SAFETY: the copies are cleared, and there is one for every part of the cells.
    unsafe {
        if arena.is_shared() {
            let needs_merged_lanes = copies.needs_merged_lanes();
            while !share.is_done() {
                let mut batch = Batch::take(sink.cells, &mut share);
                if !Copies::<O, C>::is_fast_under_conflicts(arena) {
                    batch.merge_repeats();
                }
                if needs_merged_lanes {
                    batch.merge_runs(arena);
                }
                batch.for_each(
                    #[inline(always)]
                    |_, cell, key, partial| copies.merge(cell, part_of::<O, C>(key), partial),
                );
            }
        } else {
            // A CPU overlaps the loads by itself.
            let copies = copies.private();
            one_by_one(
                sink.cells,
                share,
                #[inline(always)]
                |cell, part, partial| copies.merge(cell, part, partial),
            );
        }
        arena.barrier();
        copies.flush(
            sink.cells,
            #[inline(always)]
            |part, total| sink.apply(part, total),
        );
    }
}

/// The strategy of a host thread whose copies would not fit.
#[inline(always)]
fn into_table<O, C: Merge<O>>(
    arena: Arena,
    sink: &Sink<'_, O, C>,
    share: Share<impl Updates<O, C>>,
) {
    let (table, sample) = (Table::<O, C>::fit(arena), Sample::new(0));
    let apply = |part, total| sink.apply(part, total);
    table.clear();
    // SAFETY: the table is cleared.
    unsafe {
        one_by_one(sink.cells, share, |cell, part, partial| {
            table.offer(cell, part, partial, sample.may_evict(), apply)
        });
        table.flush(apply);
    }
}

#[inline(always)]
fn into_many<O, C: Merge<O>>(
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
    let is_fast = Copies::<O, C>::is_fast_under_conflicts(arena);
    let sixty_fourths = match (mostly_fit, is_fast) {
        (true, true) => 1,
        (true, false) => 3,
        (false, true) => 7,
        (false, false) => 24,
    };
    let hot_bytes = arena.bytes / 64 * sixty_fourths;
    let (hot, rest) = Hot::<O, C>::fit(arena, hot_bytes, copies, block);
    let mut lists = Lists::fit(scatter, rest, cells, drain::width::<O, C>(arena));
    if !mostly_fit && lists.have_room() {
        // SAFETY: the lists have room, and are cleared before they are used. `in_rounds` keeps the
        // block's threads together.
        unsafe {
            lists.clear(scatter, request.tag);
            scatter.grid.barrier();
            assert!(
                lists.tag() == request.tag,
                "every thread of the launch must scatter with the same cells and length"
            );
            in_rounds(
                arena,
                hot,
                sink,
                share,
                #[inline(always)]
                |batch| lists.append(batch, sink),
            );
            scatter.grid.barrier();
            return drain::all(&lists, scatter, arena, sink);
        }
    }

    // Even copies that get less than an update each pay, as their totals go to memory side by side.
    let pays = cells / 32 <= width && request.updates >= u64::from(cells / 4 / arena.threads());
    let kept = if pays { Copies::<O, C>::room(rest) } else { 0 };
    let copies = Copies::<O, C>::of_first(rest, kept);
    // Each block keeps a different window of the cells, which may wrap round. Otherwise all the atomics would
    // go to the same few lines of memory.
    let first =
        ((u64::from(block.wrapping_mul(0x9e37_79b9)) * u64::from(cells)) >> 32) as u32 & !31;
    let shifted = |index: usize, by: u32| {
        (index as u32).checked_sub(by).unwrap_or_else(|| index as u32 + (cells - by)) as usize
    };
    copies.clear();
    arena.barrier();
    // SAFETY: the copies are cleared, and there are `kept` cells in the window.
    unsafe {
        in_rounds(
            arena,
            hot,
            sink,
            share,
            #[inline(always)]
            |mut batch| {
                batch.for_each(
                    #[inline(always)]
                    |_, cell, key, partial| {
                        let part = part_of::<O, C>(key);
                        match shifted(part.index, first) {
                            index if index < kept as usize => {
                                copies.merge(cell, Part { index, ..part }, partial)
                            }
                            _ => sink.apply(part, partial),
                        }
                    },
                );
            },
        );
        arena.barrier();
        copies.flush_to(
            sink.cells,
            |index| shifted(index, cells - first),
            #[inline(always)]
            |part, total| sink.apply(part, total),
        );
    }
}

/// Passes `route` what the hot table leaves of each batch, in all the block's threads together.
#[inline(always)]
fn in_rounds<'a, O, C: Merge<O>>(
    arena: Arena,
    mut hot: Hot<O, C>,
    sink: &Sink<'a, O, C>,
    mut share: Share<impl Updates<O, C>>,
    mut route: impl FnMut(Batch<'a, O, C>),
) {
    while !share.is_done() {
        let mut taken = 0;
        while taken < ROUND && !share.is_done() {
            let mut batch = Batch::take(sink.cells, &mut share);
            batch.merge_runs(arena);
            if taken == 0 {
                hot.elect(&mut batch, sink.cells.len() as u32);
            }
            hot.absorb(&mut batch);
            route(batch);
            taken += 1;
        }
        hot.flush(
            sink.cells,
            #[inline(always)]
            |part, total| sink.apply(part, total),
        );
    }
}
