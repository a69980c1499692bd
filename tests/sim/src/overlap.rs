//! Cells of different sizes that share some bytes.

use crate::{fault_of, grid};
use device_atomic::prelude::*;
use device_atomic::sim::{self, FaultKind, Gpu};

/// One block writes a pair of words, and another writes the word at `index` of the same memory.
fn write_pair_and_word(gpu: &Gpu, index: usize) {
    let mut words = [0_u32; 3];
    let start = words.as_mut_ptr();
    // SAFETY: both cells are in bounds, and the simulator stops at a race.
    gpu.launch(grid(2, 1), |item| unsafe {
        match item.index() {
            0 => DeviceCell::from_raw_parts(start.cast::<[u32; 2]>(), 1)[0].write([1, 2]),
            _ => DeviceCell::from_raw_parts(start, 3)[index].write(3),
        }
    });
}

#[test]
fn cells_race_exactly_where_they_overlap() {
    assert_eq!(fault_of(|gpu| write_pair_and_word(gpu, 1)).kind(), FaultKind::DataRace);
    sim::check(|gpu| write_pair_and_word(gpu, 2));
}

#[test]
fn the_bytes_of_one_word_do_not_race() {
    sim::check(|gpu| {
        let bytes = [const { DeviceCell::new(0_u8) }; 8];
        // SAFETY: each thread has a byte of its own.
        gpu.launch(grid(4, 2), |item| unsafe { bytes[item.index() as usize].write(1) });
    });
}
