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
    #[cfg(device_atomic_selected = "cas")]
    let word = crate::algorithm::cas::Cas(word);
    word
}
