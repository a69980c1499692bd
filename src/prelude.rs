//! The names that most kernels need.
//!
//! ```
//! use device_atomic::prelude::*;
//!
//! fn count(item: Item, total: &DeviceAtomic<u64>) {
//!     total.store_add(item.index(), Relaxed);
//! }
//!
//! let total = DeviceAtomic::new(0);
//! for item in NdRange::from_grid([2, 1, 1], [4, 1, 1])?.items() {
//!     count(item, &total);
//! }
//! assert_eq!(total.into_inner(), 28);
//! # Ok::<(), launch::RangeError>(())
//! ```

pub use crate::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};
pub use crate::cell::address_bits::AddressBits;
pub use crate::launch::{self, Grid, Item, Lanes, NdRange};
pub use crate::scatter::GridScatter;
pub use crate::scope::{self, Block, Device, Scope};
pub use crate::space::{self, Global, Shared, Space};
#[cfg(device_atomic_cpu)]
pub use crate::{Buffer, Executor, Strided, executor};
pub use crate::{
    DeviceAtomic, DeviceAtomicRef, DeviceCell, ExactSum, FixedSum, fence, scatter, sync,
};
#[cfg(feature = "kernel")]
pub use crate::{Output, kernel};
