//! Where a block's totals go. That is the cells, except for sums of `f16` and `bf16`, which go to an `f32`
//! total for each cell until every block has finished.

use super::GridScatter;
use super::batch::{Batch, MOST, unrolled};
use crate::bits::Bits;
use crate::scatter::arena::Arena;
use crate::scatter::copies::Copies;
use crate::scatter::reduction::{Add, Reduction};
use crate::scatter::target::{Merge, Part};
use crate::scope::Device;
use crate::space::Global;
use crate::{DeviceAtomic, Ordering::Relaxed};
use core::marker::PhantomData;

pub struct Sink<'a, O, C> {
    pub cells: &'a [C],
    totals: &'a [DeviceAtomic<f32, Device, Global>],
    /// Whether [`through`](Self::through) drops totals of zero.
    skips_zeros: bool,
    operation: PhantomData<O>,
}

impl<'a, O, C: Merge<O>> Sink<'a, O, C> {
    /// The number of cells in a row.
    const ROW: usize = size_of::<C::Partial>() / size_of::<C::Bits>();

    /// The grid must pass a barrier before it applies anything, if [`Merge::SUMS_IN_F32`].
    #[inline(always)]
    #[track_caller]
    pub fn open(scatter: GridScatter<'a>, cells: &'a [C]) -> Self {
        let len = if C::SUMS_IN_F32 { cells.len() * Self::ROW } else { 0 };
        let Some(totals) = scatter.totals.get(..len) else {
            panic!(
                "a `GridScatter` needs an `f32` total for each `f16` or `bf16` cell; take the cells as a \
                 kernel parameter of atomics, or give `GridScatter::new` that many totals"
            );
        };
        for at in scatter.item().grid_stride(len) {
            totals[at].store(-0.0, Relaxed);
        }
        Self { cells, totals, skips_zeros: false, operation: PhantomData }
    }

    /// A sink for totals of `some` of the cells, which are not empty. If totals of zero are slow, it loads those
    /// cells, and drops such totals unless one is -0.0. No other add can make a cell -0.0 meanwhile. Every
    /// thread of the block calls it together.
    #[inline(always)]
    pub fn only_for(&self, arena: Arena, some: &[C]) -> Self {
        let (true, Some(item)) = (C::HAS_SLOW_ZERO, arena.item) else { return Self { ..*self } };
        let (len, mut next, mut found) = (some.len() as u32, arena.thread(), false);
        while next < len {
            // Many loads at once, as each comes from memory.
            unrolled(
                2,
                #[inline(always)]
                |_| {
                    unrolled(
                        MOST,
                        #[inline(always)]
                        |_| {
                            // SAFETY: the index is in range.
                            found |= unsafe { some.get_unchecked(next.min(len - 1) as usize) }
                                .is_negative_zero();
                            next += arena.threads();
                        },
                    )
                },
            );
        }
        Self { skips_zeros: item.barrier_count(found) == 0, ..*self }
    }

    #[inline(always)]
    pub fn apply(&self, part: Part, partial: C::Partial) {
        if const { !C::SUMS_IN_F32 } {
            return C::apply(self.cells, part, partial);
        }
        for (at, bits) in (part.index * Self::ROW..).zip(partial.as_ref()) {
            <Add as Reduction<f32>>::apply(self.totals, at, [bits.widen() as u32]);
        }
    }

    /// Applies a batch. It makes all the accesses before it waits for the result of any.
    #[inline(always)]
    pub fn apply_all(&self, batch: &Batch<'_, O, C>) {
        let mut olds = [Bits::ZERO; MOST];
        batch.for_each(
            #[inline(always)]
            |at, _, key, partial| match (C::SUMS_IN_F32, Part::of::<O, C>(key as usize)) {
                (true, part) => self.apply(part, partial),
                (false, part) => olds[at] = C::start(self.cells, part, partial),
            },
        );
        batch.for_each(
            #[inline(always)]
            |at, cell, key, partial| {
                cell.finish(Part::of::<O, C>(key as usize).word, olds[at], partial)
            },
        );
    }

    /// Clears `copies`, has `fill` merge updates into them, and applies their totals. Every thread that
    /// shares the copies calls it together.
    ///
    /// # Safety
    ///
    /// `place` must give the index in the cells of each copied cell, and the cells must have keys.
    #[inline(always)]
    pub unsafe fn through(
        &self,
        copies: &Copies<O, C>,
        place: impl Fn(usize) -> usize,
        fill: impl FnOnce(),
    ) {
        let partials = &copies.partials;
        let (arena, steps) = (partials.arena, Batch::<O, C>::LEN / 2);
        copies.clear();
        arena.barrier();
        fill();
        arena.barrier();
        let mut position = arena.thread();
        while position < partials.len {
            let mut batch = Batch::empty(self.cells);
            unrolled(
                steps,
                #[inline(always)]
                |at| {
                    if position < partials.len {
                        let part = copies.part_at(position);
                        let part = Part { index: place(part.index), ..part };
                        // SAFETY: the position is in range, and the caller promises that the part is.
                        unsafe {
                            if let Some(total) =
                                partials.total(position, self.cells, part).filter(|total| {
                                    !self.skips_zeros || total.as_ref()[0] != Bits::ZERO
                                })
                            {
                                batch.put(at, part, total);
                            }
                        }
                    }
                    position += arena.threads();
                },
            );
            self.apply_all(&batch);
        }
    }

    /// Returns once the whole grid's updates have reached the cells.
    #[inline(always)]
    #[track_caller]
    pub fn close(self, scatter: GridScatter<'_>) {
        scatter.grid.barrier();
        if const { !C::SUMS_IN_F32 } {
            return;
        }
        for index in scatter.item().grid_stride(self.cells.len()) {
            let mut partial = C::empty();
            for (total, bits) in self.totals[index * Self::ROW..].iter().zip(partial.as_mut()) {
                *bits = Bits::narrow(total.load(Relaxed).to_bits().into());
            }
            if partial.as_ref() != C::empty().as_ref() {
                C::apply(self.cells, Part { index, word: 0 }, partial);
            }
        }
        scatter.grid.barrier();
    }
}
