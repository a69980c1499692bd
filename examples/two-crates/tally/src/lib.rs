//! A library with a kernel of its own. It has no panic handler, so any application can use it.
#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]

use device_atomic::{DeviceAtomic, Ordering::Relaxed, launch::Item};

/// One count for each decimal digit.
pub type Bins = [DeviceAtomic<u32>; 10];

/// Holds the kernel `last_digits(limit: u32, bins: &Bins)`.
pub const PTX: &str = include_str!(env!("KERNEL_PTX"));

/// Counts `digit(n)` for this item's share of `0..limit`. Panics if that is not a digit.
pub fn tally(item: Item, limit: u32, bins: &Bins, digit: impl Fn(u32) -> u32) {
    for n in item.grid_stride(limit as usize) {
        bins[digit(n as u32) as usize].store_add(1, Relaxed);
    }
}

#[cfg(target_arch = "nvptx64")]
#[unsafe(no_mangle)]
extern "ptx-kernel" fn last_digits(limit: u32, bins: &Bins) {
    tally(Item::current(), limit, bins, |n| n % 10);
}
