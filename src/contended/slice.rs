//! Float adds that use packed and vector instructions on adjacent cells.

use super::halves::{is_half, narrow_exactly};
use crate::algorithm::merge;
use crate::bits::{Format, Subnormals};
use crate::contract::{Operation, Word};
use crate::platform::{self, FloatOp};
use crate::scope::{Scope, System};
use crate::space::{Generic, Space};
use crate::value::repr::{BitsOf, FormatOf, encode};
use crate::value::wide::{WideOf, Widen, WidenNumber};
use crate::{DeviceAtomic, Float, Ordering, Value};
use core::fmt;

/// Like [`Contended`](crate::Contended), but for a slice of floats, where one instruction can add
/// to several adjacent cells. Each cell's add is atomic on its own, and does not order other
/// accesses.
///
/// No cell outside the slice changes. A NaN inside it stays a NaN, but an `f16` or `bf16` add to
/// the next cell may change its payload.
///
/// ```
/// use device_atomic::{ContendedSlice, DeviceAtomic};
///
/// let mut pixels = [0.0_f32; 8];
/// let image = ContendedSlice::new(DeviceAtomic::from_mut_slice(&mut pixels));
/// image.store_add_array(4, [0.5, 0.25, 0.0, 1.0]);
/// image.store_add(0, 2.0);
/// assert_eq!(pixels, [2.0, 0.0, 0.0, 0.0, 0.5, 0.25, 0.0, 1.0]);
/// ```
#[derive(Clone, Copy)]
#[must_use = "a view does nothing until one of its methods is called"]
pub struct ContendedSlice<'a, T: Value, S = System, A = Generic> {
    cells: &'a [DeviceAtomic<T, S, A>],
}

impl<'a, T: Float, S: Scope, A: Space> ContendedSlice<'a, T, S, A> {
    /// A view of `cells`.
    #[inline]
    pub const fn new(cells: &'a [DeviceAtomic<T, S, A>]) -> Self {
        Self { cells }
    }

    /// Adds `value` to the cell at `index`.
    ///
    /// For `f16` and `bf16`, a GPU uses its packed add, and adds -0.0 to the neighbouring cell. A
    /// single cell would need a compare-exchange loop.
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds.
    ///
    /// ```
    /// # use device_atomic::{ContendedSlice, DeviceAtomic};
    /// let mut sums = [1.0, 1.0];
    /// ContendedSlice::new(DeviceAtomic::from_mut_slice(&mut sums)).store_add(1, 0.5);
    /// assert_eq!(sums, [1.0, 1.5]);
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_add(&self, index: usize, value: T) {
        let word = self.cells[index].contended().word();
        if const { is_half::<T>() } {
            return self.add_array(index, [value], Subnormals::Keep);
        }
        merge::reduce(
            word,
            FloatOp::<FormatOf<T>>::add(Subnormals::Keep),
            [encode(value)],
            #[inline(always)]
            |[total]| self.add_one(index, total, Subnormals::Keep),
        );
    }

    /// Adds `values` to the `N` cells from `index` on.
    ///
    /// With sm_90 and PTX 8.1, one instruction adds 2 or 4 `f32`s in global memory. Together they
    /// must be aligned to their size, and each value must be at least 2<sup>-101</sup> in
    /// magnitude. An aligned pair of `f16` or `bf16` takes one instruction too. Anything else is
    /// added in smaller steps.
    ///
    /// # Panics
    ///
    /// If any of the cells is out of bounds. Nothing is added then.
    ///
    /// ```
    /// # use device_atomic::{ContendedSlice, DeviceAtomic};
    /// let mut forces = [0.0_f32; 4];
    /// ContendedSlice::new(DeviceAtomic::from_mut_slice(&mut forces)).store_add_array(2, [3.0, 4.0]);
    /// assert_eq!(forces, [0.0, 0.0, 3.0, 4.0]);
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_add_array<const N: usize>(&self, index: usize, values: [T; N]) {
        self.add_array(index, values, Subnormals::Keep);
    }

    /// Like [`store_add_array`](Self::store_add_array), but it [may
    /// flush](DeviceAtomic::fetch_add_flushing) subnormals to zero. In return, zeros and tiny
    /// values can use the vector instruction too.
    ///
    /// ```
    /// # use device_atomic::{ContendedSlice, DeviceAtomic};
    /// let mut forces = [0.0_f32; 2];
    /// let view = ContendedSlice::new(DeviceAtomic::from_mut_slice(&mut forces));
    /// view.store_add_array_flushing(0, [0.0, 4.0]);
    /// assert_eq!(forces, [0.0, 4.0]);
    /// ```
    #[inline]
    #[track_caller]
    pub fn store_add_array_flushing<const N: usize>(&self, index: usize, values: [T; N]) {
        self.add_array(index, values, Subnormals::MayFlush);
    }

    #[inline(always)]
    #[track_caller]
    fn add_array<const N: usize>(&self, index: usize, values: [T; N], subnormals: Subnormals) {
        let Some(first) = self.cells[index..][..N].first() else { return };
        if const { is_half::<T>() } {
            return merge::reduce(
                first.contended().word(),
                T::__Repr::WIDE_ADD.op,
                values.map(T::__Repr::widen),
                #[inline(always)]
                |totals| self.add_half_totals(index, totals),
            );
        }
        merge::reduce(
            first.contended().word(),
            FloatOp::<FormatOf<T>>::add(subnormals),
            values.map(encode),
            #[inline(always)]
            |totals| self.add_widest(index, totals, subnormals),
        );
    }

    /// Adds `f32` totals to the `f16` or `bf16` cells from `index` on.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn add_half_totals<const N: usize>(&self, index: usize, totals: [WideOf<T>; N]) {
        // The packed instruction takes 16-bit operands, so it can add only totals that fit exactly.
        if totals.iter().all(|&total| narrow_exactly::<T>(total).is_some()) {
            let operands = totals.map(|total| encode(T::__Repr::narrow(total)));
            return self.add_widest(index, operands, Subnormals::Keep);
        }
        for (index, total) in (index..).zip(totals) {
            self.cells[index].contended().add_total(total);
        }
    }

    /// Adds `operands` to the cells from `index` on, with the widest instructions that fit.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn add_widest<const N: usize>(
        &self,
        index: usize,
        operands: [BitsOf<T>; N],
        subnormals: Subnormals,
    ) {
        for (index, four) in (index..).step_by(4).zip(operands.chunks(4)) {
            if self.try_add_vector::<4>(index, four, subnormals) {
                continue;
            }
            for (index, two) in (index..).step_by(2).zip(four.chunks(2)) {
                if !self.try_add_vector::<2>(index, two, subnormals) {
                    for (index, &one) in (index..).zip(two) {
                        self.add_one(index, one, subnormals);
                    }
                }
            }
        }
    }

    #[inline(always)]
    #[track_caller]
    fn add_one(&self, index: usize, operand: BitsOf<T>, subnormals: Subnormals) {
        let cell = &self.cells[index];
        if size_of::<T>() == 2 {
            let nothing = FormatOf::<T>::NEGATIVE_ZERO;
            let (start, pair) = match cell.as_ptr().addr() % 4 {
                0 => (index, [operand, nothing]),
                _ => (index.wrapping_sub(1), [nothing, operand]),
            };
            if self.try_add_vector::<2>(start, &pair, subnormals) {
                return;
            }
        }
        let add = FloatOp::<FormatOf<T>>::add(subnormals);
        add.run(cell.contended().word(), operand, Ordering::Relaxed)
    }

    /// Adds the operands with one instruction, and returns whether it could. That needs exactly `N`
    /// operands, `N` cells at `start`, and a platform with such an instruction.
    #[inline]
    #[track_caller]
    fn try_add_vector<const N: usize>(
        &self,
        start: usize,
        operands: &[BitsOf<T>],
        subnormals: Subnormals,
    ) -> bool {
        let cells = self.cells.get(start..).and_then(<[_]>::first_chunk::<N>);
        let (Some(cells), Ok(operands)) = (cells, operands.try_into()) else { return false };
        // SAFETY: the pointer is made from all `N` cells, which are laid out as their bits.
        unsafe {
            let word = platform::word::<BitsOf<T>, S, A>(cells.as_ptr().cast_mut().cast());
            word.try_add_vector::<FormatOf<T>, N>(operands, subnormals)
        }
    }
}

impl<T: Value + fmt::Debug, S: Scope, A: Space> fmt::Debug for ContendedSlice<'_, T, S, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cells.fmt(f)
    }
}
