//! Hand-written entry points for two of the examples, to compare with those that `#[kernel]` writes.

use core::slice;
use device_atomic::prelude::*;
use examples::histogram::count_bytes;
use examples::scan::{Quad, scan_in_blocks};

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
    count_bytes(Item::current(), unsafe { slice::from_raw_parts(bytes, len) }, totals);
}

/// # Safety
///
/// The input and the output have `len` quads. The board has one zero more than there are blocks.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn scan(
    input: *const Quad,
    output: *mut Quad,
    len: usize,
    board: *mut u64,
) {
    let item = Item::current();
    // SAFETY: the caller's promise. Only this launch uses the output and the board.
    unsafe {
        let board = DeviceAtomic::from_raw_parts(board, 1 + item.range().grid()[0] as usize);
        let input = slice::from_raw_parts(input, len);
        scan_in_blocks(item, input, DeviceCell::from_raw_parts(output, len), board);
    }
}
