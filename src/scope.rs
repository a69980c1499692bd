//! Which threads an operation is atomic for, and synchronizes with.
//!
//! Safe constructors give [`System`]. A narrower scope makes ordered operations cheaper on a GPU.
//! But it is a promise that no thread outside the scope races on the cell, so choosing one needs
//! `unsafe`:
//!
//! ```
//! use device_atomic::{DeviceAtomic, Ordering::Relaxed, scope, space};
//!
//! let cell = DeviceAtomic::new(0_u32);
//! // SAFETY: only this thread uses the cell.
//! let narrow = unsafe { cell.assume::<scope::Thread, space::Generic>() };
//! narrow.store_add(1, Relaxed);
//! assert_eq!(cell.into_inner(), 1);
//! ```
//!
//! A scope that the hardware lacks widens to the next one. On a host they all act as `System`.

use crate::contract::{ScopeKind, ScopeMarker};

/// One of the markers in [`scope`](self). Sealed.
pub trait Scope: ScopeMarker + Copy + Send + Sync + 'static {}

macro_rules! scopes {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name;

        impl Scope for $name {}

        impl ScopeMarker for $name {
            const __SCOPE: ScopeKind = ScopeKind::$name;
        }
    )*};
}

scopes! {
    /// The calling thread alone. PTX's `.cta`.
    #[doc(alias("thread_scope_thread", "work_item"))]
    Thread;
    /// The lanes of one warp. PTX's `.cta`.
    #[doc(alias = "sub_group")]
    Warp;
    /// The threads of one block. PTX's `.cta`.
    #[doc(alias("thread_scope_block", "work_group"))]
    Block;
    /// The blocks of one cluster. PTX's `.cluster` from sm_90 on, and `.gpu` before.
    Cluster;
    /// The threads of one GPU that are in one memory synchronization domain. PTX's `.gpu`.
    ///
    /// Kernels share a domain unless a launch asks for another, as NCCL's do from sm_90 on. Between
    /// domains, use `System`.
    #[doc(alias = "thread_scope_device")]
    Device;
    /// Every thread of the host and its GPUs. PTX's `.sys`.
    ///
    /// Whether a CPU and a GPU can share a cell depends on the memory: see
    /// [`DeviceAtomicRef::from_ptr`](crate::DeviceAtomicRef::from_ptr).
    #[doc(alias = "thread_scope_system")]
    System;
}
