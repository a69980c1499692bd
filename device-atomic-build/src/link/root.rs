//! The crate that is linked: the user's library, and a panic handler if no other crate has one.
//!
//! This file is not a module. It is compiled for the GPU, with the library as `kernels`.
#![no_std]
#![feature(core_intrinsics)]

extern crate kernels;

/// Ends the launch, and the host gets an error. Ignoring the message lets LLVM drop its formatting.
#[cfg(not(has_panic_handler))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    core::intrinsics::abort()
}
