//! CUB's algorithms. They launch their own kernels, so `cub.cu` is built as a shared library, which
//! uses this program's buffers and the default stream.

use anyhow::{Result, ensure};
use harness::Gpu;
use harness::cudarc::driver::sys::CUdeviceptr;
use harness::cudarc::driver::{CudaSlice, DevicePtr};
use libloading::{Library, Symbol};

/// The same struct as `Problem` in `cub.cu`.
#[repr(C)]
pub struct Problem {
    pub cells: CUdeviceptr,
    pub indices: CUdeviceptr,
    pub values: CUdeviceptr,
    pub len: u32,
    pub updates: u32,
}

/// Takes the scratch memory and its size, and returns a `cudaError_t`. Given null scratch memory,
/// it only reports the size that it needs.
type Algorithm = unsafe extern "C" fn(CUdeviceptr, &mut usize, &Problem) -> i32;

pub struct Cub(Library);

impl Cub {
    pub fn load(package: &str) -> Result<Self> {
        // SAFETY: loading it runs only the CUDA runtime's own set-up.
        Ok(Self(unsafe { Library::new(harness::peer_library(package, "cub")?) }?))
    }

    /// Allocates scratch memory, and returns a function that queues one run of the algorithm
    /// `name`.
    ///
    /// # Safety
    ///
    /// The buffers of `problem` must have the lengths that it gives, and outlive the returned
    /// function.
    pub unsafe fn prepare(
        &self,
        gpu: &Gpu,
        name: &str,
        problem: Problem,
    ) -> Result<impl Fn() -> Result<()>> {
        // SAFETY: each function of the library is an `Algorithm`.
        let algorithm: Symbol<Algorithm> = unsafe { self.0.get(name) }?;
        let call = move |scratch, mut bytes| {
            // SAFETY: the caller guarantees the buffers, and the scratch is null or large enough.
            let error = unsafe { algorithm(scratch, &mut bytes, &problem) };
            ensure!(error == 0, "CUB's {name} failed with CUDA error {error}");
            Ok(bytes)
        };
        let scratch = gpu.stream.alloc_zeros::<u8>(call(0, 0)?)?;
        Ok(move || call(address(&scratch), scratch.len()).map(drop))
    }
}

pub fn address<T>(buffer: &CudaSlice<T>) -> CUdeviceptr {
    buffer.device_ptr(buffer.stream()).0
}
