//! A hash map with a lock for each bucket. An entry is too large to update with one atomic.

use bytemuck::{Pod, Zeroable};
use device_atomic::prelude::*;
use device_atomic::sync::Mutex;

/// What is known of the values that have one key. It is unused while `count` is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Group {
    /// The key.
    pub key: u32,
    /// How many values there were.
    pub count: u32,
    /// The least and the greatest of them.
    pub range: [u32; 2],
    /// Their sum.
    pub sum: u64,
}

/// With its lock, a bucket fills one cache line of 128 bytes.
pub type Bucket = [Group; 5];

/// Adds each key and value to its group. If a key's bucket is full, it tries the next.
#[kernel]
pub fn group_by(item: Item, rows: &[[u32; 2]], buckets: &[Mutex<Bucket, Device>]) {
    for row in item.grid_stride(rows.len()) {
        let [key, value] = rows[row];
        let home = key.wrapping_mul(0x9e37_79b9) as usize % buckets.len();
        let mut probes = buckets[home..].iter().chain(&buckets[..home]);
        let is_added = probes.any(|bucket| bucket.with(|bucket| add(bucket, key, value)));
        assert!(is_added, "the map is full; give it more buckets");
    }
}

/// Returns `false` if the bucket has neither the key nor room for it.
fn add(bucket: &mut Bucket, key: u32, value: u32) -> bool {
    let Some(group) = bucket.iter_mut().find(|group| group.count == 0 || group.key == key) else {
        return false;
    };
    let [least, most] = if group.count == 0 { [value; 2] } else { group.range };
    let range = [least.min(value), most.max(value)];
    *group = Group { key, count: group.count + 1, range, sum: group.sum + u64::from(value) };
    true
}
