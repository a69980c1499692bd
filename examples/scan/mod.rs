//! A prefix sum in one pass, by decoupled look-back (Merrill and Garland, 2016).
//!
//! Each block sums a tile, and posts that sum. It then looks back over earlier tiles' posts until
//! one covers everything before it, and posts such a prefix of its own.

#[cfg(not(target_arch = "nvptx64"))]
pub mod launcher;

use device_atomic::launch::{Item, Lanes};
use device_atomic::{DeviceAtomic, DeviceCell, Ordering::Relaxed, Scope};

/// Four values, which a GPU thread loads or stores at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(16))]
pub struct Quad(pub [u32; 4]);

/// What the blocks share. All of it starts at zero, and `S` must include every block.
#[derive(Clone, Copy)]
pub struct Board<'a, S> {
    /// Hands out the tiles, so that a block waits only for blocks that have started.
    pub tickets: &'a DeviceAtomic<u64, S>,
    /// One for each tile: a flag above a sum. As they share a word, Relaxed is enough.
    pub posts: &'a [DeviceAtomic<u64, S>],
}

/// The flag of a sum over one tile.
const OWN: u64 = 1 << 32;
/// The flag of a sum over a tile and all before it.
const PREFIX: u64 = 2 << 32;

/// Writes the inclusive, wrapping prefix sums of one tile of `input`, which is `QUADS` for each
/// thread of the block. The launch has a block for each tile.
///
/// # Safety
///
/// Nothing but this launch may use `output` meanwhile.
#[inline]
pub unsafe fn scan<const QUADS: usize, S: Scope>(
    item: Item,
    input: &[Quad],
    output: &[DeviceCell<Quad>],
    board: Board<S>,
) {
    let (lanes, is_first) = (item.warp(), item.local_index() == 0);
    let ticket = if is_first { board.tickets.fetch_add(1, Relaxed) as u32 } else { 0 };
    item.with_shared(0, |[tile, before_tile, warp_sums @ ..]: &[DeviceAtomic<u32, _, _>; 34]| {
        if is_first {
            tile.store(ticket, Relaxed);
        }
        item.barrier();
        let tile = tile.load(Relaxed) as usize;

        // A warp takes adjacent rows, each of one quad for each lane.
        let warp_start = (item.local_index() - lanes.lane()) as usize;
        let start = (tile * item.range().block_len() as usize + warp_start) * QUADS;
        let start = start + lanes.lane() as usize;
        let step = |row: usize| (row as u32 * lanes.width()) as usize;
        // Past the end, any value will do. Repeating the last spares each load a branch.
        let rest = &input[start.min(input.len() - 1)..];
        let mut rows = [Quad::default(); QUADS];
        for (row, quad) in rows.iter_mut().enumerate() {
            *quad = rest[step(row).min(rest.len() - 1)];
        }
        let warp_sum = scan_rows(lanes, &mut rows);
        if lanes.lane() == 0 {
            warp_sums[lanes.index() as usize % 32].store(warp_sum, Relaxed);
        }
        item.barrier();

        let sum_of_warps = |count: u32| {
            let (mut sum, mut warp) = (0_u32, lanes.lane());
            while warp < count {
                sum = sum.wrapping_add(warp_sums[warp as usize % 32].load(Relaxed));
                warp += lanes.width();
            }
            lanes.sum(sum)
        };
        let before_warp = sum_of_warps(lanes.index());
        if lanes.index() == 0 {
            let before = look_back(lanes, board.posts, tile, sum_of_warps(lanes.warps_in_block()));
            if is_first {
                before_tile.store(before, Relaxed);
            }
        }
        item.barrier();

        let before = before_tile.load(Relaxed).wrapping_add(before_warp);
        for (row, Quad(sums)) in rows.iter().enumerate() {
            if let Some(cell) = output.get(start + step(row)) {
                // SAFETY: the ticket gives this quad to this thread alone.
                unsafe { cell.write(Quad(sums.map(|sum| sum.wrapping_add(before)))) };
            }
        }
    });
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

/// Posts the `own` sum of `tile`, and returns the sum of all earlier tiles. Each lane reads one.
#[inline]
fn look_back<S: Scope>(lanes: Lanes, posts: &[DeviceAtomic<u64, S>], tile: usize, own: u32) -> u32 {
    let post = |flag: u64, sum: u32| {
        if lanes.lane() == 0 {
            posts[tile].store(flag | u64::from(sum), Relaxed);
        }
    };
    post(OWN, own);
    let (mut before, mut distance) = (0_u32, 1 + lanes.lane() as usize);
    loop {
        let earlier = tile.checked_sub(distance);
        let seen = earlier.map_or(PREFIX, |earlier| posts[earlier].wait(0, Relaxed));
        let nearest_prefix = lanes.ballot(seen >= PREFIX).trailing_zeros();
        let needed = if lanes.lane() <= nearest_prefix { seen as u32 } else { 0 };
        before = before.wrapping_add(lanes.sum(needed));
        if nearest_prefix < lanes.width() {
            post(PREFIX, before.wrapping_add(own));
            return before;
        }
        distance += lanes.width() as usize;
    }
}

/// The sums that the others are checked against.
pub fn serial(input: &[Quad]) -> impl Iterator<Item = Quad> {
    let mut sum = 0_u32;
    input.iter().map(move |Quad(values)| {
        Quad(values.map(|value| {
            sum = sum.wrapping_add(value);
            sum
        }))
    })
}

/// The `QUADS` of the GPU's kernel.
pub const GPU_QUADS: usize = 8;

#[cfg(target_arch = "nvptx64")]
mod kernels {
    use super::{Board, GPU_QUADS, Quad};
    use core::slice;
    use device_atomic::{DeviceAtomic, DeviceCell, launch::Item, scope::Device};

    /// # Safety
    ///
    /// There are `len` quads in and out. The board has a zero for the tickets and one for each block.
    #[unsafe(no_mangle)]
    unsafe extern "ptx-kernel" fn scan(
        input: *const Quad,
        output: *mut Quad,
        len: usize,
        board: *mut u64,
    ) {
        let item = Item::current();
        // SAFETY: the caller's promise. Only this launch uses the board.
        unsafe {
            let board = Board::<Device> {
                tickets: &DeviceAtomic::from_raw_parts(board, 1)[0],
                posts: DeviceAtomic::from_raw_parts(board.add(1), item.range().grid()[0] as usize),
            };
            let (input, output) =
                (slice::from_raw_parts(input, len), DeviceCell::from_raw_parts(output, len));
            super::scan::<GPU_QUADS, _>(item, input, output, board);
        }
    }
}
