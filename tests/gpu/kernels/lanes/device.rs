//! What only a GPU needs.

use super::{Job, Report, Scratch};
use core::ptr;
use device_atomic::{DeviceAtomic, DeviceCell, Ordering::Relaxed, launch::Item};

static REPORT: DeviceAtomic<*const Report> = DeviceAtomic::new(ptr::null());

/// # Safety
///
/// There is a scratch for each block.
#[inline(always)]
pub unsafe fn job(report: &Report, scratch: *mut Scratch) -> Job<'_> {
    REPORT.store(report, Relaxed);
    let item = Item::current();
    // SAFETY: the caller's promise.
    let scratch = unsafe { DeviceCell::from_raw_parts(scratch, item.block_index() as usize + 1) };
    Job { item, report, scratch }
}

/// Ends only the thread. A trap would end every later test too.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: this thread has set the report, which outlives the launch. `exit` does not return.
    unsafe {
        (*REPORT.load(Relaxed)).panicked.store_add(1, Relaxed);
        core::arch::asm!("exit;", options(noreturn, nostack))
    }
}
