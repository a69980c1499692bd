//! A simulated GPU's memory.

pub mod address;
mod global;
pub mod mbarrier;
mod region;
mod shared;
mod taint;

pub use address::{FUNCTIONS, PARAMETERS};
pub use global::{Allocation, Global, MAX_ALLOCATED};
pub use region::Region;
pub use shared::{LENT, SharedLayout};
pub use taint::{Cause, Location, Origin, Taint};

/// All the bits of a value of this many bytes.
#[inline]
pub fn all_bits(size: usize) -> u128 {
    u128::MAX >> (128 - 8 * size)
}
