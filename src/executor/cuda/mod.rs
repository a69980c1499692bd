//! The CUDA back end, through cudarc. The driver is loaded at run time.
//!
//! One stream carries every copy, launch and free, in the order of the calls. So a borrow may end
//! while its kernel still runs: whatever is done to the buffer next comes after the kernel.

mod functions;
mod interop;
mod launch;
mod memory;
mod panic;
mod workspace;

pub use interop::Loan;
pub use workspace::Workspace;

use super::backend::{Backend, Memory};
use super::{Error, ErrorKind, Executor};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};
use cudarc::driver::{CudaContext, CudaStream, DriverError, result};
use functions::Functions;
use panic::PanicRecord;
use std::format;
use std::string::String;
use std::sync::{Arc, Mutex, PoisonError};

const DRIVER: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

const LOST: &str = "CUDA now refuses all work on this card, until the process ends";

pub struct Card {
    pub name: String,
    /// 90 for compute capability 9.0.
    sm: u32,
    multiprocessors: u32,
    /// The most shared memory that a block can have, static and dynamic.
    shared_bytes: u32,
    /// The size of the L2 cache.
    pub cache_bytes: usize,
    /// The size of the card's memory.
    pub memory_bytes: usize,
    functions: Mutex<Functions>,
    panic: PanicRecord,
    workspace: Mutex<Workspace>,
    /// Last, as it keeps the context alive while the other fields are dropped.
    stream: Arc<CudaStream>,
}

impl Executor {
    /// The CUDA card with this number, counted from 0, on a new stream. Needs the feature `cuda`.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NoDevice`] if there is no NVIDIA driver or no such card. Any other error means
    /// that the card is there, and cannot be opened.
    ///
    /// ```
    /// match device_atomic::Executor::cuda(0) {
    ///     Ok(card) => assert!(card.is_gpu()),
    ///     Err(error) => eprintln!("{error}"),
    /// }
    /// ```
    pub fn cuda(ordinal: usize) -> Result<Self, Error> {
        let cards = count_cards()?;
        if ordinal >= cards {
            let why = format!("there is no CUDA card {ordinal}; the cards are 0 to {}", cards - 1);
            return Err(Error::new(ErrorKind::NoDevice, why));
        }
        let stream = CudaContext::new(ordinal).and_then(|context| context.new_stream());
        let within = |error: Error| error.within(format_args!("cannot open CUDA card {ordinal}"));
        stream.map_err(driver_error).and_then(Self::from_stream).map_err(within)
    }

    fn card(&self) -> Option<&Card> {
        match &*self.0 {
            Backend::Cuda(card) => Some(card),
            _ => None,
        }
    }
}

/// The number of cards, which is not zero.
fn count_cards() -> Result<usize, Error> {
    let missing = |what: &str, fix: &str| {
        let why = format!("this machine has no {what}; {fix}, or use `Executor::cpu()`");
        Err(Error::new(ErrorKind::NoDevice, why))
    };
    // Without a driver, cudarc would panic. It has a test for that only in some of its link modes.
    // SAFETY: loading NVIDIA's driver has no preconditions.
    let Ok(_driver) = (unsafe { libloading::Library::new(DRIVER) }) else {
        return missing("NVIDIA driver", "install one");
    };
    match CudaContext::device_count() {
        Err(DriverError(CUresult::CUDA_ERROR_STUB_LIBRARY)) => {
            missing("NVIDIA driver, only the toolkit's stub of one", "install the driver")
        }
        Ok(0) | Err(DriverError(CUresult::CUDA_ERROR_NO_DEVICE)) => {
            missing("CUDA card", "check CUDA_VISIBLE_DEVICES")
        }
        Ok(cards) => Ok(cards as usize),
        Err(error) => Err(driver_error(error).within(format_args!("cannot start NVIDIA's driver"))),
    }
}

impl Card {
    fn new(stream: Arc<CudaStream>) -> Result<Self, DriverError> {
        let context = stream.context();
        context.bind_to_thread()?;
        let attribute = |attribute| context.attribute(attribute).map(|value| value as u32);
        let (major, minor) = context.compute_capability()?;
        Ok(Self {
            name: context.name()?,
            sm: (10 * major + minor) as u32,
            multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            shared_bytes: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?
                .max(attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?),
            cache_bytes: attribute(Attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)? as usize,
            memory_bytes: context.total_mem()?,
            functions: Mutex::default(),
            panic: PanicRecord::new()?,
            workspace: Mutex::new(Workspace::NONE),
            stream,
        })
    }

    /// Makes the card's context the calling thread's, and then makes `calls` to the driver.
    fn call<R>(
        &self,
        calls: impl FnOnce(sys::CUstream) -> Result<R, DriverError>,
    ) -> Result<R, Error> {
        // Not `bind_to_thread`, which can fail with an error that some other call left behind.
        // SAFETY: the stream keeps its context alive.
        let bound = unsafe { result::ctx::set_current(self.stream.context().cu_ctx()) };
        bound.and_then(|()| calls(self.stream.cu_stream())).map_err(|error| self.explain(error))
    }

    /// Once a kernel has trapped, any call to the driver may be the one that reports it.
    fn explain(&self, error: DriverError) -> Error {
        match self.panic.read() {
            Some(panic) => Error::from(panic).note(LOST),
            None => driver_error(error),
        }
    }
}

impl Drop for Card {
    fn drop(&mut self) {
        self.workspace.lock().unwrap_or_else(PoisonError::into_inner).release(self);
        // Running kernels still need their modules and the panic record. Nobody is left to hear an error.
        let _ = self.wait();
    }
}

fn driver_error(error: DriverError) -> Error {
    let text = error.error_string().map_or("unknown error".into(), |text| text.to_string_lossy());
    let (kind, fix) = match error.0 {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => (ErrorKind::OutOfMemory, "; free some of its memory"),
        CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION => (
            ErrorKind::NoCode,
            "; update the driver, or build for an older architecture or PTX version",
        ),
        CUresult::CUDA_ERROR_INVALID_CLUSTER_SIZE
        | CUresult::CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE
        | CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES => {
            (ErrorKind::Shape, "; use smaller blocks or clusters, or less shared memory")
        }
        CUresult::CUDA_ERROR_INVALID_PTX => (ErrorKind::NoCode, ""),
        _ => (ErrorKind::Device, ""),
    };
    Error::new(kind, format_args!("CUDA reports {:?} ({text}){fix}", error.0))
}
