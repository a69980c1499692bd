//! The application's own kernels, which call into the library.
#![no_std]
#![cfg(target_arch = "nvptx64")]
#![feature(abi_ptx)]

use device_atomic::launch::Item;
use tally::{Bins, tally};

#[unsafe(no_mangle)]
extern "ptx-kernel" fn last_digits_of_squares(limit: u32, bins: &Bins) {
    tally(Item::current(), limit, bins, |n| (n % 10).pow(2) % 10);
}

/// Panics at 10.
#[unsafe(no_mangle)]
extern "ptx-kernel" fn out_of_bounds(limit: u32, bins: &Bins) {
    tally(Item::current(), limit, bins, |n| n);
}
