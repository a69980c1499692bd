//! Float sums that have the same bits in any order, because they are kept as integers.

mod error;
mod exact;
mod fixed;
mod format;
mod round;

pub use error::SumError;
pub use exact::ExactSum;
pub use fixed::FixedSum;
pub use format::Summand;

use crate::{DeviceAtomic, Ordering::Relaxed};

/// Sets `flags`, which are never cleared. It reads first, because they are usually set already and
/// a write to a contended word is slow.
#[inline]
fn raise(word: &DeviceAtomic<i64>, flags: i64) {
    if word.load(Relaxed) & flags != flags {
        word.store_or(flags, Relaxed);
    }
}
