//! The benchmark's kernels, and the streams of indices and operands that they share with the serial
//! reference. `peer.cu` has the same in CUDA C++.
#![cfg_attr(target_arch = "nvptx64", no_std, feature(abi_ptx, stdarch_nvptx))]

#[cfg(target_arch = "nvptx64")]
mod kernels;
pub mod operand;
#[cfg(target_arch = "nvptx64")]
mod scatter;
pub mod stream;
