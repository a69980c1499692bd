//! The parameter types that lead to a buffer.
//!
//! A launch borrows a buffer exclusively for every type through which a kernel can write. It so has
//! the buffer to itself, and that is why its cells may name `Device` scope in safe code.

use super::{ByReference, Output, Parameter};
use crate::abi::{Address, Element, Pair, Plain, Span};
#[cfg(device_atomic_cpu)]
use crate::executor::{Appended, Error, Launch, Slice};
use crate::launch::Item;
use crate::scope::{Device, System};
use crate::space::{Generic, Global};
use crate::{AppendBuffer, DeviceAtomic, DeviceCell, ExactSum, FixedSum};
use crate::{Scope, Space, Summand, Value};
use core::slice;

/// A scope that holds all the threads of a launch: `Device` or `System`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` scope is too narrow for a kernel's parameter",
    note = "every block of the launch can reach it; use `Device` or `System`"
)]
pub trait LaunchScope: Scope {}

impl LaunchScope for Device {}
impl LaunchScope for System {}

/// A space that holds a buffer: `Global` or `Generic`.
#[diagnostic::on_unimplemented(
    message = "a kernel's parameter cannot be in `{Self}` space",
    note = "a buffer is in global memory; use `Global` or `Generic`"
)]
pub trait LaunchSpace: Space {}

impl LaunchSpace for Global {}
impl LaunchSpace for Generic {}

/// Implements `Parameter` for `&[C]` and `&[C; N]`, where the buffer holds a `$stored` for each `C`.
macro_rules! slices {
    (impl[$($generics:tt)*] $cell:ty, from &$($mut:ident)? [$stored:ty], $lend:ident) => {
        // SAFETY: the threads share `&` references, and `$lend` checks the buffer's layout.
        unsafe impl<$($generics)*> Parameter<ByReference> for [$cell] {
            type Raw = Span<$stored>;
            type Received<'a> = &'a Self;
            #[cfg(device_atomic_cpu)]
            type Argument<'a> = &'a $($mut)? Slice<$stored>;

            #[cfg(device_atomic_cpu)]
            fn send(buffer: Self::Argument<'_>, launch: &mut Launch<'_>) -> Result<Self::Raw, Error> {
                Ok(Pair(launch.$lend::<$cell, _>(buffer, None)?, buffer.len()))
            }

            #[inline(always)]
            unsafe fn receive(Pair(start, len): Self::Raw, _: &Item) -> &Self {
                // SAFETY: the caller's promise.
                unsafe { slice::from_raw_parts(start.0.cast(), len) }
            }
        }

        exactly!(impl[$($generics)*, const N: usize] [$cell; N] = N of $cell, from &$($mut)? [$stored], $lend);
    };
}

/// Implements `Parameter` for `&$type`, which is `$len` cells.
macro_rules! exactly {
    (impl[$($generics:tt)*] $type:ty = $len:tt of $cell:ty, from &$($mut:ident)? [$stored:ty], $lend:ident) => {
        // SAFETY: the threads share `&` references, and `$lend` checks the buffer's layout and length.
        unsafe impl<$($generics)*> Parameter<ByReference> for $type {
            type Raw = Address<$stored>;
            type Received<'a> = &'a Self;
            #[cfg(device_atomic_cpu)]
            type Argument<'a> = &'a $($mut)? Slice<$stored>;

            #[cfg(device_atomic_cpu)]
            fn send(buffer: Self::Argument<'_>, launch: &mut Launch<'_>) -> Result<Self::Raw, Error> {
                launch.$lend::<$cell, _>(buffer, Some($len))
            }

            #[inline(always)]
            unsafe fn receive(start: Self::Raw, _: &Item) -> &Self {
                // SAFETY: the caller's promise.
                unsafe { &*start.0.cast() }
            }
        }
    };
}

/// Implements `Parameter` for `&C`, `&[C]` and `&[C; N]`, for cells that a kernel can write.
macro_rules! cells {
    ($(impl[$($generics:tt)*] $cell:ty, from $stored:ty, $lend:ident;)*) => {$(
        slices!(impl[$($generics)*] $cell, from &mut [$stored], $lend);
        exactly!(impl[$($generics)*] $cell = 1 of $cell, from &mut [$stored], $lend);
    )*};
}

pub(super) use {cells, exactly, slices};

slices!(impl[T: Plain] T, from &[T], lend);

cells! {
    impl[T: Value + Plain, S: LaunchScope, A: LaunchSpace] DeviceAtomic<T, S, A>, from T, lend_atomics;
    impl[T: Plain] DeviceCell<T>, from T, lend;
    impl[T: Summand + 'static] ExactSum<T>, from ExactSum<T>, lend_atomics;
    impl[const BITS: i32] FixedSum<BITS>, from FixedSum<BITS>, lend_atomics;
}

// SAFETY: each thread gets a share that no other has.
unsafe impl<T: Element> Parameter for Output<'_, T> {
    type Raw = Span<T>;
    type Received<'a> = Output<'a, T>;
    #[cfg(device_atomic_cpu)]
    type Argument<'a> = &'a mut Slice<T>;

    #[cfg(device_atomic_cpu)]
    fn send(buffer: &mut Slice<T>, launch: &mut Launch<'_>) -> Result<Span<T>, Error> {
        Ok(Pair(launch.lend::<T, _>(buffer, None)?, buffer.len()))
    }

    #[inline(always)]
    unsafe fn receive(Pair(start, len): Span<T>, item: &Item) -> Output<'_, T> {
        // SAFETY: the caller's promise.
        unsafe { Output::from_raw_parts(*item, start.0, len) }
    }
}

// SAFETY: a reference can only append. By value, a thread could call `finish` while others append.
unsafe impl<T: Plain, S: LaunchScope, A: LaunchSpace> Parameter<ByReference>
    for AppendBuffer<'_, T, S, A>
{
    type Raw = Pair<Span<T>, Address<u64>>;
    type Received<'a> = AppendBuffer<'a, T, S, A>;
    #[cfg(device_atomic_cpu)]
    type Argument<'a> = &'a mut Appended<T>;

    #[cfg(device_atomic_cpu)]
    fn send(list: &mut Appended<T>, launch: &mut Launch<'_>) -> Result<Self::Raw, Error> {
        let slots = Pair(launch.lend::<T, _>(&list.slots, None)?, list.slots.len());
        Ok(Pair(slots, launch.lend::<DeviceAtomic<u64>, _>(&list.state, None)?))
    }

    #[inline(always)]
    unsafe fn receive(Pair(Pair(slots, len), state): Self::Raw, _: &Item) -> Self::Received<'_> {
        // SAFETY: the caller's promise. Only append buffers have ever written the state.
        unsafe { AppendBuffer::from_raw_parts(slots.0, len, state.0.cast()).assume() }
    }
}
