//! Kernels that are declared with `#[kernel]`. The library's own `tests/kernel` compiles them too.

#[forbid(unsafe_code)]
pub mod blocks;
#[forbid(unsafe_code)]
pub mod collectives;
#[forbid(unsafe_code)]
pub mod failures;
#[forbid(unsafe_code)]
pub mod names;
pub mod parameters;
#[forbid(unsafe_code)]
pub mod scatter;
// These hold guards, which the lanes of an AMD GPU cannot.
#[cfg(not(target_arch = "amdgpu"))]
#[forbid(unsafe_code)]
pub mod sync;
pub mod types;
