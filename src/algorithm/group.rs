//! What the members of a group can work out together.

use crate::bits::Bits;
use crate::contract::Groups;
use core::array;

/// The methods of any [`Groups`]. Each is about the caller's own group.
pub trait Group: Groups {
    /// The last member, which ends up with the total and so goes to memory for the group.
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

    /// The least power of two that no group outnumbers.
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

impl<G: Groups> Group for G {}
