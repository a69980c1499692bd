//! What the lanes of a warp get from a collective.

use super::Run;
use device_atomic_sim::grid::{Collective, Gathered, lanes};
use device_atomic_sim::{Report, report};

/// What a lane brings to a collective.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Offer {
    Shuffle {
        value: u32,
        from: u32,
    },
    Ballot(bool),
    /// Counts the lanes, if they all have this key.
    Match(u64),
    #[default]
    Sync,
}

impl Offer {
    pub(super) fn collective(self) -> Collective {
        match self {
            Self::Shuffle { .. } => Collective::Shuffle,
            Self::Ballot(_) => Collective::Vote,
            Self::Match(_) => Collective::Match,
            Self::Sync => Collective::Sync,
        }
    }
}

impl Run {
    /// Gives a reply to the lanes of each collective that has them all.
    pub(super) fn complete_collectives(&mut self) -> Result<(), Report> {
        while let Some(Gathered { first, lanes: here }) = self.grid.gathered.pop() {
            let warp = &mut self.threads[first..];
            let those = |offer| {
                lanes(here).filter(|&lane| warp[lane].offer == offer).map(|lane| 1 << lane).sum()
            };
            let ballot: u64 = those(Offer::Ballot(true));
            let is_same = those(warp[here.trailing_zeros() as usize].offer) == here;
            for lane in lanes(here) {
                warp[lane].reply = match warp[lane].offer {
                    Offer::Shuffle { from, .. } => {
                        // As on a GPU, only the low bits name the lane.
                        let from = from & (self.grid.topology().warp_width - 1);
                        match (here >> from & 1 == 1).then(|| warp[from as usize].offer) {
                            Some(Offer::Shuffle { value, .. }) => value.into(),
                            _ => return Err(report::absent_lane(&self.grid, first + lane, from)),
                        }
                    }
                    Offer::Match(_) if is_same => here.count_ones().into(),
                    _ => ballot,
                };
            }
        }
        Ok(())
    }
}
