//! Does `AtomicPtr` have its own methods to offset and tag a pointer?
#![no_std]

use core::sync::atomic::{AtomicPtr, Ordering};

pub fn probe(cell: &AtomicPtr<()>, order: Ordering) {
    cell.fetch_byte_add(1, order);
    cell.fetch_byte_sub(1, order);
    cell.fetch_and(1, order);
    cell.fetch_or(1, order);
    cell.fetch_xor(1, order);
}
