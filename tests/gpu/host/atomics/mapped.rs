//! Host memory that a kernel can reach, and host code that runs while a kernel does.

use crate::device::Device;
use anyhow::{Result, ensure};
use harness::cudarc::driver::{result, sys};
use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

/// Page-locked memory, at one address for the host and the GPU.
pub struct Mapped(*mut c_void);

impl Mapped {
    pub fn new<T: Copy>(device: &Device, values: &[T]) -> Result<Self> {
        device.gpu()?.stream.context().bind_to_thread()?;
        let mut on_gpu = 0;
        // SAFETY: the allocation has room for the values, and is page-aligned.
        let mapped = unsafe {
            let flags = sys::CU_MEMHOSTALLOC_DEVICEMAP;
            let mapped = Self(result::malloc_host(size_of_val(values), flags)?);
            mapped.0.cast::<T>().copy_from_nonoverlapping(values.as_ptr(), values.len());
            sys::cuMemHostGetDevicePointer_v2(&raw mut on_gpu, mapped.0, 0).result()?;
            mapped
        };
        ensure!(on_gpu == mapped.address(), "the GPU has no unified addressing");
        Ok(mapped)
    }

    pub fn address(&self) -> u64 {
        self.0.expose_provenance() as u64
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        // SAFETY: `malloc_host` allocated it. The call fails if the context has, which is harmless.
        let _ = unsafe { result::free_host(self.0) };
    }
}

/// Runs `host` on its own thread while `launch` runs a kernel, because a thread that calls the
/// driver may block until the kernel ends. `host` gets a function that says whether to keep going.
pub fn beside<R: Send>(
    launch: impl FnOnce() -> Result<()>,
    host: impl FnOnce(&dyn Fn() -> bool) -> R + Send,
) -> Result<R> {
    let ended = AtomicBool::new(false);
    thread::scope(|threads| {
        let host = threads.spawn(|| {
            // Return true once more after the kernel ends, so that a poll sees its last write.
            let going = std::cell::Cell::new(true);
            host(&|| going.replace(!ended.load(Ordering::Acquire)))
        });
        let launched = launch();
        ended.store(true, Ordering::Release);
        let result = host.join().expect("the host's side does not panic");
        launched.map(|()| result)
    })
}
