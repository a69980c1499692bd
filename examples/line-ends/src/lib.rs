//! Finds the offsets of a text's line ends, on CPU threads or in a kernel.
#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]

use device_atomic::AppendBuffer;

/// Appends `offset` to `ends` if a line ends there.
pub fn visit(text: &[u8], offset: usize, ends: &AppendBuffer<u64>) {
    if text[offset] == b'\n' {
        // The buffer records a refusal, and the host then tries again with more room.
        let _ = ends.push(offset as u64);
    }
}

#[cfg(target_arch = "nvptx64")]
mod kernel {
    use device_atomic::{AppendBuffer, AppendState, launch::Item};

    /// # Safety
    ///
    /// There are `len` bytes of text and `capacity` slots, and the state is empty.
    #[unsafe(no_mangle)]
    unsafe extern "ptx-kernel" fn line_ends(
        text: *const u8,
        len: usize,
        slots: *mut u64,
        capacity: usize,
        state: *mut AppendState,
    ) {
        // SAFETY: the caller's promise.
        let text = unsafe { core::slice::from_raw_parts(text, len) };
        // SAFETY: every thread is given the same buffer, and only appends to it.
        let ends = unsafe { AppendBuffer::from_raw_parts(slots, capacity, state) };
        for offset in Item::current().grid_stride(len) {
            crate::visit(text, offset, &ends);
        }
    }
}
