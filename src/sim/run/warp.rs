//! A warp's collectives, and the chance meetings of its lanes.

use super::Slot;
use super::grid::{Grid, Status};
use crate::sim::model::{Epoch, View};
use crate::sim::report::{self, Fault};
use core::{iter, mem};
use std::vec::Vec;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Collective {
    Shuffle {
        value: u32,
        from: u32,
    },
    Ballot(bool),
    /// Counts the lanes, if they all have this key.
    Match(u64),
    /// The only one that orders memory.
    Sync,
}

/// Lanes that are waiting together: for a collective under its mask, or to merge under a key.
#[derive(Clone, Copy)]
struct Party {
    name: u64,
    lanes: u64,
}

pub struct Warp {
    /// The lanes that have ended, or that the warp never had.
    ended: u64,
    collectives: Vec<Party>,
    meetings: Vec<Party>,
}

impl Warp {
    pub fn new(lanes: u32) -> Self {
        Self { ended: !(u64::MAX >> (64 - lanes)), collectives: Vec::new(), meetings: Vec::new() }
    }
}

/// Adds `lane` to the party called `name`, and returns the index of that.
fn join(parties: &mut Vec<Party>, name: u64, lane: u32) -> usize {
    let index = parties.iter().position(|party| party.name == name).unwrap_or_else(|| {
        parties.push(Party { name, lanes: 0 });
        parties.len() - 1
    });
    parties[index].lanes |= 1 << lane;
    index
}

fn lanes(mut mask: u64) -> impl Iterator<Item = usize> + Clone {
    iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

impl Grid {
    /// Blocks `slot` until each lane of `mask` has come with that mask, or has ended.
    pub fn arrive_at_collective(
        &mut self,
        slot: Slot,
        mask: u64,
        collective: Collective,
    ) -> Result<(), Fault> {
        self.tasks[slot].status = Status::AtCollective { mask, collective };
        let (warp, lane) = self.warp_of(slot);
        join(&mut warp.collectives, mask, lane);
        self.run_collectives(slot)
    }

    /// Notes that the lane in `slot` has ended.
    pub fn leave_warp(&mut self, slot: Slot) -> Result<(), Fault> {
        let (warp, lane) = self.warp_of(slot);
        warp.ended |= 1 << lane;
        self.run_collectives(slot)
    }

    /// Blocks `slot` in a meeting of lanes with this `key`. Returns whether it is the first of them.
    /// That one stays in the queue, and must close the meeting when it next runs.
    pub fn meet(&mut self, slot: Slot, key: u64, address: usize) -> bool {
        let (warp, lane) = self.warp_of(slot);
        let index = join(&mut warp.meetings, key, lane);
        let is_first = warp.meetings[index].lanes == 1 << lane;
        if is_first && self.choices.lingers() {
            self.queue.park(slot);
        } else if is_first {
            self.make_ready(slot);
        }
        self.tasks[slot].status = Status::Meeting { address };
        is_first
    }

    /// Lets the lanes that have met go on. Each one's reply is the mask of them all and the mask of
    /// those with its address, or zeros if no two have one address.
    pub fn close_meeting(&mut self, slot: Slot, key: u64) {
        let (warp, lane) = self.warp_of(slot);
        let index = warp.meetings.iter().position(|party| party.name == key);
        let met = warp.meetings.swap_remove(index.expect("this lane opened it")).lanes;
        let first = slot - lane as usize;
        let mut merges = false;
        for lane in lanes(met) {
            let status = |lane: usize| self.tasks[first + lane].status;
            let same = lanes(met).filter(|&other| status(other) == status(lane));
            let members: u64 = same.map(|other| 1 << other).sum();
            self.tasks[first + lane].reply = [met, members];
            merges |= !members.is_power_of_two();
        }
        for other in lanes(met).map(|lane| first + lane) {
            let task = &mut self.tasks[other];
            (task.status, task.merges) = (Status::Ready, task.merges + u32::from(merges));
            if !merges {
                task.reply = [0; 2];
            }
            if other != slot {
                self.make_ready(other);
            }
        }
    }

    fn warp_of(&mut self, slot: Slot) -> (&mut Warp, u32) {
        let (block, slots) = self.block_of(slot);
        let (local, width) = ((slot - slots.start) as u32, self.topology().warp_width);
        (&mut self.blocks[block].warps[(local >> width.ilog2()) as usize], local & (width - 1))
    }

    /// Runs each collective in the warp of `slot` that no lane is missing from.
    fn run_collectives(&mut self, slot: Slot) -> Result<(), Fault> {
        loop {
            let (warp, lane) = self.warp_of(slot);
            let is_whole = |party: &Party| party.name & !(party.lanes | warp.ended) == 0;
            let Some(index) = warp.collectives.iter().position(is_whole) else { return Ok(()) };
            let party = warp.collectives.swap_remove(index);
            self.run_collective(slot - lane as usize, party.lanes)?;
        }
    }

    /// Gives a reply to each of the lanes that are `here`, in the warp whose lane 0 is in `first`.
    fn run_collective(&mut self, first: Slot, here: u64) -> Result<(), Fault> {
        let slots = lanes(here).map(|lane| first + lane);
        let asked = |grid: &Self, slot: Slot| match grid.tasks[slot].status {
            Status::AtCollective { collective, .. } => collective,
            _ => unreachable!("a lane of the party is at its collective"),
        };
        let lowest = first + here.trailing_zeros() as usize;
        let kind = mem::discriminant(&asked(self, lowest));
        if let Some(odd) = slots.clone().find(|&at| mem::discriminant(&asked(self, at)) != kind) {
            return Err(report::mismatched_lanes(self, lowest, odd));
        }
        let votes =
            lanes(here).filter(|lane| asked(self, first + lane) == Collective::Ballot(true));
        let ballot: u64 = votes.map(|lane| 1 << lane).sum();
        for slot in slots.clone() {
            self.tasks[slot].reply[0] = match asked(self, slot) {
                Collective::Shuffle { from, .. } => {
                    // As on a GPU, only the low bits name the lane.
                    let from = from & (self.topology().warp_width - 1);
                    match (here >> from & 1 == 1).then(|| asked(self, first + from as usize)) {
                        Some(Collective::Shuffle { value, .. }) => value.into(),
                        _ => return Err(report::absent_lane(self, slot, from)),
                    }
                }
                key @ Collective::Match(_) if slots.clone().all(|at| asked(self, at) == key) => {
                    here.count_ones().into()
                }
                _ => ballot,
            };
        }
        if asked(self, lowest) == Collective::Sync {
            let (mut view, time) = (View::default(), self.model.now);
            for thread in slots.clone().map(|slot| &self.tasks[slot].thread) {
                view.join(thread.view());
                view.before.add(Epoch { thread: thread.id, time });
            }
            slots.clone().for_each(|slot| self.tasks[slot].thread.learn(&view, time));
        }
        slots.for_each(|slot| self.make_ready(slot));
        Ok(())
    }
}
