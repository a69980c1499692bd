//! Scatter-add in `f16`, as in the backward pass of an embedding.

use device_atomic::prelude::*;
use half::f16;

/// Does `sums[indices[i]] += values[i]` for every `i`.
#[kernel]
pub fn scatter_add(item: Item, indices: &[u32], values: &[f16], sums: &[DeviceAtomic<f16>]) {
    // A block keeps the sums that it updates most often in shared memory, as `f32`. The other
    // updates go straight to global memory.
    scatter::add(item, sums, |bins| {
        for update in item.grid_stride(indices.len()) {
            bins.put(indices[update] as usize, values[update]);
        }
    });
}
