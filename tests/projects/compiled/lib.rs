//! Kernels whose faults only their PTX shows. A comment marks each line that a report must name.
#![no_std]
use device_atomic::prelude::*;

#[kernel]
pub fn next_values(values: &[u32], past: usize, out: Output<u32>) {
    for (at, slot) in out {
        // SAFETY: none, if `past` is not 0.
        *slot = unsafe { *values.as_ptr().add(at + past) }; // overrun
    }
}

#[kernel]
pub fn write_through_pointers(item: Item, sharers: u64, cells: &[DeviceCell<u64>]) {
    let cell = cells[(item.index() / sharers) as usize].as_ptr();
    // SAFETY: none, if several threads share the cell.
    unsafe { *cell = item.index() }; // race
}

#[kernel]
pub fn count_bytes(item: Item, steps: [u8; 3], bytes: &[DeviceAtomic<u8>]) {
    let at = item.index() as usize % bytes.len();
    bytes[at].contended().store_add(steps[at]);
}

#[kernel]
pub fn is_on_a_gpu(out: Output<bool>) {
    out.for_each(|(_, slot)| *slot = cfg!(target_arch = "nvptx64"));
}

#[kernel]
pub fn recurse(depth: u32) {
    fn descend(depth: u32) -> u8 {
        let frame = core::hint::black_box([0; 1000]);
        if depth > 0 { descend(depth - 1) ^ core::hint::black_box(&frame)[0] } else { 0 }
    }
    core::hint::black_box(descend(depth));
}
