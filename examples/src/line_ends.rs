//! The offsets of a text's line ends, collected in an append buffer.

use device_atomic::{AppendBuffer, prelude::*};

/// Appends the offset of each `\n` to `ends`, in no particular order.
#[kernel]
pub fn find_line_ends(item: Item, text: &[u8], ends: &AppendBuffer<u64>) {
    for offset in item.grid_stride(text.len()) {
        if text[offset] == b'\n' {
            // A full buffer counts what it refuses, and the host then tries again with more room.
            let _ = ends.push(offset as u64);
        }
    }
}
