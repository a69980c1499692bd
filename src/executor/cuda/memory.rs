//! A card's memory. The host holds its addresses as pointers, which it never reads through.

use super::Card;
use crate::executor::backend::Memory;
use crate::executor::{Error, ErrorKind};
use core::alloc::Layout;
use core::ptr;
use cudarc::driver::result;
use cudarc::driver::sys::{self, CUdeviceptr};

/// CUDA aligns every allocation to this many bytes.
const ALIGNMENT: usize = 256;

fn address(pointer: *const u8) -> CUdeviceptr {
    pointer.addr() as CUdeviceptr
}

pub fn pointer<T>(address: CUdeviceptr) -> *mut T {
    ptr::without_provenance_mut(address as usize)
}

impl Card {
    /// Makes a copy to or from the host, and waits for it even if it fails. The driver would return
    /// early if the host's memory were pinned.
    fn transfer(&self, copy: impl FnOnce(sys::CUstream) -> sys::CUresult) -> Result<(), Error> {
        let copied = self.call(|stream| copy(stream).result());
        self.wait().and(copied)
    }
}

impl Memory for Card {
    fn allocate(&self, layout: Layout) -> Result<*mut u8, Error> {
        let (bytes, align) = (layout.size(), layout.align());
        if align > ALIGNMENT {
            let why = std::format!(
                "a card cannot align a buffer to {align} bytes; ask for at most {ALIGNMENT}"
            );
            return Err(Error::new(ErrorKind::Layout, why));
        }
        // The driver may call such a size an invalid argument, which does not name the cause.
        if bytes > self.memory_bytes {
            return Err(Error::out_of_memory(&self.name, bytes));
        }
        // SAFETY: the memory is zeroed before it is returned.
        let allocate = |stream| unsafe {
            match self.stream.context().has_async_alloc() {
                true => result::malloc_async(stream, bytes),
                false => result::malloc_sync(bytes),
            }
        };
        let start = self.call(allocate).map(pointer).map_err(|error| match error.kind() {
            ErrorKind::OutOfMemory => Error::out_of_memory(&self.name, bytes),
            _ => error,
        })?;
        // SAFETY: the range is the new allocation, which nothing else knows of.
        unsafe { self.set(start, 0, bytes).inspect_err(|_| self.free(start, layout)) }?;
        Ok(start)
    }

    unsafe fn free(&self, start: *mut u8, _: Layout) {
        // SAFETY: the caller's promise, and the free comes after the stream's earlier work.
        let free = |stream| unsafe {
            if self.stream.context().has_async_alloc() {
                return result::free_async(address(start), stream);
            }
            result::stream::synchronize(stream)?;
            result::free_sync(address(start))
        };
        // A kernel's failure stays with the context, so the next call reports it.
        let _ = self.call(free);
    }

    unsafe fn write(&self, to: *mut u8, host: *const u8, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        self.transfer(|stream| unsafe {
            sys::cuMemcpyHtoDAsync_v2(address(to), host.cast(), bytes, stream)
        })
    }

    unsafe fn read(&self, host: *mut u8, from: *const u8, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        self.transfer(|stream| unsafe {
            sys::cuMemcpyDtoHAsync_v2(host.cast(), address(from), bytes, stream)
        })
    }

    unsafe fn copy(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        self.call(|stream| unsafe {
            result::memcpy_dtod_async(address(to), address(from), bytes, stream)
        })
    }

    unsafe fn set(&self, to: *mut u8, byte: u8, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        self.call(|stream| unsafe { result::memset_d8_async(address(to), byte, bytes, stream) })
    }

    fn wait(&self) -> Result<(), Error> {
        // SAFETY: the stream is alive.
        self.call(|stream| unsafe { result::stream::synchronize(stream) })
    }
}
