//! The benchmark's kernels, and the streams of indices and operands that they share with the serial
//! reference. `peer.cu` has the same in CUDA C++.

pub mod operand;
#[cfg(target_arch = "nvptx64")]
mod scatter;
#[cfg(target_arch = "nvptx64")]
mod single;
pub mod stream;
