//! The benchmark's kernels, and the streams of indices and operands that they share with the serial
//! reference. `peer.cu` has the same in CUDA C++.

#[cfg(feature = "grid")]
pub mod grid;
pub mod operand;
#[cfg(all(feature = "cells", target_arch = "nvptx64"))]
mod scatter;
#[cfg(all(feature = "cells", target_arch = "nvptx64"))]
mod single;
pub mod stream;
