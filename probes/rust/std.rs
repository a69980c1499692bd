//! Does the target have the standard library?
#![no_std]

extern crate std;

pub use std::thread::yield_now;
