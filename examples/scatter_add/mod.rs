//! Scatter-add in `f16`, as in the backward pass of an embedding: `sums[indices[i]] += values[i]`.

use device_atomic::{DeviceAtomic, launch::Item, scatter};
use half::f16;

/// Adds `item`'s share of the updates to their sums.
#[inline]
pub fn scatter_add(item: Item, indices: &[u32], values: &[f16], sums: &[DeviceAtomic<f16>]) {
    // Sums that prove hot are kept in the block, in `f32`. The rest go to memory by a packed add.
    scatter::add(item, sums, |bins| {
        for update in item.grid_stride(indices.len()) {
            bins.put(indices[update] as usize, values[update]);
        }
    });
}

#[cfg(target_arch = "nvptx64")]
mod kernels {
    use core::slice;
    use device_atomic::{DeviceAtomic, launch::Item};
    use half::f16;

    /// # Safety
    ///
    /// There are `updates` indices and values, and `len` sums.
    #[unsafe(no_mangle)]
    unsafe extern "ptx-kernel" fn scatter_add(
        indices: *const u32,
        values: *const f16,
        updates: usize,
        sums: *mut f16,
        len: usize,
    ) {
        // SAFETY: the caller's promise.
        let (indices, values, sums) = unsafe {
            (
                slice::from_raw_parts(indices, updates),
                slice::from_raw_parts(values, updates),
                DeviceAtomic::from_raw_parts(sums, len),
            )
        };
        super::scatter_add(Item::current(), indices, values, sums);
    }
}
