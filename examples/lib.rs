//! Algorithms that run on CPU threads and on a GPU from one source.
//!
//! Each folder's `mod.rs` holds an algorithm and its kernels. Its `main.rs` runs the algorithm with
//! rayon and on the GPU, and checks both against a serial result.
#![cfg_attr(target_arch = "nvptx64", no_std, feature(abi_ptx))]

pub mod components;
pub mod histogram;
#[cfg(not(target_arch = "nvptx64"))]
pub mod host;
pub mod scan;
pub mod scatter_add;
pub mod substrings;
