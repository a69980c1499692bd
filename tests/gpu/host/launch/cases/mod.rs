//! Tests that must give the same results on every executor.
//!
//! The library's own `tests/kernel` runs them on the CPU and in the simulator, so they are small.

pub mod buffers;
mod collectives;
pub mod panics;
mod parameters;
mod scatter;
pub mod shapes;
mod support;
mod sync;

use support::is_card;
pub(crate) use support::table;
pub use support::{Case, Outcome, assert_refused};

pub fn all() -> impl Iterator<Item = Case> {
    [
        parameters::CASES,
        buffers::CASES,
        shapes::CASES,
        collectives::CASES,
        sync::CASES,
        scatter::CASES,
    ]
    .into_iter()
    .flatten()
    .copied()
}
