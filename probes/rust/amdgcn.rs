//! Does a kernel for an AMD GPU link with the crate's bitcode, and may it use the unstable features
//! that the `amdgcn` platform needs?
#![no_std]
#![feature(link_llvm_intrinsics)]
#![cfg_attr(not(no_core), feature(const_type_name))]
#![cfg_attr(no_core, feature(no_core, lang_items, rustc_attrs, decl_macro), no_core)]

#[cfg(no_core)]
mod bare;

unsafe extern "C" {
    #[link_name = "device_atomic.fence.agent"]
    safe fn fence(order: u32);
    #[link_name = "llvm.amdgcn.s.barrier"]
    safe fn barrier();
}

#[unsafe(no_mangle)]
pub extern "C" fn probe() {
    fence(4);
    barrier();
}

#[cfg(not(no_core))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
