//! Checks the simulator, and checks the crate and its examples with it.
//!
//! `cargo xtask test sim` runs this with optimization. Without, it takes many times as long.
#![cfg(test)]

mod axioms;
mod bad_input;
mod correct;
mod examples;
mod lanes;
mod litmus;
mod merging;
mod narrow;
mod operations;
mod reports;
mod scoped;
mod story;
mod weakened;

use device_atomic::launch::NdRange;
use device_atomic::sim::{Checker, Gpu};

/// A launch of this many `blocks`, with this many `threads` in each.
fn grid(blocks: u32, threads: u32) -> NdRange {
    NdRange::from_grid([blocks, 1, 1], [threads, 1, 1]).unwrap()
}

/// Checks `test` for this many `schedules` with warps of 32 lanes, and as many with 64.
#[track_caller]
fn check_both_widths(schedules: u32, test: impl Fn(&Gpu)) {
    for width in [32, 64] {
        Checker::new()
            .warp_width(width)
            .seed(width.into())
            .schedules(schedules)
            .run(&test)
            .unwrap();
    }
}
