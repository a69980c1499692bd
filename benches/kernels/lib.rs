//! The benchmarks' kernels. A build for the GPU holds those of the benchmark that its feature names.
#![cfg_attr(target_arch = "nvptx64", no_std, feature(abi_ptx))]

#[cfg(any(feature = "cells", not(target_arch = "nvptx64")))]
pub mod cells;
#[cfg(all(feature = "toolkit", target_arch = "nvptx64"))]
mod toolkit;
