//! Lanes of a warp that work together.

use crate::bits::{Bits, Op};

/// A set of lanes of one warp. All of them must make the same shuffles and votes, in the same
/// order. Shuffles and votes do not order memory.
pub trait Warp: Copy {
    /// Whether a warp can have more than 32 lanes. If not, lane masks use cheaper 32-bit
    /// arithmetic.
    const WIDE: bool;

    /// The calling lane.
    fn lane(self) -> u32;

    /// The `value` that lane `from` passes to this same shuffle.
    fn shuffle_word(self, value: u32, from: u32) -> u32;

    /// One bit for each lane that passes `true` to this same vote.
    fn ballot(self, vote: bool) -> u64;

    #[inline]
    fn any(self, vote: bool) -> bool {
        self.ballot(vote) != 0
    }

    #[inline]
    #[track_caller]
    fn shuffle<B: Bits>(self, value: B, from: u32) -> B {
        let mut wide = 0;
        for word in 0..size_of::<B>().div_ceil(4) {
            let part = self.shuffle_word((value.widen() >> (32 * word)) as u32, from);
            wide |= u128::from(part) << (32 * word);
        }
        B::narrow(wide)
    }
}

/// All the lanes of a warp, or a fixed set of them. Each operation waits for every one that has not
/// ended. Lanes keep the numbers that they have in the warp.
pub trait WholeWarp: Warp {
    /// The number of lanes in a full warp, which is a power of two.
    fn size(self) -> u32;

    /// Waits for the other lanes, and orders memory among them.
    fn sync(self);

    /// Returns the number of lanes that arrived if they all passed the same `key`, and otherwise 0.
    /// A lane that is at a shuffle or a vote does not count as having arrived.
    fn count_if_equal(self, key: u64) -> u32;

    /// One bit for each lane that passes the same `key` as the caller.
    #[inline]
    fn match_any(self, key: u64) -> u64 {
        let (mut left, mut same) = (self.ballot(true), 0);
        while left != 0 {
            let is_equal = key == self.shuffle(key, left.trailing_zeros());
            let equal = self.ballot(is_equal);
            (left, same) = (left & !equal, if is_equal { equal } else { same });
        }
        same
    }

    /// The `value` of the lane `distance` below the caller, or its own if there is none. It is only for
    /// all the lanes of a warp.
    #[inline]
    fn shuffle_up<B: Bits>(self, value: B, distance: u32) -> B {
        self.shuffle(value, self.lane().checked_sub(distance).unwrap_or(self.lane()))
    }

    /// Combines every lane's `value` with `op`, if the platform has one instruction for that.
    #[inline]
    fn reduce(self, _op: Op, _value: u32) -> Option<u32> {
        None
    }
}

/// Lanes that happen to be converged, divided into groups by the word that each one is updating.
/// One lane of each group, the leader, accesses memory for the whole group.
///
/// Every lane, whatever its group, must make the same shuffles and votes. That keeps the lanes
/// converged, so that the leaders' atomics still go to memory as one instruction.
pub trait Groups: Warp {
    /// One bit for each member of the caller's group.
    fn members(self) -> u64;

    /// Waits until each leader has made its access, so that a lane's later accesses to its group's
    /// word come after that one. It orders no other memory.
    fn finish(self);

    /// Runs `body`. A platform may compile a second, faster copy of it for when the whole warp is
    /// converged.
    #[inline]
    fn specialized<R>(self, body: impl FnOnce(Self) -> R) -> R {
        body(self)
    }
}

/// The lanes of a platform that has no warps.
#[derive(Clone, Copy)]
pub enum NoWarp {}

impl Warp for NoWarp {
    const WIDE: bool = false;

    fn lane(self) -> u32 {
        match self {}
    }

    fn shuffle_word(self, _: u32, _: u32) -> u32 {
        match self {}
    }

    fn ballot(self, _: bool) -> u64 {
        match self {}
    }
}

impl Groups for NoWarp {
    fn members(self) -> u64 {
        match self {}
    }

    fn finish(self) {}
}

impl WholeWarp for NoWarp {
    fn size(self) -> u32 {
        match self {}
    }

    fn sync(self) {}

    fn count_if_equal(self, _: u64) -> u32 {
        match self {}
    }
}
