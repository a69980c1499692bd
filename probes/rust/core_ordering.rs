//! Does core's Acquire swap keep its ordering on a GPU? If so, the PTX has `.acquire` or a fence.
#![no_std]

use core::sync::atomic::{AtomicU32, Ordering};

#[unsafe(no_mangle)]
pub fn probe(lock: &AtomicU32) -> u32 {
    lock.swap(1, Ordering::Acquire)
}
