//! A sum over a block, in the shape of CUB's `BlockReduce`.

use device_atomic::launch::Item;
use device_atomic::{DeviceAtomic, Ordering::Relaxed, scope::Block, space::Shared};
use examples::scan::Quad;

/// The wrapping sum of every thread's `value`. Only the block's first warp gets it.
///
/// `scratch` starts as zeros. The block must pass a barrier before it uses that again.
#[inline]
fn block_sum(item: Item, scratch: &[DeviceAtomic<u32, Block, Shared>; 32], value: u32) -> u32 {
    let lanes = item.warp();
    let in_warp = lanes.sum(value);
    if lanes.lane() == 0 {
        scratch[lanes.index() as usize % 32].store(in_warp, Relaxed);
    }
    item.barrier();
    if lanes.index() == 0 {
        lanes.sum(scratch[lanes.lane() as usize % 32].load(Relaxed))
    } else {
        0
    }
}

/// Each thread takes four values. The block sums them `rounds` times, each time mixed with the round,
/// and writes the sum of those sums.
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
    item.with_shared(0, |scratch| {
        let mut total = 0_u32;
        for round in 0..rounds {
            let mine = values.iter().fold(0_u32, |sum, value| sum.wrapping_add(value ^ round));
            total = total.wrapping_add(block_sum(item, scratch, mine));
            item.barrier();
        }
        if item.local_index() == 0 {
            // SAFETY: the caller's promise.
            unsafe { sums.add(block as usize).write(total) };
        }
    });
}
