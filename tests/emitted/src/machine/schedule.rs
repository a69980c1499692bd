//! Who runs next. From sm_70 on, only a `.sync` instruction or a barrier holds a lane back.

use super::access::Surroundings;
use super::thread::{State, Thread};
use super::warp;
use anyhow::Result;

/// In all but [`Random`](Self::Random), lanes wait for each other at an `activemask`, so that they
/// merge as much as they can.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schedule {
    /// Threads take turns of one access each.
    InStep,
    /// Low lanes and low warps run as far ahead as they can.
    LowFirst,
    /// High lanes and high warps do.
    HighFirst,
    /// The seed decides the order, the length of each turn, and which lanes are converged.
    Random(u64),
}

impl Schedule {
    /// The three fixed schedules, and then `random` seeded ones.
    pub fn several(random: u64) -> impl Iterator<Item = Self> + Clone {
        [Self::InStep, Self::LowFirst, Self::HighFirst]
            .into_iter()
            .chain((0..random).map(Self::Random))
    }
}

/// The accesses in a turn that ends only a spin.
const LONG_TURN: u32 = 64;

/// A lane at an `activemask` stops waiting for the others once in this many rounds, as they may be
/// spinning on it.
const PATIENCE: u32 = 64;

pub struct Scheduler {
    schedule: Schedule,
    random: Option<fastrand::Rng>,
    round: u32,
}

impl Scheduler {
    pub fn new(schedule: Schedule) -> Self {
        let random = match schedule {
            Schedule::Random(seed) => Some(fastrand::Rng::with_seed(seed)),
            _ => None,
        };
        Self { schedule, random, round: 0 }
    }

    /// The order of the warps in the next round.
    pub fn next_round(&mut self, warps: usize) -> Vec<usize> {
        self.round += 1;
        self.order(warps)
    }

    fn order(&mut self, count: usize) -> Vec<usize> {
        let mut order = Vec::from_iter(0..count);
        match &mut self.random {
            Some(random) => random.shuffle(&mut order),
            None if self.schedule == Schedule::HighFirst => order.reverse(),
            None => {}
        }
        order
    }

    /// True once in `times`, and only in a random schedule.
    fn chance(&mut self, times: u32) -> bool {
        self.random.as_mut().is_some_and(|random| random.u32(..times) == 0)
    }

    /// Runs a warp until none of its lanes can go on, or one has had a full turn.
    pub fn run_warp<'a>(
        &mut self,
        lanes: &mut [Thread<'a>],
        surroundings: &mut Surroundings<'_, 'a>,
    ) -> Result<()> {
        let turn = match &mut self.random {
            Some(random) => [0, 1, 1, 2, 5, LONG_TURN][random.usize(..6)],
            None if self.schedule == Schedule::InStep => 1,
            None => LONG_TURN,
        };
        let any_ready = |lanes: &[Thread]| lanes.iter().any(|it| matches!(it.state, State::Ready));
        loop {
            let mut is_over = false;
            for lane in self.order(lanes.len()) {
                if !self.chance(4) {
                    is_over |= lanes[lane].run(turn, surroundings)?;
                }
            }
            warp::complete_masked(lanes)?;
            if !any_ready(lanes) || self.round.is_multiple_of(PATIENCE) || self.chance(32) {
                let splits = self.chance(3);
                let random = self.random.as_mut().filter(|_| splits);
                warp::complete_converged(lanes, random.map_or(!0, |random| random.u32(..)))?;
            }
            if is_over || !any_ready(lanes) {
                return Ok(());
            }
        }
    }
}
