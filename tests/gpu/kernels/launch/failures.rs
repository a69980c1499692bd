//! Kernels that panic, or that a card must refuse.

use super::types::Uneven;
use device_atomic::prelude::*;

/// Panics with a literal, in each thread from `first` on.
#[kernel]
pub fn literal(item: Item, first: u64) {
    assert!(item.index() < first, "this thread is one too many");
}

/// The line of that assertion.
pub const LITERAL_LINE: u32 = line!() - 4;

/// Panics with a message that is formatted, unless `out` is no longer than `values`.
#[kernel]
pub fn copy(values: &[u32], out: Output<u32>) {
    out.for_each(|(at, slot)| *slot = values[at]);
}

/// Takes a value whose size differs on a GPU.
#[kernel]
pub fn uneven_value(_value: Uneven) {}

/// Takes a buffer of such values.
#[kernel]
pub fn uneven_buffer(_values: &[Uneven]) {}

/// Is not in the GPU's build.
#[cfg(any(unix, windows))]
#[kernel]
pub fn host_only() {}
