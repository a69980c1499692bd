//! The types that can be copied between a host and a GPU.

use crate::sync::{ArrayQueue, Latch, Mutex, QueueSlot, QueueState, Semaphore};
use crate::{ExactSum, FixedSum, Summand};
use bytemuck::{NoUninit, Zeroable};

/// Data with no pointers and no padding, whose bytes mean the same on a host and on a GPU.
///
/// That is every number, `bool`, `char`, every array of those, and any type that derives
/// [`bytemuck::Pod`] or [`NoUninit`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be copied between a host and a GPU",
    label = "not plain data",
    note = "to put locks, queues or sums in a buffer, use `upload_owned` or `zeros`",
    note = "use numbers, `bool`, arrays, or a `#[repr(C)]` struct of them that derives `bytemuck::Pod`"
)]
pub trait Plain: NoUninit + Send + Sync {}

#[diagnostic::do_not_recommend]
impl<T: NoUninit + Send + Sync> Plain for T {}

/// A type that a `Buffer` can hold: [`Plain`] data, a sum, or a lock or queue of [`sync`](crate::sync).
///
/// # Safety
///
/// A copy of a value's bytes must be a valid value of its own, on a host and on a GPU. So it must
/// hold no pointer, and need no destructor.
#[diagnostic::on_unimplemented(
    message = "a buffer cannot hold `{Self}`",
    note = "use numbers, `bool`, arrays, or a `#[repr(C)]` struct of them that derives `bytemuck::Pod`"
)]
pub unsafe trait Element: Send + Sync + Sized + 'static {}

// SAFETY: `NoUninit` types are `Copy`, and hold no pointers.
#[diagnostic::do_not_recommend]
unsafe impl<T: Plain> Element for T {}

// SAFETY: a sum is made of integer cells.
unsafe impl<T: Summand + 'static> Element for ExactSum<T> {}
// SAFETY: a sum is made of integer cells.
unsafe impl<const FRACTION_BITS: i32> Element for FixedSum<FRACTION_BITS> {}

// SAFETY: zeros are an empty sum.
unsafe impl<T: Summand> Zeroable for ExactSum<T> {}
// SAFETY: zeros are an empty sum.
unsafe impl<const FRACTION_BITS: i32> Zeroable for FixedSum<FRACTION_BITS> {}

/// Implements both traits for types that are integer cells and plain values, and are valid as zeros.
macro_rules! primitives {
    ($(impl[$($generics:tt)*] $type:ty;)*) => {$(
        // SAFETY: it holds no pointer, and has no destructor that does anything for such values.
        unsafe impl<$($generics)*> Element for $type {}
        // SAFETY: zeros are its empty state.
        unsafe impl<$($generics)*> Zeroable for $type {}
    )*};
}

primitives! {
    impl[] Semaphore;
    impl[] Latch;
    impl[] QueueState;
    impl[T: Plain] QueueSlot<T>;
    impl[T: Plain, const N: usize] ArrayQueue<T, N>;
}

// SAFETY: a mutex is an integer cell and its value.
unsafe impl<T: Element> Element for Mutex<T> {}
// SAFETY: a mutex whose cell is zero is unlocked.
unsafe impl<T: Zeroable> Zeroable for Mutex<T> {}
