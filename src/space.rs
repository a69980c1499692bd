//! Which of a GPU's memories a cell is in.
//!
//! Safe constructors give [`Generic`], which is right for any address. Naming a space saves a
//! run-time test where the compiler cannot see the pointer's origin. The compiler cannot check the
//! name, so it needs `unsafe`.
//!
//! Pointers are always ordinary (generic) addresses, whatever the space. A host ignores spaces.

use crate::contract::{SpaceKind, SpaceMarker};

/// One of the markers in [`space`](self). Sealed.
pub trait Space: SpaceMarker + Copy + Send + Sync + 'static {}

/// Any memory: global, shared, another block's shared, or the thread's own stack.
///
/// The address is tested at run time, unless it comes from a kernel's pointer or handle parameter,
/// a static or a stack variable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Generic;

/// Global memory: device allocations, statics, and mapped or managed host memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "global_space")]
pub struct Global;

/// The calling block's own shared memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "local_space")]
pub struct Shared;

impl Space for Generic {}
impl Space for Global {}
impl Space for Shared {}

impl SpaceMarker for Generic {
    const __SPACE: SpaceKind = SpaceKind::Generic;
}

impl SpaceMarker for Global {
    const __SPACE: SpaceKind = SpaceKind::Global;
}

impl SpaceMarker for Shared {
    const __SPACE: SpaceKind = SpaceKind::Shared;
}
