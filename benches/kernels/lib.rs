//! The benchmarks' kernels. A build for the GPU holds those of the benchmark that its feature names.
#![cfg_attr(target_arch = "nvptx64", no_std, feature(abi_ptx))]
#![cfg_attr(all(target_arch = "nvptx64", feature = "sync"), feature(asm_experimental_arch))]

#[cfg(any(feature = "cells", feature = "grid", not(target_arch = "nvptx64")))]
pub mod cells;
#[cfg(feature = "sync")]
pub mod sync;
/// Does nothing, so that its time is that of the launch.
#[cfg(feature = "toolkit")]
#[device_atomic::kernel(name = "empty")]
pub fn empty() {}

#[cfg(all(feature = "toolkit", target_arch = "nvptx64"))]
mod toolkit;
