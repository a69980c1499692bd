//! Every operation and type on CPU threads.
//!
//! It needs only `std` and Rust 1.85, so that it also runs on other targets and under emulators.

#[macro_use]
mod samples;
mod support;

mod contended_slice;
#[cfg(feature = "bytemuck")]
mod custom;
mod exchange;
mod floats;
mod generic;
mod handoffs;
mod integers;
mod orderings;
mod pointers;
mod races;
mod views;
mod waiting;
mod yielding;
