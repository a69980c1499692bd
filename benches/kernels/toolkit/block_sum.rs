//! A sum over a block, with the two barriers that CUB's `BlockReduce` takes.

use core::mem;
use device_atomic::launch::Item;
use device_atomic::{DeviceAtomic, Ordering::Relaxed, scope::Block, space::Shared};
use examples::scan::Quad;

/// Sums over a block, one after another. The cells keep a running total, so none is ever cleared.
struct BlockSum<'a> {
    /// They start as zeros. Only the first is read: the others spare a branch round the add, after
    /// which ptxas would test whether the warp has split.
    cells: &'a [DeviceAtomic<u32, Block, Shared>; 32],
    so_far: u32,
}

impl BlockSum<'_> {
    /// The wrapping sum of every thread's `value`.
    #[inline]
    fn of(&mut self, item: Item, value: u32) -> u32 {
        let lanes = item.warp();
        self.cells[lanes.lane() as usize % 32].store_add(lanes.sum(value), Relaxed);
        item.barrier();
        let total = self.cells[0].load(Relaxed);
        item.barrier();
        total.wrapping_sub(mem::replace(&mut self.so_far, total))
    }
}

/// Each thread takes four values. The block sums them `rounds` times, each time mixed with the round,
/// and writes a hash of those sums. Their plain total would let the compiler skip all but the last.
///
/// # Safety
///
/// There are four values for each thread, and a sum for each block.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn block_sums(values: *const Quad, rounds: u32, sums: *mut u32) {
    let item = Item::current();
    let [block, threads] = [item.block_id()[0], item.range().block()[0]];
    // SAFETY: the caller's promise.
    let Quad(values) =
        unsafe { values.add((block * threads + item.local_id()[0]) as usize).read() };
    item.with_shared(0, |cells| {
        let (mut sum, mut hash) = (BlockSum { cells, so_far: 0 }, 0_u32);
        for round in 0..rounds {
            let mine = values.iter().fold(0_u32, |sum, value| sum.wrapping_add(value ^ round));
            hash = hash.wrapping_mul(3).wrapping_add(sum.of(item, mine));
        }
        if item.local_index() == 0 {
            // SAFETY: the caller's promise.
            unsafe { sums.add(block as usize).write(hash) };
        }
    });
}
