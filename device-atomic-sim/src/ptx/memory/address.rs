//! Where each state space is among the generic addresses.
//!
//! A generic address of local or shared memory has a few bits that name its owner, so that its use by
//! another thread or cluster shows. An owner of 0 stands for whoever uses it.

use crate::ptx::code::Space;

/// The address of a function is this plus its index.
pub const FUNCTIONS: u64 = 1 << 40;
/// The entry point's parameters.
pub const PARAMETERS: u64 = 2 << 40;
pub const LOCAL: u64 = 4 << 40;
pub const SHARED: u64 = 8 << 40;
/// The addresses that allocations get. No Linux process has memory of its own there.
pub const GLOBAL: core::ops::Range<u64> = 16 << 40..80 << 40;

/// A shared address has its offset below this bit. Above it is one more than the rank of the block
/// that it is in, or 0 for the block that uses it.
pub const RANK_AT: u32 = 27;
const RANK: u64 = 31 << RANK_AT;

/// The start of the window `base` for the thread or the cluster with this `number`.
pub fn window(base: u64, number: u32) -> u64 {
    base | u64::from(number % 1023 + 1) << 32
}

/// Whether `generic` is in `window`, or in that of no particular owner.
#[inline]
pub fn is_owned(generic: u64, window: u64) -> bool {
    [0, window >> 32 & 1023].contains(&(generic >> 32 & 1023))
}

/// The space of a generic address. Any block's shared memory is in `Cluster`.
#[inline]
pub fn space(generic: u64) -> Space {
    match generic >> 42 {
        1 => Space::Local,
        2 => Space::Cluster,
        _ => Space::Global,
    }
}

#[inline]
pub fn is_parameter(generic: u64) -> bool {
    generic >> 40 == PARAMETERS >> 40
}

/// The rank of the block that a shared address names.
#[inline]
pub fn rank(shared: u64) -> Option<u32> {
    (((shared & RANK) >> RANK_AT) as u32).checked_sub(1)
}

pub fn with_rank(shared: u64, rank: u64) -> u64 {
    shared & !RANK | ((rank as u32).min(30) as u64 + 1) << RANK_AT
}

/// The generic form of a shared address. `window` is the generic form of the block's own address 0.
pub fn from_shared(shared: u64, window: u64) -> u64 {
    // PTX defines the conversion as an add, and LLVM moves other adds across it. So `shared` may be
    // any number, and has a rank only if it fits in 32 bits.
    let has_rank = shared >> 32 == 0 && shared & RANK != 0;
    if has_rank { window & !RANK | shared } else { window.wrapping_add(shared) }
}

pub fn to_shared(generic: u64, window: u64) -> u64 {
    let shared = generic & 0xffff_ffff;
    if shared & RANK == window & RANK { shared & !RANK } else { shared }
}

pub fn is_own_shared(generic: u64, window: u64) -> bool {
    space(generic) == Space::Cluster && to_shared(generic, window) & RANK == 0
}
