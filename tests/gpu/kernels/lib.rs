//! The kernels of the GPU tests, and the types that they share with the host.
//!
//! A host sees every suite. A build for the GPU holds the one suite that its feature names, because
//! each suite has its own list of builds, and two have a panic handler of their own.
#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]
#![cfg_attr(
    all(target_arch = "nvptx64", any(feature = "atomics", feature = "lanes")),
    feature(asm_experimental_arch)
)]

#[cfg(any(feature = "atomics", not(target_arch = "nvptx64")))]
pub mod atomics;
#[cfg(any(feature = "lanes", not(target_arch = "nvptx64")))]
pub mod lanes;
#[cfg(feature = "launch")]
pub mod launch;
#[cfg(any(feature = "scatter", not(target_arch = "nvptx64")))]
pub mod scatter;
#[cfg(any(feature = "toolkit", not(target_arch = "nvptx64")))]
pub mod toolkit;
