//! What the host's build and the GPU's build of a kernel must agree on.

mod declaration;
mod element;
mod raw;

pub use declaration::{Bounds, Declaration, Declared};
pub use element::{Element, Plain};
#[cfg(all(device_atomic_cpu, any(feature = "cudarc", device_atomic_platform = "sim")))]
pub use raw::DEPTH;
pub use raw::{Address, Copied, Pair, Raw, Span};
