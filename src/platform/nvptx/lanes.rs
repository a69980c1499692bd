//! Finding the lanes of a warp that share an address, and shuffling among them.

use super::{target, warp};
use crate::algorithm::group::Group;
use crate::contract::{Groups, Warp};
use core::arch::asm;

/// The lanes that were converged at one call of [`find`](Self::find).
#[derive(Clone, Copy)]
pub struct Lanes {
    /// A mask of all those lanes.
    active: u32,
    /// A mask of those that have the same address as the caller.
    members: u32,
}

impl Lanes {
    /// Groups the active lanes by `address`, if they all pass the same `key` and merging is likely
    /// to be faster. Either all of them get `Some`, or all get `None`. It needs
    /// `target::WARP_MATCH`.
    ///
    /// `match.any` is slow on 32 different addresses, so it runs only if two neighbouring lanes
    /// have the same address. That test detects one hot address, a few hot addresses, and sorted
    /// runs. Where atomics are `CHEAP`, as in shared memory, a full warp must have four such pairs.
    #[inline]
    #[allow(named_asm_labels, reason = "a PTX label is local to its braces")]
    pub fn find<const CHEAP: bool>(address: usize, key: u64) -> Option<Self> {
        let (active, members, found): (u32, u32, u32);
        macro_rules! search {
            ($activemask:literal, $enough:literal) => {
                asm!(
                    "{{",
                    ".reg .b32 %below, %mine, %theirs;",
                    ".reg .pred %partial, %agree;",
                    $activemask,
                    "mov.b32 {members}, 0;",
                    "cvt.u32.u64 %mine, {address};",
                    "setp.ne.b32 %partial, {active}, -1;",
                    "@%partial bra $L__partial;",
                    "shfl.sync.up.b32 %theirs|%agree, %mine, 1, 0, -1;",
                    "setp.eq.and.b32 %agree, %mine, %theirs, %agree;",
                    $enough,
                    "bra $L__match;",
                    "$L__partial:",
                    // A single active lane skips the shuffle and the vote, whose masks are slow to
                    // check.
                    "add.u32 %below, {active}, -1;",
                    "and.b32 %below, %below, {active};",
                    "setp.ne.b32 %agree, %below, 0;",
                    "@!%agree bra $L__done;",
                    "mov.b32 %below, %lanemask_lt;",
                    "and.b32 %below, %below, {active};",
                    "setp.ne.b32 %agree, %below, 0;",
                    // The first lane has no lane below it, so it reads from itself.
                    "@!%agree mov.b32 %below, %lanemask_eq;",
                    "bfind.u32 %below, %below;",
                    "shfl.sync.idx.b32 %theirs, %mine, %below, 31, {active};",
                    "setp.eq.and.b32 %agree, %mine, %theirs, %agree;",
                    "vote.sync.any.pred %agree, %agree, {active};",
                    "$L__match:",
                    "@!%agree bra $L__done;",
                    "match.any.sync.b64 {members}, {address}, {active};",
                    "match.all.sync.b64 %theirs|%agree, {key}, {active};",
                    // This changes no bit, but it stops ptxas from assuming that the mask is the
                    // same in all lanes. Two sets of lanes can converge in a leader's loop, and
                    // under that assumption a shuffle would wait for only one set.
                    "mov.b32 %below, %lanemask_eq;",
                    "or.b32 {active}, {active}, %below;",
                    "$L__done:",
                    "selp.b32 {found}, 1, 0, %agree;",
                    "}}",
                    address = in(reg64) address,
                    key = in(reg64) key,
                    active = out(reg32) active,
                    members = out(reg32) members,
                    found = out(reg32) found,
                    options(nostack),
                )
            };
        }
        // SAFETY: touches no memory, and every lane in `active` runs each `.sync` instruction. LLVM
        // does not know that asm is convergent, and may copy it into branches. So the instructions
        // form one asm block that is not `pure`, and each copy reads the active mask for itself.
        unsafe {
            if const { !target::ACTIVEMASK } {
                search!("vote.ballot.b32 {active}, 1;", "vote.sync.any.pred %agree, %agree, -1;");
            } else if const { CHEAP } {
                search!(
                    "activemask.b32 {active};",
                    "vote.sync.ballot.b32 %below, %agree, -1; popc.b32 %below, %below; \
                     setp.ge.u32 %agree, %below, 4;"
                );
            } else {
                search!("activemask.b32 {active};", "vote.sync.any.pred %agree, %agree, -1;");
            }
        }
        (found != 0).then_some(Self { active, members })
    }
}

impl Warp for Lanes {
    const WIDE: bool = false;

    #[inline]
    fn lane(self) -> u32 {
        warp::lane()
    }

    #[inline]
    fn shuffle_word(self, value: u32, from: u32) -> u32 {
        warp::shuffle(self.active, value, from)
    }

    #[inline]
    fn ballot(self, vote: bool) -> u64 {
        warp::ballot(self.active, vote).into()
    }
}

impl Groups for Lanes {
    #[inline]
    fn members(self) -> u64 {
        self.members.into()
    }

    /// This uses a vote, because ptxas has miscompiled the mask of a warp barrier here. Some lane
    /// is always a leader, so the trap never runs. It only keeps ptxas from removing the vote, or
    /// moving an access across it.
    #[inline]
    fn finish(self) {
        if const { !target::WARP_MATCH } {
            unreachable!();
        }
        self.specialized(
            // SAFETY: touches no memory, and every active lane makes this vote.
            #[inline(always)]
            |lanes| unsafe {
                asm!(
                    "{{ .reg .pred %p; setp.ne.b32 %p, {}, 0; vote.sync.any.pred %p, %p, {}; @!%p trap; }}",
                    in(reg32) u32::from(lanes.leads()),
                    in(reg32) lanes.active,
                    options(nostack),
                );
            },
        );
    }

    /// Compiles a second copy of `body` for a full warp. Unless a shuffle's mask is a constant,
    /// ptxas checks it at run time.
    #[inline(always)]
    fn specialized<R>(self, body: impl FnOnce(Self) -> R) -> R {
        match self.active {
            u32::MAX => body(Self { active: u32::MAX, ..self }),
            _ => body(self),
        }
    }
}
