//! Scatters of a whole grid. Most kernels apply `values[at]` to the cell `indices[at]`.

use device_atomic::prelude::*;
use half::bf16;

macro_rules! kernels {
    ($($name:ident: $op:ident $value:ty => $cell:ty $(, $view:path)?;)*) => {$(
        /// Scatters every value.
        #[kernel]
        pub fn $name(scatter: GridScatter, indices: &[u32], values: &[$value], cells: &[$cell]) {
            $(let cells = $view(cells);)?
            scatter.$op(cells, indices.len(), |at| (indices[at] as usize, values[at]));
        }
    )*};
}

kernels! {
    add_f32: add f32 => DeviceAtomic<f32>;
    add_bf16: add bf16 => DeviceAtomic<bf16>;
    add_exact: add f64 => ExactSum<f64>;
    add_fixed: add f64 => FixedSum;
    min_i64: min i64 => DeviceAtomic<i64>;
    or_u8: or u8 => DeviceAtomic<u8>;
    add_pairs: add [u32; 2] => DeviceAtomic<u32>, scatter::rows::<2, _>;
    max_fours: max [i32; 4] => DeviceAtomic<i32>, scatter::rows::<4, _>;
}

/// Adds the even values and then the odd ones, so that the second scatter finds the memory used. Then
/// every thread checks that the first cell holds `first`.
#[kernel]
pub fn add_u32(
    scatter: GridScatter,
    indices: &[u32],
    values: &[u32],
    cells: &[DeviceAtomic<u32>],
    first: u32,
) {
    for parity in 0..2 {
        let update =
            |at: usize| (values[at] % 2 == parity).then(|| (indices[at] as usize, values[at]));
        scatter.add(cells, indices.len(), update);
    }
    assert!(cells[0].load(Relaxed) == first, "an update came late");
}

/// Makes `len` updates to the four cells from `first` on. Those past 2^32 add 2, and the others 1.
#[kernel]
pub fn add_far(scatter: GridScatter, len: usize, first: usize, cells: &[DeviceAtomic<u8>]) {
    scatter.add(cells, len, |at| (first + at % 4, 1 + (at as u64 >> 32) as u8));
}

/// The form for one block, in all its dynamic shared memory.
#[kernel]
pub fn add_in_blocks(item: Item, indices: &[u32], values: &[u32], cells: &[DeviceAtomic<u32>]) {
    let updates = item.grid_stride(indices.len()).map(|at| (indices[at] as usize, values[at]));
    scatter::add(scatter::Dynamic(item), cells, |bins| bins.put_all(updates));
}
