//! The scratch memory that a launch gives a kernel that takes a `GridScatter`.

use super::Shape;
use super::shape::Extent;

/// Sorting fewer updates than this into lists does not repay its two barriers.
const FEWEST_LISTED: u64 = 1 << 22;

/// The same, for cells that fit in the L2 cache.
const FEWEST_LISTED_IN_CACHE: u64 = 1 << 25;

/// The number of updates that is assumed for an `NdRange`, which does not tell.
const ASSUMED_UPDATES: u64 = 1 << 24;

/// Room for the lists' lengths.
const HEADER_BYTES: u64 = 32 << 10;

/// The buffers of cells among a launch's arguments.
#[derive(Clone, Copy, Default)]
pub struct Cells {
    /// The size of the largest, and of one of its cells.
    largest: (usize, usize),
    /// The length of the longest whose cells have 2 bytes, and so may be `f16` or `bf16`.
    pub halves: usize,
}

impl Cells {
    pub fn note(&mut self, len: usize, cell_bytes: usize) {
        // Narrow cells are merged as 4 bytes.
        self.largest = self.largest.max((len.saturating_mul(cell_bytes.max(4)), cell_bytes));
        self.halves = self.halves.max(if cell_bytes == 2 { len } else { 0 });
    }

    /// The scratch memory for a card with this much L2 cache, and this much memory.
    #[cfg_attr(not(feature = "cudarc"), expect(dead_code))]
    pub fn scratch_bytes(self, shape: Shape, cache_bytes: usize, memory_bytes: usize) -> usize {
        let (updates, (bytes, cell_bytes)) = (shape.updates(), self.largest);
        // On cells that stay in the cache, lists gain only a little on atomics. That needs narrow cells, many
        // updates, and so many cells that a block can keep copies of few.
        let gains_in_cache = cell_bytes <= 4 && updates >= FEWEST_LISTED_IN_CACHE;
        if updates < FEWEST_LISTED || bytes <= cache_bytes / if gains_in_cache { 32 } else { 2 } {
            return 0;
        }
        // The lists get a quarter more than an even share.
        let each = if cell_bytes <= 4 { 10 } else { 20 };
        let wanted = updates.saturating_mul(each).saturating_add(HEADER_BYTES);
        wanted.min(memory_bytes as u64 / 16) as usize
    }
}

impl Shape {
    pub(super) fn updates(self) -> u64 {
        match self.extent {
            Extent::Strided(len) => len,
            Extent::Exact(_) => ASSUMED_UPDATES,
        }
    }
}
