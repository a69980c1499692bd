//! Checks the simulator, and checks the crate and its examples with it.
//!
//! `cargo xtask test sim` runs this with optimization. Without, it takes many times as long.
#![cfg(test)]

mod axioms;
mod bad_input;
mod bounds;
mod bystanders;
mod collectives;
mod correct;
mod examples;
mod lanes;
mod late;
mod litmus;
mod merging;
mod narrow;
mod operations;
mod overlap;
mod proofs;
mod reports;
mod scoped;
mod story;
mod sync;
mod unwinding;
mod weakened;

use device_atomic::launch::NdRange;
use device_atomic::sim::{Checker, Fault, Gpu};
use std::env;
use std::process::{Command, Output};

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

/// The fault that a check with default settings finds in `test`.
#[track_caller]
fn fault_of(test: impl FnMut(&Gpu)) -> Fault {
    Checker::new().run(test).expect_err("the fault was missed")
}

/// Runs an ignored `test` in a process of its own, with this `seed` in the environment.
fn run_apart(test: &str, seed: &str) -> Output {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--ignored", "--exact", "--nocapture", test]);
    command.env("DEVICE_ATOMIC_SEED", seed).output().unwrap()
}

/// Runs a closure when it is dropped.
struct Guard<F: Fn()>(F);

impl<F: Fn()> Drop for Guard<F> {
    fn drop(&mut self) {
        self.0();
    }
}
