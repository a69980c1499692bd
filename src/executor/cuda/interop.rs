//! Fitting into a program that already uses cudarc: its stream, and its memory.

use super::memory::pointer;
use super::{Card, driver_error};
use crate::abi::Plain;
use crate::executor::backend::Backend;
use crate::executor::slice::Region;
use crate::executor::{Error, ErrorKind, Executor, Part, PartMut};
use core::marker::PhantomData;
use core::ptr::NonNull;
use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{CudaEvent, CudaSlice, CudaStream, DevicePtr, DevicePtrMut, SyncOnDrop};
use std::sync::Arc;

/// The handle that names a different stream on each thread.
const PER_THREAD_STREAM: usize = 2;

/// What an executor must know of memory that a `CudaSlice` owns.
#[derive(Clone, Copy)]
pub struct Loan {
    /// The event through which cudarc makes other streams wait, and the stream to record it on.
    event: Option<(NonNull<CudaEvent>, NonNull<CudaStream>)>,
    /// Whether the memory starts and ends at multiples of 4 bytes.
    pub is_whole_words: bool,
}

impl Loan {
    /// Tells cudarc of the work that was just queued. Doing so after every use, and not when the
    /// borrow ends, keeps `mem::forget` harmless.
    ///
    /// # Safety
    ///
    /// The `CudaSlice` must still be borrowed.
    pub unsafe fn record_use(self) {
        // SAFETY: the slice owns both.
        let event = self.event.map(|(event, stream)| unsafe { (event.as_ref(), stream.as_ref()) });
        drop(SyncOnDrop::Record(event));
    }
}

impl Executor {
    /// An executor that queues all its work on a stream of your own. Needs the feature `cuda`.
    ///
    /// # Errors
    ///
    /// If the card fails, or `stream` is the per-thread stream.
    ///
    /// ```no_run
    /// use device_atomic::executor::{Executor, cudarc::driver::CudaContext};
    ///
    /// let executor = Executor::from_stream(CudaContext::new(0)?.default_stream())?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn from_stream(stream: Arc<CudaStream>) -> Result<Self, Error> {
        if stream.cu_stream().addr() == PER_THREAD_STREAM {
            let why = "the per-thread stream does not order the work of different threads, as an \
                       executor must; use `new_stream` or `default_stream`";
            return Err(Error::new(ErrorKind::WrongExecutor, why));
        }
        if usize::BITS < CUdeviceptr::BITS {
            let why = "a card's addresses have 64 bits; build the program for a 64-bit target";
            return Err(Error::new(ErrorKind::Layout, why));
        }
        Ok(Self(Arc::new(Backend::Cuda(Card::new(stream).map_err(driver_error)?))))
    }

    /// The stream that carries the executor's work, if it is a card's. Needs the feature `cuda`.
    ///
    /// ```
    /// assert!(device_atomic::Executor::cpu().stream().is_none());
    /// ```
    pub fn stream(&self) -> Option<&Arc<CudaStream>> {
        self.card().map(|card| &card.stream)
    }

    /// Borrows cudarc's memory, to read it as a buffer. Needs the feature `cuda`.
    ///
    /// # Errors
    ///
    /// If `values` is not on the executor's [`stream`](Self::stream).
    ///
    /// ```no_run
    /// let executor = device_atomic::Executor::cuda(0)?;
    /// let values = executor.stream().unwrap().clone_htod(&[1_u32, 2])?;
    /// assert_eq!(executor.borrow(&values)?.to_vec()?, [1, 2]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn borrow<'a, T: Plain>(&self, values: &'a CudaSlice<T>) -> Result<Part<'a, T>, Error> {
        let stream = self.check_stream(values)?;
        Ok(Part {
            region: self.region(values.len(), values.device_ptr(&stream)),
            borrow: PhantomData,
        })
    }

    /// Borrows cudarc's memory, to write it as a buffer. Needs the feature `cuda`.
    ///
    /// It is not padded. So a launch takes it as 8- or 16-bit atomics only if its size is a multiple
    /// of 4 bytes.
    ///
    /// # Errors
    ///
    /// If `values` is not on the executor's [`stream`](Self::stream).
    ///
    /// ```no_run
    /// let executor = device_atomic::Executor::cuda(0)?;
    /// let mut values = executor.stream().unwrap().alloc_zeros::<f32>(100)?;
    /// executor.borrow_mut(&mut values)?.fill(1.5)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn borrow_mut<'a, T: Plain>(
        &self,
        values: &'a mut CudaSlice<T>,
    ) -> Result<PartMut<'a, T>, Error> {
        let (stream, len) = (self.check_stream(values)?, values.len());
        Ok(PartMut {
            region: self.region(len, values.device_ptr_mut(&stream)),
            borrow: PhantomData,
        })
    }

    /// The slice's own handle on the executor's stream. cudarc frees a slice on its stream, so that
    /// must come after our kernels.
    fn check_stream<T>(&self, values: &CudaSlice<T>) -> Result<Arc<CudaStream>, Error> {
        if self.stream() == Some(values.stream()) {
            return Ok(values.stream().clone());
        }
        let why = "the `CudaSlice` is not on this executor's stream; allocate it on \
                   `executor.stream()`, or make the executor with `Executor::from_stream`";
        Err(Error::new(ErrorKind::WrongExecutor, why))
    }

    fn region<T>(&self, len: usize, (address, guard): (CUdeviceptr, SyncOnDrop<'_>)) -> Region<T> {
        let event = match guard {
            SyncOnDrop::Record(Some((event, stream))) => Some((event.into(), stream.into())),
            _ => None,
        };
        let bytes = len * size_of::<T>();
        // An empty slice has a null address, which no reference may have.
        let start =
            pointer::<T>(if bytes == 0 { align_of::<T>().max(16) as CUdeviceptr } else { address });
        let loan = Loan { event, is_whole_words: start.addr() % 4 == 0 && bytes % 4 == 0 };
        Region { loan: Some(loan), ..Region::new(self.clone(), start, len) }
    }
}
