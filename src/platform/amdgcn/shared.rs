//! Static shared memory.
//!
//! Generic Rust code cannot declare shared memory. So `build/amdgcn/ir.rs` declares many arrays of
//! each size, and the linker keeps those that a kernel uses. Each call site picks one by hashing
//! the names of its types.

use super::word::AmdWord;
use crate::bits::Op;
use crate::contract::Word;
use crate::{scope, space};
use core::any::type_name;
use core::sync::atomic::Ordering::Relaxed;

include!(concat!(env!("OUT_DIR"), "/shared_arrays.rs"));

unsafe extern "C" {
    /// Returns array number `index`, which must be a constant. It has `SIZES[index / COPIES]`
    /// bytes, followed by a `u64` that records which call site owns it.
    #[link_name = "device_atomic.shared"]
    safe fn array(index: u32) -> *mut u8;
}

/// The index of the smallest size in `SIZES` that holds a `T`.
const fn size_class<T>() -> usize {
    assert!(
        align_of::<T>() <= 16,
        "device-atomic: on AMD, shared memory aligns to 16 bytes at most"
    );
    assert!(
        size_of::<T>() <= SIZES[SIZES.len() - 1],
        "device-atomic: on AMD, one shared array can take at most 64 KiB; use a smaller array"
    );
    let mut class = 0;
    while SIZES[class] < size_of::<T>() {
        class += 1;
    }
    class
}

/// FNV-1a, folded to 32 bits.
const fn hash(name: &str) -> u32 {
    let (mut hash, mut rest) = (0xcbf2_9ce4_8422_2325_u64, name.as_bytes());
    while let [byte, tail @ ..] = rest {
        (hash, rest) = ((hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3), tail);
    }
    (hash ^ hash >> 32) as u32
}

/// Returns the memory for `Site` in the block with this `serial`. If two sites pick the same array,
/// the second one finds the first one's mark in it, and panics before they can overlap.
#[inline]
pub fn array_for<T, Site>(serial: u64) -> *mut T {
    let site = const { hash(type_name::<(T, Site)>()) };
    let start = array(
        const { (size_class::<T>() * COPIES + hash(type_name::<(T, Site)>()) as usize % COPIES) as u32 },
    );
    // SAFETY: the mark follows the array's bytes, whose number is a multiple of 16.
    let mark = unsafe {
        let mark = start.add(const { SIZES[size_class::<T>()] }).cast();
        AmdWord::<u64, scope::Block, space::Shared>::new(mark)
    };
    let mine = serial ^ u64::from(site);
    let difference = mine ^ mark.rmw::<u64>(Op::Swap, mine, Relaxed);
    assert!(
        difference == 0 || difference >> 32 != 0,
        "two shared arrays of this kernel have been given the same memory; \
         rename the function that holds one of them"
    );
    start.cast()
}
