//! Launch sizes, and a thread's place in a launch.
//!
//! An [`NdRange`] is a launch size that has been checked. Give its [`grid`](NdRange::grid) and
//! [`block`](NdRange::block) to any launcher. An [`Item`] is one thread of it, in a kernel or on
//! the host. In every `[_; 3]`, index 0 is x, the fastest axis.
//!
//! ```
//! use device_atomic::launch::{Item, NdRange};
//! use device_atomic::{DeviceAtomic, Ordering::Relaxed};
//!
//! // A kernel calls this with `Item::current()`.
//! fn sum(item: Item, values: &[u32], total: &DeviceAtomic<u32>) {
//!     for index in item.grid_stride(values.len()) {
//!         total.store_add(values[index], Relaxed);
//!     }
//! }
//!
//! let total = DeviceAtomic::new(0);
//! for item in NdRange::covering(64, 32)?.items() {
//!     sum(item, &[2; 1000], &total);
//! }
//! assert_eq!(total.into_inner(), 2000);
//! # Ok::<(), device_atomic::launch::RangeError>(())
//! ```

#[cfg(any(not(device_atomic_platform = "host"), doc))]
mod device;
mod error;
mod item;
mod iter;
mod limits;
mod range;

#[cfg(any(not(device_atomic_platform = "host"), doc))]
pub use device::{barrier, shared};
pub use error::RangeError;
pub use item::Item;
pub use limits::Limits;
pub use range::NdRange;

/// The number of points in a box. Three `u32`s cannot overflow it.
#[inline]
fn volume(size: [u32; 3]) -> u128 {
    u128::from(size[0]) * u128::from(size[1]) * u128::from(size[2])
}
