//! A histogram of bytes. Each block counts in 32 bits, then adds its counts to the 64-bit totals.

use bytemuck::{Pod, Zeroable};
use device_atomic::prelude::*;
use device_atomic::scatter::{Add, Bins, Budget};

/// Room for 32 copies of each count, one for each lane of a warp. The lanes then never update the
/// same word, whatever the input.
const SCATTER_BYTES: usize = 32 * size_of::<[u32; 256]>();

/// What a GPU thread loads at once. With smaller loads, the kernel would wait on memory.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Chunk([u32; 4], [u32; 4]);

/// Adds the number of times that each byte occurs to `totals`. One block's share of the bytes must
/// be under 4 GiB.
#[kernel]
pub fn count_bytes(item: Item, bytes: &[u8], totals: &[DeviceAtomic<u64>; 256]) {
    // Shared memory adds 32 bits much faster than 64.
    item.with_shared(0, |counts: &[DeviceAtomic<u32, _, _>; 256]| {
        scatter::add(Budget::<SCATTER_BYTES>(item), counts, |bins| {
            let (head, chunks, tail) = bytemuck::pod_align_to::<u8, Chunk>(bytes);
            for index in item.grid_stride(chunks.len()) {
                // One loop over all 32 bytes would be too long for LLVM to unroll.
                let Chunk(front, back) = chunks[index];
                put_bytes(bins, front);
                put_bytes(bins, back);
            }
            for end in [head, tail] {
                for index in item.grid_stride(end.len()) {
                    bins.put(end[index].into(), 1);
                }
            }
        });
        for byte in item.block_stride(256) {
            totals[byte].store_add(counts[byte].load(Relaxed).into(), Relaxed);
        }
    });
}

#[inline(always)]
fn put_bytes(bins: &Bins<DeviceAtomic<u32, Block, Shared>, Add>, words: [u32; 4]) {
    for word in words {
        for byte in word.to_ne_bytes() {
            bins.put(byte.into(), 1);
        }
    }
}
