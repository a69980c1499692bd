//! Merges the updates of a run, which is adjacent lanes of a warp that update the same part.

use crate::bits::Bits;
use crate::contract::{Operation, WholeWarp};

/// A key that never joins a run.
pub const UNIQUE: u32 = u32::MAX;

/// The runs of a full warp. Every lane makes the same calls, and gets the same `Option`.
pub struct Runs<W> {
    warp: W,
    /// One bit for each lane that has the same key as the lane below it.
    continues: u64,
}

impl<W: WholeWarp> Runs<W> {
    /// Returns `None` if merging would save fewer than a quarter of the updates, which is not worth
    /// its cost.
    #[inline(always)]
    pub fn find(warp: W, key: u32) -> Option<Self> {
        let continues = warp.ballot((warp.shuffle_up(key, 1) == key) & (key != UNIQUE)) & !1;
        (continues.count_ones() >= warp.size() / 4).then_some(Self { warp, continues })
    }

    /// Whether all lanes of the warp are in the same run.
    #[inline(always)]
    pub fn is_one(&self) -> bool {
        self.continues.count_ones() == self.warp.size() - 1
    }

    /// Leaves the total of each run in the `partial` of its last lane. Returns whether the caller
    /// is such a lane.
    #[inline(always)]
    pub fn merge<B: Bits>(&self, op: impl Operation<B>, partial: &mut [B]) -> bool {
        let (warp, continues) = (self.warp, self.continues);
        let (lane, last) = (warp.lane(), warp.size() - 1);
        if self.is_one() {
            for bits in partial {
                let integer = op.integer().filter(|_| size_of::<B>() == 4);
                *bits = match integer.and_then(|op| warp.reduce(op, bits.widen() as u32)) {
                    Some(total) => B::narrow(total.into()),
                    // Only the last lane's result is used, so the scan can treat every lane as if
                    // it were the last.
                    None => scan(warp, op, *bits, last),
                };
            }
            return lane == last;
        }
        let below = match W::WIDE {
            true => (continues << (63 - lane)).leading_ones(),
            false => ((continues as u32) << (31 - lane)).leading_ones(),
        };
        partial.iter_mut().for_each(|bits| *bits = scan(warp, op, *bits, below));
        continues >> 1 >> lane & 1 == 0
    }
}

/// Combines the caller's `bits` with those of the `below` lanes just under it.
#[inline(always)]
fn scan<B: Bits>(warp: impl WholeWarp, op: impl Operation<B>, mut bits: B, below: u32) -> B {
    for distance in (0..warp.size().ilog2()).map(|step| 1 << step) {
        let theirs = warp.shuffle_up(bits, distance);
        if distance <= below {
            bits = op.apply(theirs, bits);
        }
    }
    bits
}
