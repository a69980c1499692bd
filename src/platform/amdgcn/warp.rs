//! A wave is AMD's warp: 32 or 64 lanes that run in lockstep. Its shuffles and votes act on the
//! active lanes, and never wait for others.

use super::access;
use crate::contract::{Warp, WholeWarp};
use crate::scope;
use core::sync::atomic::Ordering::{Acquire, Release};

unsafe extern "C" {
    #[link_name = "llvm.amdgcn.wavefrontsize"]
    safe fn wave_size() -> u32;
    /// Returns `base` plus the number of bits of `mask` that are set for lanes below the caller,
    /// among lanes 0 to 31.
    #[link_name = "llvm.amdgcn.mbcnt.lo"]
    safe fn count_low(mask: u32, base: u32) -> u32;
    /// The same for lanes 32 to 63.
    #[link_name = "llvm.amdgcn.mbcnt.hi"]
    safe fn count_high(mask: u32, base: u32) -> u32;
    #[link_name = "llvm.amdgcn.ballot.i64"]
    safe fn ballot(vote: bool) -> u64;
    /// The `value` of lane `offset / 4`.
    #[link_name = "llvm.amdgcn.ds.bpermute"]
    safe fn permute(offset: u32, value: u32) -> u32;
    #[link_name = "llvm.amdgcn.wave.barrier"]
    safe fn wave_barrier();
}

/// The active lanes among those of a mask.
#[derive(Clone, Copy)]
pub struct Wave(pub u64);

impl Warp for Wave {
    const WIDE: bool = true;

    #[inline(always)]
    fn lane(self) -> u32 {
        count_high(u32::MAX, count_low(u32::MAX, 0))
    }

    #[inline(always)]
    fn shuffle_word(self, value: u32, from: u32) -> u32 {
        permute(from << 2, value)
    }

    #[inline(always)]
    fn ballot(self, vote: bool) -> u64 {
        ballot(vote) & self.0
    }
}

impl WholeWarp for Wave {
    #[inline(always)]
    fn size(self) -> u32 {
        wave_size()
    }

    #[inline(always)]
    fn sync(self) {
        access::fence::<scope::Warp>(Release);
        wave_barrier();
        access::fence::<scope::Warp>(Acquire);
    }

    #[inline(always)]
    fn count_if_equal(self, key: u64) -> u32 {
        let came = self.ballot(true);
        let agree = self.ballot(key == self.shuffle(key, came.trailing_zeros()));
        if agree == came { came.count_ones() } else { 0 }
    }
}
