//! What is built on top of cells: launches, `fill`, append buffers, `scatter`, sums and the simulator.
//!
//! These tests are apart from `tests/host` because CI builds and runs that suite in more ways.

mod append;
mod fill;
mod float_totals;
mod launch;
mod scatter;
mod simulator;
mod sum;
mod sync;
