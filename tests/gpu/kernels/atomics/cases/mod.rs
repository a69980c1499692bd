//! Small kernels for the tests that a script cannot express.
//!
//! The build at opt-level 0 has few of them, as each takes the driver ten seconds to compile.

#[cfg(all(target_arch = "nvptx64", not(unoptimized)))]
mod branches;
#[cfg(all(target_arch = "nvptx64", not(unoptimized)))]
mod generic;
pub mod misuse;
#[cfg(target_arch = "nvptx64")]
mod stack;
#[cfg(all(target_arch = "nvptx64", not(unoptimized)))]
mod totals;
#[cfg(all(target_feature = "sm_70", not(unoptimized)))]
mod wait;
#[cfg(all(target_feature = "sm_70", not(unoptimized)))]
mod width;
