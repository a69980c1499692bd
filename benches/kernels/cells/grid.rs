//! The scatter benchmark's kernels for a `GridScatter`. They are launched with default settings.

use super::operand::unit;
use device_atomic::prelude::*;

macro_rules! kernels {
    ($($add:ident, $check:ident: $cell:ty = $operand:expr, $is_right:expr;)*) => {$(
        /// Adds each update to its cell.
        #[kernel]
        pub fn $add(scatter: GridScatter, cells: &[$cell], indices: &[u32]) {
            scatter.add(cells, indices.len(), |at| (indices[at] as usize, $operand(unit(at as u32))));
        }

        /// Counts the cells that differ from `sums`.
        #[kernel]
        pub fn $check(item: Item, cells: &[$cell], sums: &[i32], wrong: &DeviceAtomic<u64>) {
            let is_right: fn(&$cell, i32) -> bool = $is_right;
            let wrong_here = item.grid_stride(cells.len()).filter(|&at| !is_right(&cells[at], sums[at]));
            wrong.contended().store_add(wrong_here.count() as u64);
        }
    )*};
}

type U32 = DeviceAtomic<u32, Device>;
type F32 = DeviceAtomic<f32, Device>;

kernels! {
    add_u32, check_u32: U32 = |unit| unit as u32, |cell, sum| cell.load(Relaxed) == sum as u32;
    add_f32, check_f32: F32 = |unit| unit as f32, |cell, sum| cell.load(Relaxed) == sum as f32;
    add_fixed, check_fixed: FixedSum = f64::from, |cell, sum| cell.value() == Ok(sum.into());
    add_exact, check_exact: ExactSum<f32> = |unit| unit as f32, |cell, sum| cell.value() == sum as f32;
}

/// The same as `add_f32` for indices that come in aligned runs of four, as an embedding's do.
#[kernel]
pub fn add_rows(scatter: GridScatter, cells: &[F32], indices: &[u32]) {
    let (fours, _) = indices.as_chunks::<4>();
    let row = |at: usize| [0, 1, 2, 3].map(|cell| unit(4 * at as u32 + cell) as f32);
    scatter.add(scatter::rows(cells), fours.len(), |at| (fours[at][0] as usize / 4, row(at)));
}
