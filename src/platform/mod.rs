//! The platforms, and the one place that selects among them. The build script sets the cfg.

use crate::bits::Bits;
use crate::contract::{Platform, ScopeMarker, SpaceMarker, Word};

cfg_if::cfg_if! {
    if #[cfg(all(test, loom))] {
        mod model;
        pub use model::{Model as Selected, Width};
    } else if #[cfg(device_atomic_platform = "nvptx")] {
        mod nvptx;
        pub use nvptx::{Nvptx as Selected, Width};
    } else if #[cfg(device_atomic_platform = "amdgcn")] {
        mod amdgcn;
        pub use amdgcn::{Amdgcn as Selected, Width};
    } else if #[cfg(device_atomic_platform = "sim")] {
        mod host;
        mod sim;
        pub use {host::Width, sim::Sim as Selected};
    } else {
        mod host;
        pub use host::{Host as Selected, Width};
    }
}

/// The location at `ptr`, through the selected backend.
///
/// # Safety
///
/// As [`Platform::word`].
#[inline]
#[track_caller]
pub unsafe fn word<B: Bits, S: ScopeMarker, A: SpaceMarker>(ptr: *mut B) -> impl Word<Bits = B> {
    // SAFETY: the caller's promise.
    let word = unsafe { Selected::word::<B, S, A>(ptr) };
    // The simulator has its own operations, and applies the backend outside its kernels.
    #[cfg(all(device_atomic_selected = "cas", not(device_atomic_platform = "sim")))]
    let word = crate::algorithm::cas::Cas(word);
    word
}
