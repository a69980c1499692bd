//! Kernels that are declared with `#[kernel]`. The library's own `tests/kernel` compiles them too.

#[forbid(unsafe_code)]
pub mod blocks;
#[forbid(unsafe_code)]
pub mod failures;
#[forbid(unsafe_code)]
pub mod names;
pub mod parameters;
pub mod types;
