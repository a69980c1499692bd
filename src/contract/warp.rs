//! Lanes of a warp that work together.

use crate::bits::{Bits, Op};

/// Some lanes of a warp. All of them must make the same shuffles and votes, in the same order.
/// Neither orders memory.
pub trait Warp: Copy {
    /// Whether a mask may have bits above the 32nd. If not, masks take a GPU half the work.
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

/// Every lane of a warp. Each step waits for all that have not ended.
pub trait WholeWarp: Warp {
    /// The lanes in a full warp: a power of two.
    fn size(self) -> u32;

    /// Waits, and orders memory among the lanes.
    fn sync(self);

    /// How many lanes came, if all passed the same `key`, and otherwise 0. It never meets a shuffle
    /// or a vote.
    fn count_if_equal(self, key: u64) -> u32;

    /// The `value` of the lane `distance` below the caller, or its own if there is none.
    #[inline]
    fn shuffle_up<B: Bits>(self, value: B, distance: u32) -> B {
        self.shuffle(value, self.lane().checked_sub(distance).unwrap_or(self.lane()))
    }

    /// `op` over every lane's `value`, if one instruction can do that.
    #[inline]
    fn reduce(self, _op: Op, _value: u32) -> Option<u32> {
        None
    }
}

/// Lanes that happened to meet, in groups by the word that each is on.
///
/// Every lane, whatever its group, must make the same shuffles and votes. That keeps the warp in
/// step, so that the groups' atomics still go to memory as one instruction.
pub trait Groups: Warp {
    /// One bit for each member of the caller's group.
    fn members(self) -> u64;

    /// Holds every lane until each leader has made its access, so that a lane's later accesses to
    /// the group's word come after it. It orders nothing else.
    fn finish(self);

    /// Runs `body`, which a platform may compile a second time for the case of a whole warp.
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
