//! A panic handler that records the message and ends only the panicking thread. A trap would ruin
//! the CUDA context for all the other tests.

use core::arch::asm;
use core::panic::PanicInfo;

static mut MESSAGE: &str = "";

#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    // SAFETY: only one thread panics in a test that reads the message. `exit` does not return.
    unsafe {
        MESSAGE = info.message().as_str().unwrap_or_default();
        asm!("exit;", options(noreturn, nostack))
    }
}

/// Copies the last panic's message, or `len` bytes of it, to `text`.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn last_panic(text: *mut u8, len: usize) {
    // SAFETY: no other kernel is running, and `text` has `len` bytes.
    unsafe {
        let message = MESSAGE;
        text.copy_from_nonoverlapping(message.as_ptr(), message.len().min(len));
    }
}
