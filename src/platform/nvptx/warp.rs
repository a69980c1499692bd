//! Shuffles and votes, and the collectives of a whole warp.
//!
//! From sm_70 on, shuffles and votes with the same mask match up even if the compiler has put the
//! lanes at different copies of the instruction. The `const` tests keep these instructions out of
//! unoptimized builds for older GPUs.

use super::target;
use crate::bits::{Bits, Op};
use crate::contract::{Warp, WholeWarp};
use core::arch::asm;

#[inline]
pub fn lane() -> u32 {
    let lane;
    // SAFETY: reads a register that is fixed for the thread's life.
    unsafe { asm!("mov.u32 {}, %laneid;", out(reg32) lane, options(pure, nomem, nostack)) };
    lane
}

/// Every lane in `mask` must make this shuffle.
#[inline]
pub fn shuffle(mask: u32, value: u32, from: u32) -> u32 {
    if const { !target::WARP_MATCH } {
        unreachable!();
    }
    let theirs;
    // SAFETY: touches no memory.
    unsafe {
        asm!(
            "shfl.sync.idx.b32 {}, {}, {}, 31, {};",
            out(reg32) theirs,
            in(reg32) value,
            in(reg32) from,
            in(reg32) mask,
            options(nostack),
        );
    }
    theirs
}

/// Every lane in `mask` must make this vote.
#[inline]
pub fn ballot(mask: u32, vote: bool) -> u32 {
    if const { !target::WARP_MATCH } {
        unreachable!();
    }
    let ballot;
    // SAFETY: touches no memory.
    unsafe {
        asm!(
            "{{ .reg .pred %p; setp.ne.b32 %p, {}, 0; vote.sync.ballot.b32 {}, %p, {}; }}",
            in(reg32) u32::from(vote),
            out(reg32) ballot,
            in(reg32) mask,
            options(nostack),
        );
    }
    ballot
}

/// The lanes of a mask. That of a whole warp names all 32 lanes even if the warp is partial, because
/// lanes that do not exist count as ended. ptxas checks any mask that is not a constant at run time.
#[derive(Clone, Copy)]
pub struct Masked(pub u32);

impl Masked {
    /// Returns `Some` if all 32 lanes are converged at this call with the same `key`. All lanes get
    /// the same answer.
    #[inline]
    #[allow(named_asm_labels, reason = "a PTX label is local to its braces")]
    pub fn converged(key: u32) -> Option<Self> {
        if const { !target::ACTIVEMASK } {
            return None;
        }
        let agree: u32;
        // SAFETY: touches no memory, and the match runs only if every lane is active. As in
        // `Lanes::find`, the instructions form one asm block, so that each copy reads the active
        // mask for itself.
        unsafe {
            asm!(
                "{{",
                ".reg .b32 %lanes;",
                ".reg .pred %agree;",
                "activemask.b32 %lanes;",
                "setp.eq.b32 %agree, %lanes, -1;",
                "@!%agree bra $L__done;",
                "match.all.sync.b32 %lanes|%agree, {key}, -1;",
                "$L__done:",
                "selp.b32 {agree}, 1, 0, %agree;",
                "}}",
                key = in(reg32) key,
                agree = out(reg32) agree,
                options(nostack),
            );
        }
        (agree != 0).then_some(Self(u32::MAX))
    }
}

impl Warp for Masked {
    const WIDE: bool = false;

    #[inline]
    fn lane(self) -> u32 {
        lane()
    }

    #[inline]
    fn shuffle_word(self, value: u32, from: u32) -> u32 {
        shuffle(self.0, value, from)
    }

    #[inline]
    fn ballot(self, vote: bool) -> u64 {
        ballot(self.0, vote).into()
    }
}

impl WholeWarp for Masked {
    #[inline]
    fn size(self) -> u32 {
        32
    }

    #[inline]
    fn sync(self) {
        // SAFETY: only waits. The asm is not `nomem`, so no access moves across it.
        unsafe { asm!("bar.warp.sync {};", in(reg32) self.0, options(nostack)) };
    }

    #[inline]
    fn count_if_equal(self, key: u64) -> u32 {
        let came: u32;
        // SAFETY: touches no memory.
        unsafe {
            asm!("match.all.sync.b64 {}, {}, {};", out(reg32) came, in(reg64) key, in(reg32) self.0, options(nostack));
        }
        came.count_ones()
    }

    #[inline]
    fn match_any(self, key: u64) -> u64 {
        let same: u32;
        // SAFETY: touches no memory.
        unsafe {
            asm!("match.any.sync.b64 {}, {}, {};", out(reg32) same, in(reg64) key, in(reg32) self.0, options(nostack));
        }
        same.into()
    }

    /// In `shfl.sync.up`, `distance` is an immediate. A general shuffle would need a register for
    /// the source lane of each step.
    #[inline]
    fn shuffle_up<B: Bits>(self, value: B, distance: u32) -> B {
        if const { !target::WARP_MATCH } {
            unreachable!();
        }
        B::narrow((0..size_of::<B>().div_ceil(4)).fold(0, |wide, word| {
            let theirs: u32;
            // SAFETY: touches no memory.
            unsafe {
                asm!(
                    "shfl.sync.up.b32 {}, {}, {}, 0, -1;",
                    out(reg32) theirs,
                    in(reg32) (value.widen() >> (32 * word)) as u32,
                    in(reg32) distance,
                    options(nostack),
                );
            }
            wide | u128::from(theirs) << (32 * word)
        }))
    }

    #[inline]
    fn reduce(self, op: Op, value: u32) -> Option<u32> {
        macro_rules! redux {
            ($step:literal) => {{
                let result;
                // SAFETY: touches no memory.
                unsafe {
                    asm!(
                        concat!("redux.sync.", $step, " {}, {}, {};"),
                        out(reg32) result,
                        in(reg32) value,
                        in(reg32) self.0,
                        options(nostack),
                    );
                }
                Some(result)
            }};
        }
        if const { !target::REDUX } {
            return None;
        }
        match op {
            Op::Add => redux!("add.u32"),
            Op::MinUnsigned => redux!("min.u32"),
            Op::MaxUnsigned => redux!("max.u32"),
            Op::MinSigned => redux!("min.s32"),
            Op::MaxSigned => redux!("max.s32"),
            _ => None,
        }
    }
}
