//! The platforms, and the one place that selects among them. The build script sets the cfg.

use crate::algorithm::float;
use crate::bits::Bits;
use crate::contract::{Platform, ScopeMarker, SpaceMarker, Word};

cfg_if::cfg_if! {
    if #[cfg(device_atomic_platform = "nvptx")] {
        mod nvptx;
        pub use nvptx::Nvptx as Selected;
    } else if #[cfg(device_atomic_platform = "amdgcn")] {
        mod amdgcn;
        pub use amdgcn::Amdgcn as Selected;
    } else if #[cfg(device_atomic_platform = "sim")] {
        mod host;
        mod sim;
        pub use sim::Sim as Selected;
    } else {
        mod host;
        pub use host::Host as Selected;
    }
}

/// A float operation of format `F`, computed with the selected platform's arithmetic.
pub type FloatOp<F> = float::FloatOp<F, Selected>;

/// Returns a handle on the atomic location at `ptr`, through the selected backend.
///
/// # Safety
///
/// The same as for [`Platform::word`].
#[inline]
#[track_caller]
pub unsafe fn word<B: Bits, S: ScopeMarker, A: SpaceMarker>(ptr: *mut B) -> impl Word<Bits = B> {
    // SAFETY: the caller's promise.
    let word = unsafe { Selected::word::<B, S, A>(ptr) };
    // The simulator must see whole operations, so it applies the `cas` backend itself, and only
    // outside its kernels.
    #[cfg(all(device_atomic_selected = "cas", not(device_atomic_platform = "sim")))]
    let word = crate::contract::cas::Cas(word);
    word
}
