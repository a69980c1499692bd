//! A histogram of bytes. Each block counts in 32 bits, then adds its counts to the 64-bit totals.

#[cfg(not(target_arch = "nvptx64"))]
pub mod launcher;

use device_atomic::launch::Item;
use device_atomic::scatter::{self, Add, Bins, Budget};
use device_atomic::{DeviceAtomic, Ordering::Relaxed, scope::Block, space::Shared};

/// Room for 32 copies of each count, one for each lane of a warp. No input can then make the lanes
/// wait for each other.
const BYTES: usize = 32 * size_of::<[u32; 256]>();

/// Adds `item`'s part of `bytes` to `totals`. A block's part must be under 4 GiB.
#[inline]
pub fn count(item: Item, bytes: &[u8], totals: &[DeviceAtomic<u64>; 256]) {
    // Shared memory adds 32 bits much faster than 64.
    item.with_shared(0, |counts: &[DeviceAtomic<u32, _, _>; 256]| {
        scatter::add(Budget::<BYTES>(item), counts, |bins| {
            // SAFETY: any four bytes are a `u32`.
            let (head, chunks, tail) = unsafe { bytes.align_to::<Chunk>() };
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

/// What a GPU thread loads at once. With less in flight, the kernel would wait on memory.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Chunk([u32; 4], [u32; 4]);

#[inline(always)]
fn put_bytes(bins: &Bins<DeviceAtomic<u32, Block, Shared>, Add>, words: [u32; 4]) {
    for word in words {
        for byte in word.to_ne_bytes() {
            bins.put(byte.into(), 1);
        }
    }
}

/// The count that the others are checked against.
pub fn serial(bytes: &[u8]) -> [u64; 256] {
    let mut totals = [0; 256];
    bytes.iter().for_each(|&byte| totals[usize::from(byte)] += 1);
    totals
}

#[cfg(target_arch = "nvptx64")]
mod kernels {
    use core::fmt::{self, Write};
    use core::slice;
    use device_atomic::launch::Item;
    use device_atomic::{AppendBuffer, AppendState, BUILD, DeviceAtomic};

    /// # Safety
    ///
    /// There are `len` bytes.
    #[unsafe(no_mangle)]
    unsafe extern "ptx-kernel" fn histogram(
        bytes: *const u8,
        len: usize,
        totals: &[DeviceAtomic<u64>; 256],
    ) {
        // SAFETY: the caller's promise.
        super::count(Item::current(), unsafe { slice::from_raw_parts(bytes, len) }, totals);
    }

    /// Writes what the probes chose for the device.
    ///
    /// # Safety
    ///
    /// As [`AppendBuffer::from_raw_parts`].
    #[unsafe(no_mangle)]
    unsafe extern "ptx-kernel" fn describe(
        text: *mut u8,
        capacity: usize,
        state: *mut AppendState,
    ) {
        struct Text<'a>(AppendBuffer<'a, u8>);

        impl Write for Text<'_> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                self.0.extend_from_slice(text.as_bytes()).map(drop).map_err(|_| fmt::Error)
            }
        }

        // SAFETY: the caller's promise.
        let mut text = Text(unsafe { AppendBuffer::from_raw_parts(text, capacity, state) });
        write!(text, "{BUILD}").expect("the host leaves room");
    }
}
