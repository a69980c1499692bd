use device_atomic::prelude::*;

#[kernel(threads = 32)]
fn unknown() {}

#[kernel(block = 32, block = 64)]
fn repeated() {}

#[kernel(block = 32, max_threads = 64)]
fn both() {}

#[kernel(min_blocks = 2)]
fn no_size() {}

#[kernel(block = [1, 1, 1, 1])]
fn four_axes() {}

#[kernel(name = "a; trap")]
fn not_a_symbol() {}

#[kernel(block = [64, 32])]
fn too_many_threads() {}

#[kernel]
fn too_many_bytes(_table: [u32; 1025]) {}

fn main() {}
