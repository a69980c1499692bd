//! A histogram of bytes. Each block counts in bins of its own, then adds them to the totals.

#[cfg(not(target_arch = "nvptx64"))]
pub mod launcher;

use device_atomic::launch::Item;
use device_atomic::{DeviceAtomic, Ordering::Relaxed};

/// A block has this many copies of each bin, one for each lane of a warp. Each copy lies in its own
/// bank of shared memory, so no input can make the lanes wait for each other.
const COPIES: usize = 32;

/// Adds `item`'s part of `bytes` to `totals`. A block's part must be under 4 GiB.
#[inline]
pub fn count(item: Item, bytes: &[u8], totals: &[DeviceAtomic<u64>; 256]) {
    item.with_shared(0, |bins: &[DeviceAtomic<u32, _, _>; 256 * COPIES]| {
        let copy = item.warp().lane() as usize % COPIES;
        let add = |byte: u8| bins[usize::from(byte) * COPIES + copy].store_add(1, Relaxed);
        // SAFETY: any four bytes are a `u32`.
        let (head, chunks, tail) = unsafe { bytes.align_to::<Chunk>() };
        for index in item.grid_stride(chunks.len()) {
            let Chunk(words) = chunks[index];
            words.into_iter().flat_map(u32::to_ne_bytes).for_each(add);
        }
        for end in [head, tail] {
            item.grid_stride(end.len()).for_each(|index| add(end[index]));
        }
        item.barrier();

        for byte in item.block_stride(256) {
            let copies = (0..COPIES).map(|step| &bins[byte * COPIES + (copy + step) % COPIES]);
            let sum: u32 = copies.map(|bin| bin.load(Relaxed)).sum();
            totals[byte].store_add(sum.into(), Relaxed);
        }
    });
}

/// What a GPU thread loads at once. With less in flight, the kernel would wait on memory.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Chunk([u32; 8]);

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
