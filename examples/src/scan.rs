//! A prefix sum in one pass, by decoupled look-back (Merrill and Garland, 2016).
//!
//! Each block sums one tile of the input, and publishes that sum. It then adds up what earlier tiles
//! have published, from the nearest backwards, until it finds a sum that covers everything before
//! that tile. Then it publishes such a prefix of its own.

use bytemuck::{Pod, Zeroable};
use device_atomic::prelude::*;

/// Four values, which a GPU thread loads or stores at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Quad(pub [u32; 4]);

/// The quads for each thread of [`scan_in_blocks()`], which a GPU keeps in registers.
pub const QUADS_IN_REGISTERS: usize = 8;

/// The quads for each thread of [`scan_in_threads()`], which a CPU keeps in its cache.
pub const QUADS_IN_CACHE: usize = 1024;

/// [`scan_tile`] for a GPU. Each tile waits for its look-back, so the largest blocks are fastest.
///
/// # Safety
///
/// The same as for `scan_tile`.
#[kernel(max_threads = 1024)]
pub unsafe fn scan_in_blocks(
    item: Item,
    input: &[Quad],
    output: &[DeviceCell<Quad>],
    board: &[DeviceAtomic<u64, Device>],
) {
    // SAFETY: the caller's promise.
    unsafe { scan_tile::<QUADS_IN_REGISTERS, _>(item, input, output, board) }
}

/// [`scan_tile`] for a CPU, in blocks of one thread.
///
/// # Safety
///
/// The same as for `scan_tile`.
#[kernel(block = 1)]
pub unsafe fn scan_in_threads(
    item: Item,
    input: &[Quad],
    output: &[DeviceCell<Quad>],
    board: &[DeviceAtomic<u64, Device>],
) {
    // SAFETY: the caller's promise.
    unsafe { scan_tile::<QUADS_IN_CACHE, _>(item, input, output, board) }
}

/// Marks a published sum of one tile.
const OWN: u64 = 1 << 32;
/// Marks a published sum of a tile and all those before it.
const PREFIX: u64 = 2 << 32;

/// Writes the inclusive, wrapping prefix sums of one tile of `input`, which is `QUADS` quads for
/// each thread of the block. The launch has one block for each tile.
///
/// The first cell of `board` hands out the tiles in order, so that a block waits only for blocks
/// that have started. Then each tile has a cell, in which it publishes a sum and its mark. Those
/// share a word, so Relaxed is enough. The scope `S` must include every block.
///
/// # Safety
///
/// `board` must start as zeros, and nothing but this launch may use it or `output` meanwhile.
#[inline(always)]
pub unsafe fn scan_tile<const QUADS: usize, S: Scope>(
    item: Item,
    input: &[Quad],
    output: &[DeviceCell<Quad>],
    board: &[DeviceAtomic<u64, S>],
) {
    let (tickets, published) = board.split_first().expect("the board has a cell for the tickets");
    let (block, lanes, is_first) = (item.block(), item.warp(), item.local_index() == 0);
    let ticket = if is_first { tickets.fetch_add(1, Relaxed) as u32 } else { 0 };
    let tile = block.broadcast(ticket, 0) as usize;

    // A warp takes `QUADS` adjacent rows. A row has one quad for each lane.
    let warp_start = (item.local_index() - lanes.lane()) as usize;
    let start = (tile * item.range().block_len() as usize + warp_start) * QUADS;
    let start = start + lanes.lane() as usize;
    let step = |row: usize| (row as u32 * lanes.width()) as usize;
    // Past the end, any value will do. Repeating the last saves a branch for each load.
    let rest = &input[start.min(input.len() - 1)..];
    let mut rows = [Quad::default(); QUADS];
    for (row, quad) in rows.iter_mut().enumerate() {
        *quad = rest[step(row).min(rest.len() - 1)];
    }

    // Only a warp's last lane counts its sum, so all its lanes get the sum of the warps before.
    let warp_sum = scan_rows(lanes, &mut rows);
    let counted = if lanes.lane() == lanes.width() - 1 { warp_sum } else { 0 };
    let (before_warp, tile_sum) = block.exclusive_sum_and_total(counted);
    let found = if lanes.index() == 0 { look_back(lanes, published, tile, tile_sum) } else { 0 };
    let before = block.broadcast(found, 0).wrapping_add(before_warp);

    for (row, Quad(sums)) in rows.iter().enumerate() {
        if let Some(cell) = output.get(start + step(row)) {
            // SAFETY: the ticket gives this quad to this thread alone.
            unsafe { cell.write(Quad(sums.map(|sum| sum.wrapping_add(before)))) };
        }
    }
}

/// Turns a warp's values into their prefix sums, and returns the last.
#[inline]
fn scan_rows<const QUADS: usize>(lanes: Lanes, rows: &mut [Quad; QUADS]) -> u32 {
    let mut before_row = 0_u32;
    for Quad(values) in rows {
        let own = values.iter().copied().fold(0, u32::wrapping_add);
        let through_mine = lanes.inclusive_sum(own).wrapping_add(before_row);
        let mut sum = through_mine.wrapping_sub(own);
        for value in values {
            sum = sum.wrapping_add(*value);
            *value = sum;
        }
        before_row = lanes.shuffle(through_mine, lanes.width() - 1);
    }
    before_row
}

/// Publishes the `own` sum of `tile`, and returns the sum of all earlier tiles. In each round, each
/// lane reads one earlier tile's cell.
#[inline]
fn look_back<S: Scope>(
    lanes: Lanes,
    published: &[DeviceAtomic<u64, S>],
    tile: usize,
    own: u32,
) -> u32 {
    let publish = |flag: u64, sum: u32| {
        if lanes.lane() == 0 {
            published[tile].store(flag | u64::from(sum), Relaxed);
        }
    };
    publish(OWN, own);
    let (mut before, mut distance) = (0_u32, 1 + lanes.lane() as usize);
    loop {
        let earlier = tile.checked_sub(distance);
        let seen = earlier.map_or(PREFIX, |earlier| published[earlier].wait(0, Relaxed));
        let nearest_prefix = lanes.ballot(seen >= PREFIX).trailing_zeros();
        let needed = if lanes.lane() <= nearest_prefix { seen as u32 } else { 0 };
        before = before.wrapping_add(lanes.sum(needed));
        if nearest_prefix < lanes.width() {
            publish(PREFIX, before.wrapping_add(own));
            return before;
        }
        distance += lanes.width() as usize;
    }
}
