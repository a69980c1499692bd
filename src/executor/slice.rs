//! Reading, writing and dividing the values in an executor's memory.

use super::backend::Memory;
use super::{Error, ErrorKind, Executor, Part, PartMut};
use crate::abi::{Element, Plain};
use bytemuck::Zeroable;
use core::marker::PhantomData;
use core::ops::{Bound, RangeBounds};
use core::{any, fmt, ptr, slice};
use std::vec::Vec;

/// Where some values are. The type that holds it says who may use them.
pub(super) struct Region<T> {
    pub executor: Executor,
    pub start: *mut T,
    pub len: usize,
    /// Set if the memory belongs to cudarc.
    #[cfg(feature = "cudarc")]
    pub loan: Option<super::cuda::Loan>,
}

// SAFETY: it stands for a `[T]`, and the executor orders all the accesses to that.
unsafe impl<T: Send> Send for Region<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync> Sync for Region<T> {}

impl<T> Region<T> {
    pub fn new(executor: Executor, start: *mut T, len: usize) -> Self {
        Self {
            executor,
            start,
            len,
            #[cfg(feature = "cudarc")]
            loan: None,
        }
    }

    fn part(&self, range: impl RangeBounds<usize>) -> Result<Self, Error> {
        let first = match range.start_bound() {
            Bound::Included(&first) => first as u128,
            Bound::Excluded(&before) => before as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => self.len as u128,
        };
        if first > end || end > self.len as u128 {
            let fix = std::format!("use a range within 0..{}", self.len);
            let why = std::format!("the buffer has no part {first}..{end}; {fix}");
            return Err(Error::new(ErrorKind::Length, why));
        }
        let mut part = Self { executor: self.executor.clone(), ..*self };
        (part.start, part.len) = (self.start.wrapping_add(first as usize), (end - first) as usize);
        Ok(part)
    }
}

/// The values of a [`Buffer`](super::Buffer), or of a part of one. It is to a buffer what `[T]` is to
/// a `Vec<T>`, and is what a launch takes.
///
/// ```
/// use device_atomic::executor::{Error, Executor, Slice};
///
/// fn first(values: &Slice<u32>) -> Result<u32, Error> {
///     Ok(values.slice(..1)?.to_vec()?[0])
/// }
///
/// let buffer = Executor::cpu().upload(&[4, 5, 6])?;
/// let end = buffer.slice(2..)?;
/// assert_eq!((first(&buffer)?, first(&end)?), (4, 6));
/// # Ok::<(), Error>(())
/// ```
// Always one region. Being unsized stops `mem::swap` from taking a part out of its borrow.
#[repr(transparent)]
pub struct Slice<T>([Region<T>]);

impl<T> Slice<T> {
    #[inline]
    pub(super) fn new(region: &Region<T>) -> &Self {
        // SAFETY: the type is transparent.
        unsafe { &*(ptr::from_ref(slice::from_ref(region)) as *const Self) }
    }

    #[inline]
    pub(super) fn new_mut(region: &mut Region<T>) -> &mut Self {
        // SAFETY: the type is transparent.
        unsafe { &mut *(ptr::from_mut(slice::from_mut(region)) as *mut Self) }
    }

    #[inline]
    pub(super) fn region(&self) -> &Region<T> {
        &self.0[0]
    }

    /// The number of values.
    ///
    /// ```
    /// assert_eq!(device_atomic::Executor::cpu().zeros::<u8>(3)?.len(), 3);
    /// # Ok::<(), device_atomic::executor::Error>(())
    /// ```
    #[inline]
    pub fn len(&self) -> usize {
        self.region().len
    }

    /// Whether there are no values.
    ///
    /// ```
    /// assert!(device_atomic::Executor::cpu().zeros::<u8>(0)?.is_empty());
    /// # Ok::<(), device_atomic::executor::Error>(())
    /// ```
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Borrows the values in `range`, to read them or to pass them to a launch.
    ///
    /// # Errors
    ///
    /// If the range is not within the slice.
    ///
    /// ```
    /// let buffer = device_atomic::Executor::cpu().upload(&[4, 5, 6])?;
    /// assert_eq!(buffer.slice(1..)?.to_vec()?, [5, 6]);
    /// # Ok::<(), device_atomic::executor::Error>(())
    /// ```
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Part<'_, T>, Error> {
        Ok(Part { region: self.region().part(range)?, borrow: PhantomData })
    }

    /// Borrows the values in `range`, to write them or to pass them to a launch.
    ///
    /// # Errors
    ///
    /// If the range is not within the slice.
    ///
    /// ```
    /// let mut buffer = device_atomic::Executor::cpu().upload(&[4, 5, 6])?;
    /// buffer.slice_mut(..2)?.write(&[1, 2])?;
    /// assert_eq!(buffer.to_vec()?, [1, 2, 6]);
    /// # Ok::<(), device_atomic::executor::Error>(())
    /// ```
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<PartMut<'_, T>, Error> {
        Ok(PartMut { region: self.region().part(range)?, borrow: PhantomData })
    }
}

impl<T: Element> Slice<T> {
    /// Waits for the work so far, and copies the values to the host.
    ///
    /// # Errors
    ///
    /// If an earlier kernel failed, or the host has too little memory.
    ///
    /// ```
    /// assert_eq!(device_atomic::Executor::cpu().upload(&[true])?.to_vec()?, [true]);
    /// # Ok::<(), device_atomic::executor::Error>(())
    /// ```
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        let mut values = Vec::<T>::new();
        let reserved = values.try_reserve_exact(self.len());
        reserved.map_err(|_| Error::out_of_memory("the host", self.len() * size_of::<T>()))?;
        let host = values.as_mut_ptr().cast();
        // SAFETY: the vector has room, and a copy of an `Element`'s bytes is a valid value.
        unsafe {
            self.access(|memory, start, bytes| memory.read(host, start, bytes))?;
            values.set_len(self.len());
        }
        Ok(values)
    }

    /// Overwrites the values with the host's `values`. It waits for the copy.
    ///
    /// # Errors
    ///
    /// If the lengths differ, or an earlier kernel failed.
    ///
    /// ```
    /// let mut buffer = device_atomic::Executor::cpu().zeros(2)?;
    /// buffer.write(&[1, 2])?;
    /// assert!(buffer.write(&[1, 2, 3]).is_err());
    /// # Ok::<(), device_atomic::executor::Error>(())
    /// ```
    pub fn write(&mut self, values: &[T]) -> Result<(), Error>
    where
        T: Plain,
    {
        self.check_source(values.len())?;
        let host = values.as_ptr().cast();
        // SAFETY: both have this many bytes.
        self.access(|memory, start, bytes| unsafe { memory.write(start, host, bytes) })
    }

    /// Overwrites the values with those of another buffer of the same executor.
    ///
    /// # Errors
    ///
    /// If the lengths or the executors differ, or an earlier kernel failed.
    ///
    /// ```
    /// let executor = device_atomic::Executor::cpu();
    /// let (source, mut copy) = (executor.upload(&[1, 2])?, executor.zeros(2)?);
    /// copy.copy_from(&source)?;
    /// assert_eq!(copy.to_vec()?, [1, 2]);
    /// # Ok::<(), device_atomic::executor::Error>(())
    /// ```
    pub fn copy_from(&mut self, source: &Self) -> Result<(), Error> {
        self.region().executor.check_owner(&source.region().executor)?;
        self.check_source(source.len())?;
        source.access(|_, from, _| {
            // SAFETY: both have this many bytes, and the borrows keep them apart.
            self.access(|memory, to, bytes| unsafe { memory.copy(to, from, bytes) })
        })
    }

    /// Sets every value to `value`.
    ///
    /// # Errors
    ///
    /// If an earlier kernel failed.
    ///
    /// ```
    /// let mut buffer = device_atomic::Executor::cpu().zeros(3)?;
    /// buffer.fill(1.5)?;
    /// assert_eq!(buffer.to_vec()?, [1.5; 3]);
    /// # Ok::<(), device_atomic::executor::Error>(())
    /// ```
    pub fn fill(&mut self, value: T) -> Result<(), Error>
    where
        T: Plain,
    {
        let pattern = bytemuck::bytes_of(&value);
        // SAFETY: the slice is a whole number of patterns, and is not empty.
        self.access(|memory, start, bytes| unsafe { memory.repeat(start, pattern, bytes) })
    }

    /// Sets every byte to zero, which also empties a sum.
    ///
    /// # Errors
    ///
    /// If an earlier kernel failed.
    ///
    /// ```
    /// let mut buffer = device_atomic::Executor::cpu().upload(&[1, 2])?;
    /// buffer.zero()?;
    /// assert_eq!(buffer.to_vec()?, [0, 0]);
    /// # Ok::<(), device_atomic::executor::Error>(())
    /// ```
    pub fn zero(&mut self) -> Result<(), Error>
    where
        T: Zeroable,
    {
        // SAFETY: the range is the slice, and zeros are a valid `T`.
        self.access(|memory, start, bytes| unsafe { memory.set(start, 0, bytes) })
    }

    /// Runs `work` on the slice's start and its size in bytes. With no bytes it only waits, so that
    /// an earlier kernel's failure is reported whatever the length.
    pub(super) fn access(
        &self,
        work: impl FnOnce(&dyn Memory, *mut u8, usize) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (region, bytes) = (self.region(), self.len() * size_of::<T>());
        let memory = region.executor.0.memory()?;
        let result =
            if bytes == 0 { memory.wait() } else { work(memory, region.start.cast(), bytes) };
        #[cfg(feature = "cudarc")]
        if let Some(loan) = region.loan {
            // SAFETY: the slice is borrowed, and so is its lender.
            unsafe { loan.record_use() };
        }
        result
    }

    fn check_source(&self, given: usize) -> Result<(), Error> {
        let len = self.len();
        if given == len {
            return Ok(());
        }
        let fix = "take a part of the longer one with `slice` or `slice_mut`";
        let why = std::format!("cannot copy {given} values to a buffer of {len}; {fix}");
        Err(Error::new(ErrorKind::Length, why))
    }
}

/// Shows no values, as reading them would wait for the device.
impl<T> fmt::Debug for Slice<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, executor) = (any::type_name::<T>(), self.region().executor.name());
        write!(f, "[{name}; {}] on {executor}", self.len())
    }
}
