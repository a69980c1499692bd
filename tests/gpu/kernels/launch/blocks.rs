//! Kernels that depend on the shape of their launch.

use device_atomic::prelude::*;

/// Writes the grid and the block, as each thread sees them.
#[kernel(max_threads = 96, min_blocks = 2)]
pub fn shape(item: Item, out: Output<[[u32; 3]; 2]>) {
    out.for_each(|(_, slot)| *slot = [item.range().grid(), item.range().block()]);
}

const WIDTH: u32 = 8;

/// Sums each block's values, through warps and shared memory. Its second warp is partial.
#[kernel(block = [WIDTH, 5])]
pub fn block_sums(item: Item, values: &[u32], sums: &[DeviceAtomic<u32>]) {
    item.with_shared(0, |[sum]: &[DeviceAtomic<u32, _, _>; 1]| {
        let warp_sum = item.warp().sum(values[item.index() as usize]);
        if item.warp().lane() == 0 {
            sum.store_add(warp_sum, Relaxed);
        }
        item.barrier();
        sums[item.block_index() as usize].store(sum.load(Relaxed), Relaxed);
    });
}

/// Takes `len` words of dynamic shared memory. Each thread writes one near the end, and reads the
/// next thread's.
#[kernel]
pub fn rotate(item: Item, len: usize, out: Output<u32>) {
    item.with_dynamic_shared(|memory| {
        let (words, threads) = (memory.atomics(len, 0_u32), item.range().block_len());
        let word = |thread: u32| &words[len - 1 - (thread % threads) as usize];
        word(item.local_index()).store(item.index() as u32, Relaxed);
        item.barrier();
        out.for_each(|(_, slot)| *slot = word(item.local_index() + 1).load(Relaxed));
    });
}

/// Each block of one thread waits for the others of its cluster, which is `size` blocks along x. It
/// writes how many came.
#[kernel(block = 1)]
pub fn meet(item: Item, size: u32, arrived: &[DeviceAtomic<u32, Device>], out: Output<u32>) {
    const PATIENCE: u32 = 1 << 28;
    let arrived = &arrived[(item.block_id()[0] / size) as usize];
    arrived.store_add(1, Relaxed);
    let _ = (0..PATIENCE).any(|_| arrived.load(Relaxed) == size);
    out.for_each(|(_, slot)| *slot = arrived.load(Relaxed));
}
