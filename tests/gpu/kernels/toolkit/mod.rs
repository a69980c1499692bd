//! The kernels that test `launch`, `fill_grid` and `AppendBuffer`.

#[cfg(target_arch = "nvptx64")]
mod entries;

use device_atomic::launch::Item;

/// Every id and size that an `Item` reports.
pub fn ids(item: Item) -> [[u64; 3]; 6] {
    let (range, wide) = (item.range(), |id: [u32; 3]| id.map(u64::from));
    [
        wide(range.grid()),
        wide(range.block()),
        wide(item.block_id()),
        wide(item.local_id()),
        item.global_id(),
        [item.local_index().into(), item.index(), range.len()],
    ]
}
