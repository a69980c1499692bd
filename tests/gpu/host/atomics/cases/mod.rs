//! Tests that have small kernels of their own.

mod branches;
mod generic;
mod misuse;
mod stack;
mod totals;
mod wait;
mod width;

use crate::suite::Suite;

pub fn add(suite: &mut Suite, seed: u64) {
    branches::add(suite, seed);
    generic::add(suite);
    misuse::add(suite);
    stack::add(suite);
    totals::add(suite);
    wait::add(suite);
    width::add(suite);
}
