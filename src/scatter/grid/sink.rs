//! Where a block's totals go. That is the cells, except for sums of `f16` and `bf16`, which go to an `f32`
//! total for each cell until every block has finished.

use super::GridScatter;
use crate::bits::Bits;
use crate::scatter::reduction::{Add, Reduction};
use crate::scatter::target::{Merge, Part};
use crate::scope::Device;
use crate::space::Global;
use crate::{DeviceAtomic, Ordering::Relaxed};
use core::marker::PhantomData;

pub struct Sink<'a, O, C> {
    pub cells: &'a [C],
    totals: &'a [DeviceAtomic<f32, Device, Global>],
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
        Self { cells, totals, operation: PhantomData }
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
