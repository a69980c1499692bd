//! The crate that is linked: the user's library, and a panic handler if no other crate has one.
//!
//! This file is not a module. It is compiled for the GPU, with the library as `kernels`.
#![no_std]
#![feature(asm_experimental_arch, core_intrinsics)]

extern crate kernels;

/// Ends the launch, and the host gets an error. Nothing is formatted.
#[cfg(not(has_panic_handler))]
#[panic_handler]
#[inline(always)]
fn panic(_info: &core::panic::PanicInfo) -> ! {
    #[cfg(target_arch = "nvptx64")]
    record::write(_info);
    core::intrinsics::abort()
}

/// Tells an `Executor` why a kernel panicked. The readers are `src/executor/cuda/panic.rs` in
/// device-atomic, and `src/ptx/run/trap.rs` in device-atomic-sim, which have the same layout.
///
/// A kernel is given as many registers as anything that it can call needs, so this code uses few.
/// Its atomics are asm, because those of `core` do not compile for GPUs before sm_70.
#[cfg(all(target_arch = "nvptx64", not(has_panic_handler)))]
mod record {
    use core::arch::asm;
    use core::fmt::Arguments;
    use core::panic::{PanicInfo, PanicMessage};
    use core::{mem, ptr, slice};

    const TEXT_BYTES: usize = 1024;

    #[repr(C)]
    struct Record {
        is_written: u32,
        line: u32,
        column: u32,
        block: [u32; 3],
        thread: [u32; 3],
        file: Text,
        message: Text,
    }

    #[repr(C)]
    struct Text {
        len: u32,
        bytes: [u8; TEXT_BYTES],
    }

    /// An executor sets this to an address in the host's memory. Other launchers leave it null.
    #[unsafe(export_name = "device_atomic_panic_record_1")]
    static mut RECORD: *mut Record = ptr::null_mut();

    /// The first thread to panic sets this, and writes the record.
    static mut IS_CLAIMED: u32 = 0;
    /// A copy of the record's flag in the card's own memory, which is far cheaper to poll.
    static mut IS_WRITTEN: u32 = 0;

    /// How many times a thread polls that flag before it traps anyway.
    const PATIENCE: u32 = 1 << 22;

    macro_rules! axes {
        ($register:literal) => {{
            let (x, y, z): (u32, u32, u32);
            asm!(
                concat!("mov.u32 {}, %", $register, ".x;"),
                concat!("mov.u32 {}, %", $register, ".y;"),
                concat!("mov.u32 {}, %", $register, ".z;"),
                out(reg32) x, out(reg32) y, out(reg32) z,
            );
            [x, y, z]
        }};
    }

    #[inline(always)]
    pub fn write(info: &PanicInfo) {
        // SAFETY: the record outlives every launch, and only the thread that claims it writes it.
        unsafe {
            let record = (&raw const RECORD).read_volatile();
            if record.is_null() {
                return;
            }
            let was_claimed: u32;
            asm!("atom.exch.b32 {}, [{}], 1;", out(reg32) was_claimed, in(reg64) &raw mut IS_CLAIMED);
            if was_claimed == 0 {
                ((*record).block, (*record).thread) = (axes!("ctaid"), axes!("tid"));
                if let Some(place) = info.location() {
                    ((*record).line, (*record).column) = (place.line(), place.column());
                    copy(place.file().as_bytes(), &raw mut (*record).file);
                }
                copy(literal(info.message()), &raw mut (*record).message);
                asm!("membar.sys;");
                (&raw mut (*record).is_written).write_volatile(1);
                asm!("membar.sys;");
                (&raw mut IS_WRITTEN).write_volatile(1);
            }
            // Any thread's trap would stop the writer halfway. The writer comes here too, so that on a
            // GPU whose warps run in lockstep, its own warp waits only after it has finished.
            let mut polls = 0;
            while (&raw const IS_WRITTEN).read_volatile() == 0 && polls < PATIENCE {
                polls += 1;
            }
        }
    }

    /// The message if it is a literal, and else no bytes.
    ///
    /// `as_str` tells the two apart by casting the pointer to the formatting arguments to an integer.
    /// LLVM must then keep those arguments and the code that formats them, which takes a small kernel
    /// from 18 registers to 56. It drops them if the pointer is only compared. That needs the private
    /// layout of `Arguments`, so it is used only where a known literal has that layout.
    #[inline(always)]
    fn literal(message: PanicMessage<'_>) -> &[u8] {
        /// A literal's text, and in place of the arguments, twice its length plus one.
        type Parts = [*const u8; 2];
        const LONGEST: usize = 1 << 16;
        let tag = |len: usize| ptr::without_provenance(2 * len + 1);

        let has_sizes = size_of::<Arguments>() == size_of::<Parts>()
            && size_of::<PanicMessage>() == size_of::<&Arguments>();
        // SAFETY: the sizes agree, and a message is a reference to its arguments. Real arguments are
        // aligned, so only a literal has an odd number in their place.
        unsafe {
            if !has_sizes || mem::transmute_copy::<_, Parts>(&format_args!("abc"))[1] != tag(3) {
                return message.as_str().unwrap_or("").as_bytes();
            }
            let (&[text, arguments], mut len): (&Parts, _) = (mem::transmute_copy(&message), 0);
            while arguments != tag(len) {
                len += 1;
                // Hiding `len` keeps LLVM from turning the search back into a cast.
                asm!(".pragma \"nounroll\"; // {}", inout(reg64) len);
                if len == LONGEST {
                    return &[];
                }
            }
            slice::from_raw_parts(text, len)
        }
    }

    /// # Safety
    ///
    /// `to` must be valid for writes.
    #[inline(always)]
    unsafe fn copy(text: &[u8], to: *mut Text) {
        let len = text.len().min(TEXT_BYTES);
        // SAFETY: the caller's promise, and `at` is within both.
        unsafe {
            (*to).len = len as u32;
            let mut at = 0;
            while at < len {
                (&raw mut (*to).bytes).cast::<u8>().add(at).write(*text.as_ptr().add(at));
                at += 1;
                // Unrolling the loop would take registers.
                asm!(".pragma \"nounroll\"; // {}", inout(reg64) at);
            }
        }
    }
}
