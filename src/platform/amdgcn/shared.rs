//! Static shared memory.
//!
//! Generic Rust cannot declare any. So `build/amdgcn/ir.rs` declares many arrays of each size, and
//! the linker keeps those that a kernel names. A call site picks one by the hash of its types' names.

use super::word::AmdWord;
use crate::bits::Op;
use crate::contract::Word;
use crate::{scope, space};
use core::any::type_name;
use core::sync::atomic::Ordering::Relaxed;

include!(concat!(env!("OUT_DIR"), "/shared_arrays.rs"));

unsafe extern "C" {
    /// Array number `index`, which must be a constant. It has `SIZES[index / COPIES]` bytes, and
    /// then a `u64` for its owner's mark.
    #[link_name = "device_atomic.shared"]
    safe fn array(index: u32) -> *mut u8;
}

/// The index of the least of `SIZES` that holds a `T`.
const fn size_class<T>() -> usize {
    assert!(
        align_of::<T>() <= 16,
        "device-atomic: on AMD, shared memory aligns to 16 bytes at most"
    );
    assert!(
        size_of::<T>() <= SIZES[SIZES.len() - 1],
        "device-atomic: an AMD GPU has 64 KiB of shared memory; use a smaller array"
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

/// The memory of `Site` in the block with this `serial`. Two sites that pick one array see each
/// other's mark, and panic before they can overlap.
#[inline]
pub fn claim<T, Site>(serial: u64) -> *mut T {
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
