//! One scatter for each kind of cell and operation, as a kernel and as a host function.
#![cfg_attr(target_arch = "nvptx64", no_std, feature(abi_ptx, stdarch_nvptx))]

mod operand;
pub mod subjects;

#[cfg(target_arch = "nvptx64")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: ends the launch with an error.
    unsafe { core::arch::nvptx::trap() }
}
