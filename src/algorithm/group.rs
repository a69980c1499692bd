//! Computations across a group, which is the lanes of a warp that are updating the same word.

use crate::bits::Bits;
use crate::contract::Groups;
use core::array;

/// Methods for any [`Groups`]. Each one acts on the caller's own group.
pub trait Group: Groups {
    /// The group's highest lane. A scan leaves the total there, so this lane accesses memory for
    /// the group.
    #[inline]
    fn leader(self) -> u32 {
        match Self::WIDE {
            true => 63 - self.members().leading_zeros(),
            false => 31 - (self.members() as u32).leading_zeros(),
        }
    }

    #[inline]
    fn leads(self) -> bool {
        self.lane() == self.leader()
    }

    /// One bit for each member below the caller.
    #[inline]
    fn earlier(self) -> u64 {
        match Self::WIDE {
            true => self.members() & !(u64::MAX << self.lane()),
            false => (self.members() as u32 & !(u32::MAX << self.lane())).into(),
        }
    }

    /// The nearest member below the caller.
    #[inline]
    fn previous(self) -> Option<u32> {
        match Self::WIDE {
            true => self.earlier().checked_ilog2(),
            false => (self.earlier() as u32).checked_ilog2(),
        }
    }

    /// The size of the warp's largest group, rounded up to a power of two.
    #[inline]
    fn widest(self) -> u32 {
        let mut width = 1;
        while self.any(self.members().count_ones() > width) {
            width *= 2;
        }
        width
    }

    /// Combines each member's `values` with those of all members below it, in lane order.
    ///
    /// Members need not be adjacent lanes, so this uses pointer jumping. Each member links to the
    /// nearest one that its total does not yet include, and every round doubles the length of that
    /// link.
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
                    // Shuffle before the branch, or the compiler would copy the shuffle into both
                    // arms.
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

    /// Passes the leader's `value` through each member's `f` in turn, starting with the lowest
    /// lane. Returns the result of the caller's `f`. `rounds` must be [`widest`](Self::widest).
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

impl<G: Groups> Group for G {}
