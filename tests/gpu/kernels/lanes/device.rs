//! The parts that only a GPU build needs: a thread's `Job`, and the panic handler.

use super::{Job, Report, Scratch};
use core::ptr;
use device_atomic::{DeviceAtomic, DeviceCell, Ordering::Relaxed, launch::Item};

static REPORT: DeviceAtomic<*const Report> = DeviceAtomic::new(ptr::null());

/// # Safety
///
/// `scratch` points to one `Scratch` for each block.
#[inline(always)]
pub unsafe fn job(report: &Report, scratch: *mut Scratch) -> Job<'_> {
    REPORT.store(report, Relaxed);
    let item = Item::current();
    // SAFETY: the caller passes a `Scratch` for each block.
    let scratch = unsafe { DeviceCell::from_raw_parts(scratch, item.block_index() as usize + 1) };
    Job { item, report, scratch }
}

/// Counts the panic, and ends only this thread. A trap would ruin the CUDA context for later tests.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: this thread has set the report, which outlives the launch. `exit` does not return.
    unsafe {
        (*REPORT.load(Relaxed)).panicked.store_add(1, Relaxed);
        core::arch::asm!("exit;", options(noreturn, nostack))
    }
}
