//! The record in which a card says why a kernel panicked.
//!
//! A panic ends in a trap, after which the card's own memory cannot be read. So the record is in the
//! host's memory. The panic handler of device-atomic-build writes it, and has the same layout.

use crate::executor::Panic;
use core::ffi::CStr;
use core::ptr;
use core::sync::atomic::{AtomicU32, Ordering::Acquire};
use cudarc::driver::sys::{self, CUdeviceptr};
use cudarc::driver::{DriverError, result};
use std::string::String;

/// The variable of a module that the executor sets to the record's address. Its number changes
/// whenever [`Record`] does.
pub const VARIABLE: &CStr = c"device_atomic_panic_record_1";

#[repr(C)]
struct Record {
    /// Set to 1 once the other fields are written. They never change after that.
    is_written: AtomicU32,
    line: u32,
    column: u32,
    block: [u32; 3],
    thread: [u32; 3],
    file: Text,
    message: Text,
}

/// A string, cut to fit. An empty one stands for a message that is not a literal.
#[repr(C)]
struct Text {
    len: u32,
    bytes: [u8; 1024],
}

pub struct PanicRecord {
    host: *mut Record,
    /// The record's address, as the card sees it.
    pub address: CUdeviceptr,
}

// SAFETY: the host only reads the record, and only once it no longer changes.
unsafe impl Send for PanicRecord {}
// SAFETY: as for `Send`.
unsafe impl Sync for PanicRecord {}

impl PanicRecord {
    /// An empty record in the calling thread's context, which must outlive it.
    pub fn new() -> Result<Self, DriverError> {
        // SAFETY: the memory is zeroed before it is read, and zeros are an empty record.
        unsafe {
            let host = result::malloc_host(size_of::<Record>(), sys::CU_MEMHOSTALLOC_DEVICEMAP)?;
            let mut record = Self { host: host.cast(), address: 0 };
            ptr::write_bytes(record.host, 0, 1);
            sys::cuMemHostGetDevicePointer_v2(&mut record.address, host, 0).result()?;
            Ok(record)
        }
    }

    pub fn read(&self) -> Option<Panic> {
        // SAFETY: the flag is atomic, and the card has finished with the rest once that is set.
        let record = unsafe { ((*self.host).is_written.load(Acquire) != 0).then(|| &*self.host) }?;
        let Record { line, column, block, thread, .. } = *record;
        let message = Some(record.message.read()).filter(|message| !message.is_empty());
        Some(Panic { message, file: record.file.read(), line, column, block, thread })
    }
}

impl Drop for PanicRecord {
    fn drop(&mut self) {
        // SAFETY: the card's kernels have ended. If the context has failed, the memory leaks.
        let _ = unsafe { result::free_host(self.host.cast()) };
    }
}

impl Text {
    fn read(&self) -> String {
        String::from_utf8_lossy(&self.bytes[..self.bytes.len().min(self.len as usize)]).into()
    }
}
