//! Running kernels from safe code, on CPU threads, on a CUDA card or in the simulator.
//!
//! An [`Executor`] makes [`Buffer`]s and runs what [`#[kernel]`](macro@crate::kernel) declares. Host
//! code that takes an `&Executor` is written once for all three.
//!
//! ```
//! use device_atomic::prelude::*;
//!
//! #[kernel]
//! fn double(values: &[u32], out: Output<u32>) {
//!     for (at, slot) in out {
//!         *slot = 2 * values[at];
//!     }
//! }
//!
//! fn doubled(executor: &Executor, values: &[u32]) -> Result<Vec<u32>, executor::Error> {
//!     let (values, mut out) = (executor.upload(values)?, executor.zeros(values.len())?);
//!     double::launch(executor, Strided(out.len()), &values, &mut out)?;
//!     out.to_vec()
//! }
//!
//! assert_eq!(doubled(&Executor::cpu(), &[1, 2, 3])?, [2, 4, 6]);
//! # Ok::<(), executor::Error>(())
//! ```
//!
//! An executor does its work in the order of the calls. On a card, a call may return before its work
//! has ended, and an error then comes from the next call that waits.

mod appended;
mod backend;
mod buffer;
pub(crate) mod cpu;
#[cfg(feature = "cudarc")]
mod cuda;
#[cfg(any(feature = "cudarc", device_atomic_platform = "sim"))]
mod entry;
mod error;
mod launch;
mod queued;
mod scatter;
mod shape;
#[cfg(device_atomic_platform = "sim")]
mod sim;
mod slice;
mod threads;

pub use appended::Appended;
pub use buffer::{Buffer, Part, PartMut};
#[cfg(feature = "cudarc")]
pub use cudarc;
pub use error::{Error, ErrorKind, Panic};
pub use launch::Launch;
#[doc(hidden)]
pub use launch::{Builds as __Builds, Kernel as __Kernel};
pub use queued::Queued;
pub use shape::{Shape, Strided};
pub use slice::Slice;

use crate::abi::{Element, Plain};
use backend::Backend;
use bytemuck::Zeroable;
use core::fmt;
use std::sync::Arc;
use std::vec::Vec;

/// Something that runs kernels: CPU threads, a CUDA card, or the simulator.
///
/// A buffer belongs to the executor that made it, and to that executor's clones. It keeps the
/// executor alive, so the two may be dropped in any order.
///
/// ```
/// use device_atomic::Executor;
///
/// let executor = Executor::best()?;
/// assert_eq!(executor.upload(&[1, 2, 3])?.to_vec()?, [1, 2, 3]);
/// # Ok::<(), device_atomic::executor::Error>(())
/// ```
#[derive(Clone)]
pub struct Executor(Arc<Backend>);

impl Executor {
    /// The first CUDA card, or the CPU if there is no card. Without the feature `cuda`, it is the CPU.
    ///
    /// # Errors
    ///
    /// If there is a card, and it cannot be opened.
    ///
    /// ```
    /// println!("running on {}", device_atomic::Executor::best()?.name());
    /// # Ok::<(), device_atomic::executor::Error>(())
    /// ```
    pub fn best() -> Result<Self, Error> {
        #[cfg(feature = "cudarc")]
        match Self::cuda(0) {
            Err(error) if error.kind() == ErrorKind::NoDevice => {}
            opened => return opened,
        }
        Ok(Self::cpu())
    }

    /// The threads of rayon's current pool. A launch returns once the kernel has ended.
    ///
    /// ```
    /// assert!(!device_atomic::Executor::cpu().is_gpu());
    /// ```
    pub fn cpu() -> Self {
        Self(Arc::new(Backend::Cpu(threads::Threads::default())))
    }

    /// The card's name, `"CPU"` or `"simulator"`.
    ///
    /// ```
    /// assert_eq!(device_atomic::Executor::cpu().name(), "CPU");
    /// ```
    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// Whether this is a GPU, real or simulated. Blocks of many threads suit a GPU, and blocks of
    /// one thread suit the CPU.
    ///
    /// ```
    /// let executor = device_atomic::Executor::cpu();
    /// assert_eq!(if executor.is_gpu() { 256 } else { 1 }, 1);
    /// ```
    pub fn is_gpu(&self) -> bool {
        !matches!(*self.0, Backend::Cpu(_))
    }

    /// Waits until all the work so far has ended.
    ///
    /// # Errors
    ///
    /// If a kernel failed after its launch had returned.
    ///
    /// ```
    /// device_atomic::Executor::cpu().synchronize()?;
    /// # Ok::<(), device_atomic::executor::Error>(())
    /// ```
    pub fn synchronize(&self) -> Result<(), Error> {
        self.0.memory()?.wait()
    }

    /// A buffer that holds a copy of `values`. It waits for the copy.
    ///
    /// # Errors
    ///
    /// If there is too little memory, or an earlier kernel failed.
    ///
    /// ```
    /// let buffer = device_atomic::Executor::cpu().upload(b"text")?;
    /// assert_eq!(buffer.len(), 4);
    /// # Ok::<(), device_atomic::executor::Error>(())
    /// ```
    pub fn upload<T: Plain>(&self, values: &[T]) -> Result<Buffer<T>, Error> {
        // SAFETY: the buffer is returned only once every value is written.
        let mut buffer = unsafe { Buffer::allocate(self, values.len()) }?;
        buffer.write(values).map(|()| buffer)
    }

    /// [`upload`](Self::upload) for values that cannot be copied, such as locks and sums.
    ///
    /// # Errors
    ///
    /// If there is too little memory, or an earlier kernel failed.
    ///
    /// ```
    /// # use device_atomic::{Executor, sync::Semaphore};
    /// let permits = Executor::cpu().upload_owned([Semaphore::new(4)])?;
    /// assert_eq!(permits.to_vec()?[0].available(), 4);
    /// # Ok::<(), device_atomic::executor::Error>(())
    /// ```
    pub fn upload_owned<T: Element>(&self, values: impl Into<Vec<T>>) -> Result<Buffer<T>, Error> {
        let values: Vec<T> = values.into();
        // SAFETY: no other thread can reach the values, and the buffer is returned only once every
        // one is written.
        unsafe {
            let buffer = Buffer::<T>::allocate(self, values.len())?;
            buffer.access(|memory, start, bytes| {
                memory.write(start, values.as_ptr().cast(), bytes)
            })?;
            Ok(buffer)
        }
    }

    /// A buffer of `len` values whose bytes are all zero: zeros, `false`, empty sums and queues, or
    /// unlocked mutexes.
    ///
    /// # Errors
    ///
    /// If there is too little memory, or an earlier kernel failed.
    ///
    /// ```
    /// assert_eq!(device_atomic::Executor::cpu().zeros::<f32>(2)?.to_vec()?, [0.0; 2]);
    /// # Ok::<(), device_atomic::executor::Error>(())
    /// ```
    pub fn zeros<T: Element + Zeroable>(&self, len: usize) -> Result<Buffer<T>, Error> {
        // SAFETY: zeros are a valid `T`.
        unsafe { Buffer::allocate(self, len) }
    }

    /// A buffer of `len` copies of `value`.
    ///
    /// # Errors
    ///
    /// If there is too little memory, or an earlier kernel failed.
    ///
    /// ```
    /// assert_eq!(device_atomic::Executor::cpu().filled(2, u32::MAX)?.to_vec()?, [u32::MAX; 2]);
    /// # Ok::<(), device_atomic::executor::Error>(())
    /// ```
    pub fn filled<T: Plain>(&self, len: usize, value: T) -> Result<Buffer<T>, Error> {
        // SAFETY: the buffer is returned only once every value is written.
        let mut buffer = unsafe { Buffer::allocate(self, len) }?;
        buffer.fill(value).map(|()| buffer)
    }

    /// Refuses a buffer that belongs to `owner`, unless that is this executor.
    fn check_owner(&self, owner: &Self) -> Result<(), Error> {
        if Arc::ptr_eq(&self.0, &owner.0) {
            return Ok(());
        }
        let (theirs, ours) = (owner.name(), self.name());
        let why = std::format!(
            "the buffer belongs to another executor ({theirs}); make it with this one ({ours}), or \
             move its values over with `to_vec` and `upload`"
        );
        Err(Error::new(ErrorKind::WrongExecutor, why))
    }
}

impl fmt::Debug for Executor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Executor").field(&self.name()).finish()
    }
}
