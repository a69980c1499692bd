//! Locks and queues in a block's shared memory.

use super::{ArrayQueue, Latch, Mutex, Semaphore};
use crate::launch::{Item, SharedMemory};
use crate::scope::Block;
use crate::space::Shared;
use core::mem::{self, ManuallyDrop, MaybeUninit};

/// A type of this module that can be put in shared memory. Its values must be `Copy`. Sealed.
pub trait Primitive: Image {
    /// The same type, with `Block` scope and in `Shared` space.
    type InShared;
}

/// # Safety
///
/// `Bytes` must have the layout of `Self`, and each copy of a value's bytes must be a value of its own.
pub unsafe trait Image: Sized {
    type Bytes: Copy;

    #[inline]
    fn into_bytes(self) -> Self::Bytes {
        const { assert!(size_of::<Self>() == size_of::<Self::Bytes>()) };
        // SAFETY: the two have the same layout.
        unsafe { mem::transmute_copy(&ManuallyDrop::new(self)) }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Fields<A, B>(A, B);

/// A 64-bit cell. A `u64` has a smaller alignment on some hosts.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct Word(u64);

// SAFETY: a mutex is a 64-bit cell and then its value.
unsafe impl<T: Copy + Send> Image for Mutex<T> {
    type Bytes = Fields<Word, T>;
}

// SAFETY: a semaphore is a 64-bit cell.
unsafe impl Image for Semaphore {
    type Bytes = Word;
}

// SAFETY: a latch is a 32-bit cell.
unsafe impl Image for Latch {
    type Bytes = i32;
}

// SAFETY: a queue is its two counters, and then slots that each have a stamp and a value.
unsafe impl<T: Copy + Send, const N: usize> Image for ArrayQueue<T, N> {
    type Bytes = Fields<Fields<Word, i32>, [Fields<u32, MaybeUninit<T>>; N]>;
}

impl<T: Copy + Send> Primitive for Mutex<T> {
    type InShared = Mutex<T, Block, Shared>;
}

impl Primitive for Semaphore {
    type InShared = Semaphore<Block, Shared>;
}

impl Primitive for Latch {
    type InShared = Latch<Block, Shared>;
}

impl<T: Copy + Send, const N: usize> Primitive for ArrayQueue<T, N> {
    type InShared = ArrayQueue<T, N, Block, Shared>;
}

impl Item {
    /// [`with_shared`](Self::with_shared) for `N` mutexes, semaphores, latches or queues, which each
    /// start as a copy of `initial`.
    ///
    /// ```
    /// # use device_atomic::sync::Mutex;
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// let threads = item.with_shared_sync(Mutex::new(0), |[count]| {
    ///     count.with(|count| *count += 1);
    ///     item.barrier();
    ///     count.with(|count| *count)
    /// });
    /// assert_eq!(threads, item.range().block_len());
    /// ```
    #[inline]
    #[track_caller]
    pub fn with_shared_sync<P: Primitive, const N: usize, R>(
        self,
        initial: P,
        f: impl FnOnce(&[P::InShared; N]) -> R,
    ) -> R {
        // SAFETY: the markers do not change the layout, and only this block gets the memory.
        unsafe { self.with_array(initial.into_bytes(), f) }
    }
}

impl<'a> SharedMemory<'a> {
    /// Takes `len` mutexes, semaphores, latches or queues, which each start as a copy of `initial`.
    ///
    /// # Panics
    ///
    /// In the same cases as [`atomics`](Self::atomics).
    ///
    /// ```
    /// # use device_atomic::sync::Mutex;
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// item.with_dynamic_shared(|memory| assert_eq!(*memory.sync(3, Mutex::new(7))[2].lock(), 7));
    /// ```
    #[inline]
    #[track_caller]
    pub fn sync<P: Primitive<InShared: 'static>>(
        &mut self,
        len: usize,
        initial: P,
    ) -> &'a [P::InShared] {
        // SAFETY: the markers do not change the layout, and only this block gets the memory.
        unsafe { self.take(len, initial.into_bytes()) }
    }
}
