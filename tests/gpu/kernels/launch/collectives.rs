//! The collectives of a block, a warp and a tile.

use device_atomic::prelude::*;

/// Composes two maps `x -> a * x + b`, each packed in a word. It is associative, and does not commute.
pub fn compose(first: u64, second: u64) -> u64 {
    let ([a, b], [c, d]) = ([first >> 32, first], [second >> 32, second]);
    (a.wrapping_mul(c) << 32) | u64::from(b.wrapping_mul(c).wrapping_add(d) as u32)
}

/// The results that each thread writes.
pub type Results = [u64; 14];

/// Each thread passes its own of the `values` to every collective of its block.
#[kernel]
pub fn of_block(item: Item, values: &[u64], out: Output<Results>) {
    let (block, value) = (item.block(), values[item.index() as usize]);
    let (small, last) = (value as u8, item.range().block_len() - 1);
    let results = [
        block.sum(value),
        block.sum(value as u32).into(),
        block.sum(f32::from(small)) as u64,
        block.min(value as i32) as u64,
        block.max(f64::from(small)) as u64,
        block.inclusive_sum(small).into(),
        block.exclusive_sum(value as u32).into(),
        block.exclusive_sum(f32::from(small)) as u64,
        block.broadcast(value, last),
        block.broadcast(small % 2 == 1, last / 2).into(),
        block.reduce(value, compose),
        block.inclusive_scan(value, compose),
        block.reduce(small % 2 == 1, |a, b| a ^ b).into(),
        block.exclusive_scan(value, compose).unwrap_or(0),
    ];
    out.for_each(|(_, slot)| *slot = results);
}

fn of_lanes<const TILE: u32>(lanes: Lanes<TILE>, value: u64) -> Results {
    let (small, last) = (value as u8, lanes.width() - 1);
    lanes.sync();
    [
        lanes.sum(value),
        lanes.sum(value as u32).into(),
        lanes.sum(f32::from(small)) as u64,
        lanes.min(value as i32) as u64,
        lanes.max(f64::from(small)) as u64,
        lanes.inclusive_sum(small).into(),
        lanes.exclusive_sum(value as u32).into(),
        lanes.exclusive_sum(f32::from(small)) as u64,
        lanes.shuffle(value, last),
        lanes.shuffle(small % 2 == 1, last / 2).into(),
        lanes.reduce(value, compose),
        lanes.inclusive_scan(value, compose),
        u64::from(lanes.ballot(small % 2 == 1).count_ones() % 2),
        lanes.match_any(small % 3),
    ]
}

/// The same for its warp, or its tile of 8. Every other tile makes one more call, so they drift apart.
#[kernel]
pub fn of_warp(
    item: Item,
    in_tiles: bool,
    values: &[u64],
    out: Output<Results>,
    width: &DeviceAtomic<u32>,
) {
    let (warp, value) = (item.warp(), values[item.index() as usize]);
    let tile = warp.tile::<16>().tile::<8>();
    if in_tiles && tile.index() % 2 == 1 {
        assert!(tile.sum(1) == tile.width());
    }
    width.store(if in_tiles { tile.full_width() } else { warp.full_width() }, Relaxed);
    let results = if in_tiles { of_lanes(tile, value) } else { of_lanes(warp, value) };
    out.for_each(|(_, slot)| *slot = results);
}
