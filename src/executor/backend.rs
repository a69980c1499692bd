//! The three back ends, and the memory that each keeps its buffers in.

use super::Error;
use super::threads::Threads;
use core::alloc::Layout;
use std::alloc;

#[allow(clippy::large_enum_variant, reason = "it lives behind an `Arc`")]
pub enum Backend {
    Cpu(Threads),
    #[cfg(feature = "cudarc")]
    Cuda(super::cuda::Card),
    #[cfg(device_atomic_platform = "sim")]
    Sim(super::sim::Simulated),
}

impl Backend {
    pub fn name(&self) -> &str {
        match self {
            Self::Cpu(_) => "CPU",
            #[cfg(feature = "cudarc")]
            Self::Cuda(card) => &card.name,
            #[cfg(device_atomic_platform = "sim")]
            Self::Sim(_) => "simulator",
        }
    }

    /// The buffers' memory, unless it is no longer safe to touch.
    pub fn memory(&self) -> Result<&dyn Memory, Error> {
        match self {
            Self::Cpu(threads) => threads.check_usable().map(|()| &Heap as _),
            #[cfg(feature = "cudarc")]
            Self::Cuda(card) => Ok(card),
            #[cfg(device_atomic_platform = "sim")]
            Self::Sim(_) => Ok(&Heap),
        }
    }
}

/// Bytes on a device. Each call takes effect after all earlier calls and launches.
///
/// The unsafe methods need pointers that are valid for `bytes` bytes, and ranges that do not overlap.
/// `bytes` is never zero. Only a pointer named `host` leads to the host's memory.
pub trait Memory {
    /// Gives zeroed memory. `layout` is not empty.
    fn allocate(&self, layout: Layout) -> Result<*mut u8, Error>;

    /// Takes back what `allocate` gave for `layout`, once the kernels that use it have ended.
    unsafe fn free(&self, start: *mut u8, layout: Layout);

    /// Returns only once `host` has been read.
    unsafe fn write(&self, to: *mut u8, host: *const u8, bytes: usize) -> Result<(), Error>;

    /// Returns only once `host` has been written.
    unsafe fn read(&self, host: *mut u8, from: *const u8, bytes: usize) -> Result<(), Error>;

    unsafe fn copy(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<(), Error>;

    unsafe fn set(&self, to: *mut u8, byte: u8, bytes: usize) -> Result<(), Error>;

    /// Fills `bytes` bytes with copies of `pattern`, whose length divides that number.
    unsafe fn repeat(&self, to: *mut u8, pattern: &[u8], bytes: usize) -> Result<(), Error> {
        // SAFETY: every range is within the caller's, and each copy reads only the filled part.
        unsafe {
            if pattern.iter().all(|&byte| byte == pattern[0]) {
                return self.set(to, pattern[0], bytes);
            }
            // Doubling the filled part needs no kernel, and takes a pattern of any size.
            self.write(to, pattern.as_ptr(), pattern.len())?;
            let mut filled = pattern.len();
            while filled < bytes {
                let more = filled.min(bytes - filled);
                self.copy(to.wrapping_add(filled), to, more)?;
                filled += more;
            }
        }
        Ok(())
    }

    /// Waits for all earlier calls and launches.
    fn wait(&self) -> Result<(), Error>;
}

/// The host's own memory, for back ends whose launches return only once the kernel has ended.
struct Heap;

impl Memory for Heap {
    fn allocate(&self, layout: Layout) -> Result<*mut u8, Error> {
        // SAFETY: the layout is not empty.
        let start = unsafe { alloc::alloc_zeroed(layout) };
        if start.is_null() {
            Err(Error::out_of_memory("the host", layout.size()))
        } else {
            Ok(start)
        }
    }

    unsafe fn free(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { alloc::dealloc(start, layout) };
    }

    unsafe fn write(&self, to: *mut u8, host: *const u8, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { self.copy(to, host, bytes) }
    }

    unsafe fn read(&self, host: *mut u8, from: *const u8, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { self.copy(host, from, bytes) }
    }

    unsafe fn copy(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { to.copy_from_nonoverlapping(from, bytes) };
        Ok(())
    }

    unsafe fn set(&self, to: *mut u8, byte: u8, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { to.write_bytes(byte, bytes) };
        Ok(())
    }

    fn wait(&self) -> Result<(), Error> {
        Ok(())
    }
}
