//! An address, with what the types know about it.

use super::{Bits, native};
use core::marker::PhantomData;

/// The scopes that the hardware has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Block,
    Cluster,
    Device,
    System,
}

/// What a backend needs to know of a scope. It also seals `Scope`.
pub trait Reach {
    #[doc(hidden)]
    const __LEVEL: Level;
}

/// The address spaces that a caller can promise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Window {
    Any,
    Global,
    Shared,
}

/// What a backend needs to know of a space. It also seals `Space`.
pub trait Region {
    #[doc(hidden)]
    const __WINDOW: Window;
}

/// A location of `B` that is open to atomic access at scope `S`, in space `A`.
pub struct Place<B, S, A> {
    pub(super) ptr: *mut B,
    pub(super) patient: bool,
    promises: PhantomData<(S, A)>,
}

impl<B: Bits, S, A> Place<B, S, A> {
    /// Fails to compile where the target has no atomics of this width.
    ///
    /// # Safety
    ///
    /// While the place or a copy is in use, `ptr` must be valid for reads and writes, aligned to
    /// `B`'s size and in space `A`, and whatever races with it must be atomic and within scope `S`.
    #[inline]
    pub unsafe fn new(ptr: *mut B) -> Self {
        const { native::require_width::<B>() };
        // On a GPU, backing off nearly always pays. On a host, a cell's loops are core's.
        Self { ptr, patient: cfg!(target_arch = "nvptx64"), promises: PhantomData }
    }

    /// The same place, for a hot address: its compare-exchange loops back off.
    #[inline]
    pub fn patient(self) -> Self {
        Self { patient: true, ..self }
    }
}

impl<B, S, A> Clone for Place<B, S, A> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B, S, A> Copy for Place<B, S, A> {}
