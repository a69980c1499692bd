//! Lanes of a warp that work together.

use super::Bits;
use core::array;

/// Some lanes of a warp, divided into groups.
///
/// Every lane, whatever its group, must make the same shuffles and votes in the same order. That
/// keeps the warp in step, so that the groups' atomics still go to memory as one instruction.
pub trait Groups: Copy {
    /// One bit for each member of the caller's group.
    fn members(self) -> u32;

    /// The calling lane.
    fn lane(self) -> u32;

    /// The `value` that lane `from` passes to this same shuffle.
    fn shuffle_word(self, value: u32, from: u32) -> u32;

    /// Whether any lane, of any group, passes `true` to this same vote.
    fn any(self, vote: bool) -> bool;

    /// Holds every lane until each leader has made its access, so that a lane's later accesses to
    /// the group's word come after it. It orders nothing else.
    fn finish(self);

    /// Runs `body`, which a backend may compile a second time for the case of a whole warp.
    #[inline]
    fn specialized<R>(self, body: impl FnOnce(Self) -> R) -> R {
        body(self)
    }

    /// The last member, which ends up with the total and so goes to memory for the group.
    #[inline]
    fn leader(self) -> u32 {
        31 - self.members().leading_zeros()
    }

    #[inline]
    fn leads(self) -> bool {
        self.lane() == self.leader()
    }

    /// One bit for each member below the caller.
    #[inline]
    fn earlier(self) -> u32 {
        self.members() & !(u32::MAX << self.lane())
    }

    /// The nearest member below the caller.
    #[inline]
    fn previous(self) -> Option<u32> {
        self.earlier().checked_ilog2()
    }

    /// The least power of two that no group outnumbers.
    #[inline]
    fn widest(self) -> u32 {
        let mut width = 1;
        while self.any(self.members().count_ones() > width) {
            width *= 2;
        }
        width
    }

    #[inline]
    fn shuffle<B: Bits>(self, value: B, from: u32) -> B {
        let mut wide = 0;
        for word in 0..size_of::<B>().div_ceil(4) {
            let part = self.shuffle_word((value.widen() >> (32 * word)) as u32, from);
            wide |= u128::from(part) << (32 * word);
        }
        B::narrow(wide)
    }

    /// Combines each member's `values` with those of all members below it, in lane order.
    ///
    /// Members need not be adjacent, so each keeps a link to the last one that its sum does not yet
    /// cover. Following the link's own link doubles the reach in every round.
    #[inline]
    fn scan<B: Bits, const N: usize>(
        self,
        mut values: [B; N],
        combine: impl Fn(B, B) -> B,
    ) -> [B; N] {
        const END: u32 = u32::MAX;
        self.specialized(
            #[inline(always)]
            |group| {
                let mut link = group.previous().unwrap_or(END);
                while group.any(link != END) {
                    let from = if link == END { group.lane() } else { link };
                    let earlier: [B; N] = array::from_fn(|i| group.shuffle(values[i], from));
                    // Before the branch, or the compiler would copy the shuffle into both arms.
                    let next = group.shuffle_word(link, from);
                    if link != END {
                        values = array::from_fn(|i| combine(earlier[i], values[i]));
                    }
                    link = next;
                }
                values
            },
        )
    }

    /// Passes the leader's `value` through each member's own `f`, lowest first, and returns what the
    /// caller's gave. `rounds` is [`widest`](Self::widest).
    #[inline]
    fn relay<B: Bits>(self, rounds: u32, mut value: B, mut f: impl FnMut(B) -> B) -> B {
        let from = self.previous().unwrap_or(self.leader());
        for round in 0..rounds {
            let passed = self.shuffle(value, from);
            if round == self.earlier().count_ones() {
                value = f(passed);
            }
        }
        value
    }
}

/// The groups of a backend that has no warps.
#[derive(Clone, Copy)]
pub enum Nobody {}

impl Groups for Nobody {
    fn members(self) -> u32 {
        match self {}
    }

    fn lane(self) -> u32 {
        match self {}
    }

    fn shuffle_word(self, _: u32, _: u32) -> u32 {
        match self {}
    }

    fn any(self, _: bool) -> bool {
        match self {}
    }

    fn finish(self) {}
}
