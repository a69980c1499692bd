//! Algorithms that run on CPU threads and on a GPU from one source.
//!
//! Each folder's `mod.rs` holds an algorithm and its kernels. Its `main.rs` runs the algorithm with
//! rayon and on the GPU, and checks both against a serial result.
#![cfg_attr(target_arch = "nvptx64", no_std, feature(abi_ptx, stdarch_nvptx))]

pub mod components;
pub mod histogram;
#[cfg(not(target_arch = "nvptx64"))]
pub mod host;
pub mod scan;
pub mod scatter_add;
pub mod substrings;

#[cfg(target_arch = "nvptx64")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: ends the launch, and the host gets an error.
    unsafe { core::arch::nvptx::trap() }
}
