//! Algorithms that run on the CPU and on a GPU from one source.
//!
//! Each module holds one example's kernels. The program of the same name in `src/bin` launches
//! them, and checks the result against a serial one.
#![no_std]

pub mod components;
pub mod group_by;
pub mod histogram;
pub mod line_ends;
pub mod scan;
pub mod scatter_add;
pub mod search;
pub mod substrings;
