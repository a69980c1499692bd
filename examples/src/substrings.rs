//! A hash table with open addressing, which counts the 8-byte substrings of a file.

use device_atomic::prelude::*;

/// The key of a slot that is free.
pub const FREE: u64 = u64::MAX;

/// Counts each 8-byte substring of `bytes` in the slot that holds it as a key.
///
/// `keys` starts as [`FREE`], and `counts` as zeros. They must have more slots than there are
/// substrings. The last slot is reserved for the substring that equals `FREE`.
#[kernel]
pub fn count_substrings(
    item: Item,
    bytes: &[u8],
    keys: &[DeviceAtomic<u64>],
    counts: &[DeviceAtomic<u32>],
) {
    for offset in item.grid_stride(bytes.len().saturating_sub(7)) {
        let key = u64::from_le_bytes(*bytes[offset..].first_chunk().expect("eight bytes are left"));
        // Real files have long runs of one byte, which make a whole warp update one count.
        counts[find_or_insert(keys, key)].contended().store_add(1);
    }
}

/// The slot that holds `key`. A key is never moved or removed, so no access needs an ordering.
#[inline]
fn find_or_insert(keys: &[DeviceAtomic<u64>], key: u64) -> usize {
    let last = keys.len() - 1;
    if key == FREE {
        return last;
    }
    let hash = (key ^ key >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut slot = ((u128::from(hash) * last as u128) >> 64) as usize;
    loop {
        // A load is much cheaper than a failed compare-exchange, and is enough for a repeated key.
        let owner = match keys[slot].load(Relaxed) {
            FREE => keys[slot].compare_exchange(FREE, key, Relaxed, Relaxed).err(),
            owner => Some(owner),
        };
        if owner.is_none_or(|owner| owner == key) {
            return slot;
        }
        slot = if slot + 1 < last { slot + 1 } else { 0 };
    }
}
