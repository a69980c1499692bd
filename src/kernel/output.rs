//! A buffer that a kernel's threads write without atomics, each in its own share.

use crate::launch::{GridStride, Item};
use core::fmt;
use core::marker::PhantomData;

/// This thread's share of a buffer: an iterator over indices and `&mut` slots.
///
/// The indices are those of [`Item::grid_stride`], so every slot goes to exactly one thread,
/// whatever the launch's shape. A slot starts with what the buffer held.
///
/// ```
/// use device_atomic::prelude::*;
///
/// #[kernel]
/// fn squares(out: Output<usize>) {
///     for (at, slot) in out {
///         *slot = at * at;
///     }
/// }
///
/// let executor = Executor::cpu();
/// let mut out = executor.zeros(4)?;
/// squares::launch(&executor, Strided(4), &mut out)?;
/// assert_eq!(out.to_vec()?, [0, 1, 4, 9]);
/// # Ok::<(), executor::Error>(())
/// ```
pub struct Output<'a, T> {
    start: *mut T,
    len: usize,
    /// Never yields an index twice, or one that is out of bounds.
    indices: GridStride,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: it stands for a `&mut T` to each slot of the share.
unsafe impl<T: Send> Send for Output<'_, T> {}
// SAFETY: `&self` gives no access to a slot.
unsafe impl<T> Sync for Output<'_, T> {}

impl<'a, T> Output<'a, T> {
    /// `item`'s share of `values`, for calling a kernel as an ordinary function.
    ///
    /// ```
    /// # use device_atomic::prelude::*;
    /// let (second, mut values) = (NdRange::covering(2, 1)?.item(1).unwrap(), [0; 4]);
    /// Output::new(second, &mut values).for_each(|(_, slot)| *slot = 7);
    /// assert_eq!(values, [0, 7, 0, 7]);
    /// # Ok::<(), launch::RangeError>(())
    /// ```
    #[inline]
    pub fn new(item: Item, values: &'a mut [T]) -> Self {
        // SAFETY: all the values are borrowed exclusively.
        unsafe { Self::from_raw_parts(item, values.as_mut_ptr(), values.len()) }
    }

    /// # Safety
    ///
    /// There must be `len` values at `start`. For `'a`, nothing else may use `item`'s share of them.
    #[inline]
    pub(super) unsafe fn from_raw_parts(item: Item, start: *mut T, len: usize) -> Self {
        Self { start, len, indices: item.stride(len), borrow: PhantomData }
    }

    /// The length of the whole buffer, over all threads' shares.
    ///
    /// ```
    /// # use device_atomic::prelude::*;
    /// let item = NdRange::covering(2, 1)?.item(0).unwrap();
    /// assert_eq!(Output::new(item, &mut [0; 4]).total_len(), 4);
    /// # Ok::<(), launch::RangeError>(())
    /// ```
    #[inline]
    pub fn total_len(&self) -> usize {
        self.len
    }

    /// The slots that are left, for a pass that does not use them up.
    ///
    /// ```
    /// # use device_atomic::prelude::*;
    /// let (item, mut values) = (NdRange::covering(1, 1)?.item(0).unwrap(), [1.0, 3.0]);
    /// let mut out = Output::new(item, &mut values);
    /// let sum: f32 = out.reborrow().map(|(_, slot)| *slot).sum();
    /// out.for_each(|(_, slot)| *slot /= sum);
    /// assert_eq!(values, [0.25, 0.75]);
    /// # Ok::<(), launch::RangeError>(())
    /// ```
    #[inline]
    pub fn reborrow(&mut self) -> Output<'_, T> {
        Output { indices: self.indices.clone(), ..*self }
    }
}

impl<'a, T> Iterator for Output<'a, T> {
    type Item = (usize, &'a mut T);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        // SAFETY: the index is in this thread's share, and is yielded only once.
        self.indices.next().map(|index| (index, unsafe { &mut *self.start.add(index) }))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }

    #[inline]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, initial: B, mut f: F) -> B {
        // SAFETY: as in `next`.
        let slot = |index| unsafe { &mut *self.start.add(index) };
        self.indices.fold(initial, |state, index| f(state, (index, slot(index))))
    }
}

/// Shows no values, as most belong to other threads.
impl<T> fmt::Debug for Output<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Output").field("total_len", &self.len).finish_non_exhaustive()
    }
}
