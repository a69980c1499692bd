//! Picks a grid scatter's strategy from the number of cells. Those for cells that fit in a block's memory, and
//! for a host thread, are here. The rest are in [`many`].

use super::batch::{Batch, have_keys};
use super::feed::Feed;
use super::share::{Share, Updates};
use super::sink::Sink;
use super::{GridScatter, many};
use crate::scatter::Dynamic;
use crate::scatter::arena::Arena;
use crate::scatter::bounds::cell_at;
use crate::scatter::copies::Copies;
use crate::scatter::memory::{ArenaSource, Request};
use crate::scatter::table::{Sample, Table};
use crate::scatter::target::{Merge, Part};
use core::panic::Location;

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
            let share = Share::new(item, len, Batch::<O, C>::STEPS, update, caller);
            if cells.len() as u64 <= Copies::<O, C>::room(arena).into() {
                into_copies(arena, &sink, share);
            } else if !arena.is_shared() {
                into_table(arena, &sink, share);
            } else if have_keys(cells) {
                many::run(scatter, arena, request, &sink, share);
            } else {
                one_by_one(
                    arena,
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
    arena: Arena,
    cells: &[C],
    mut share: Share<impl Updates<O, C>>,
    put: impl Fn(&C, Part, C::Partial),
) {
    while arena.thread() < share.left() {
        // SAFETY: the number is in the range.
        let update = unsafe { share.get(arena.thread(), 0) };
        share.advance(arena.threads());
        let Some((index, value)) = update else { continue };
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
    share: Share<impl Updates<O, C>>,
) {
    let copies = Copies::<O, C>::of_first(arena, sink.cells.len() as u32);
    // SAFETY: `through` clears the copies, and there is one for every part of the cells.
    unsafe {
        sink.through(
            &copies,
            |index| index,
            #[inline(always)]
            || {
                if !arena.is_shared() {
                    // A CPU overlaps the loads by itself.
                    let copies = copies.private();
                    return one_by_one(
                        arena,
                        sink.cells,
                        share,
                        #[inline(always)]
                        |cell, part, partial| copies.merge(cell, part, partial),
                    );
                }
                let needs_merged_lanes = copies.needs_merged_lanes();
                let mut feed = Feed::new(sink.cells, arena, share);
                while !feed.is_empty() {
                    let mut batch = feed.next();
                    feed.refill();
                    if !Copies::<O, C>::is_fast_under_conflicts(arena) && batch.repeats() {
                        batch.merge_repeats();
                    }
                    if needs_merged_lanes {
                        batch.merge_runs(arena);
                    }
                    batch.for_each(
                        #[inline(always)]
                        |_, cell, key, partial| {
                            copies.merge(cell, Part::of::<O, C>(key as usize), partial)
                        },
                    );
                }
            },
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
        one_by_one(arena, sink.cells, share, |cell, part, partial| {
            table.offer(cell, part, partial, sample.may_evict(), apply)
        });
        table.flush(apply);
    }
}
