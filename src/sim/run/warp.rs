//! A warp's collectives, and the lanes that happen to be converged.

use super::Slot;
use super::grid::{Grid, Status};
use super::pairing::Pairing;
use crate::sim::model::{Epoch, View};
use crate::sim::report::{self, Fault};
use crate::sim::topology::Topology;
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
struct Group {
    name: u64,
    lanes: u64,
}

pub struct Warp {
    /// The lanes that have ended, or that the warp never had.
    ended: u64,
    collectives: Vec<Group>,
    converging: Vec<Group>,
    pairing: Pairing,
}

impl Warp {
    pub fn new(lanes: u32) -> Self {
        let (collectives, converging, pairing) = Default::default();
        Self { ended: !(u64::MAX >> (64 - lanes)), collectives, converging, pairing }
    }
}

/// Adds `lane` to the group called `name`, and returns the index of that.
fn join(groups: &mut Vec<Group>, name: u64, lane: u32) -> usize {
    let index = groups.iter().position(|group| group.name == name).unwrap_or_else(|| {
        groups.push(Group { name, lanes: 0 });
        groups.len() - 1
    });
    groups[index].lanes |= 1 << lane;
    index
}

pub fn lanes(mut mask: u64) -> impl Iterator<Item = usize> + Clone {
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
        let index = join(&mut warp.collectives, mask, lane);
        if mask & !(warp.collectives[index].lanes | warp.ended) != 0 {
            return Ok(());
        }
        self.run_collectives(slot)
    }

    /// Notes that the lane in `slot` has ended.
    pub fn leave_warp(&mut self, slot: Slot) -> Result<(), Fault> {
        let (warp, lane) = self.warp_of(slot);
        warp.ended |= 1 << lane;
        self.run_collectives(slot)
    }

    /// Blocks `slot`, so that other lanes with this `key` can converge with it. Returns whether it is
    /// the first of them. That one stays in the queue, and must release the others when it next runs.
    pub fn converge(&mut self, slot: Slot, key: u64, address: usize) -> bool {
        let (warp, lane) = self.warp_of(slot);
        let index = join(&mut warp.converging, key, lane);
        let is_first = warp.converging[index].lanes == 1 << lane;
        if is_first && self.choices.lingers() {
            self.queue.park(slot);
        } else if is_first {
            self.make_ready(slot);
        }
        self.tasks[slot].status = Status::Converging { address };
        is_first
    }

    /// Lets the converged lanes go on. Each one's reply is the mask of them all and the mask of
    /// those with its address, or zeros if no two have one address.
    pub fn finish_converging(&mut self, slot: Slot, key: u64) {
        let (warp, lane) = self.warp_of(slot);
        let index = warp.converging.iter().position(|group| group.name == key);
        let converged =
            warp.converging.swap_remove(index.expect("this lane started the group")).lanes;
        let first = slot - lane as usize;
        let mut merges = false;
        for lane in lanes(converged) {
            let status = |lane: usize| self.tasks[first + lane].status;
            let same = lanes(converged).filter(|&other| status(other) == status(lane));
            let members: u64 = same.map(|other| 1 << other).sum();
            self.tasks[first + lane].reply = [converged, members];
            merges |= !members.is_power_of_two();
        }
        for other in lanes(converged).map(|lane| first + lane) {
            let task = &mut self.tasks[other];
            task.status = Status::Ready;
            match merges {
                true => task.merges.push(task.reply[1]),
                false => task.reply = [0; 2],
            }
            if other != slot {
                self.make_ready(other);
            }
        }
    }

    fn warp_of(&mut self, slot: Slot) -> (&mut Warp, u32) {
        // A 32-bit division is much faster than a 64-bit one, and every collective comes here.
        let Topology { block_len, warp_width: width, .. } = *self.topology();
        let (block, local) = (slot as u32 / block_len, slot as u32 % block_len);
        (
            &mut self.blocks[block as usize].warps[(local >> width.ilog2()) as usize],
            local & (width - 1),
        )
    }

    /// Runs each collective in the warp of `slot` that no lane is missing from.
    fn run_collectives(&mut self, slot: Slot) -> Result<(), Fault> {
        loop {
            let (warp, lane) = self.warp_of(slot);
            let is_whole = |group: &Group| group.name & !(group.lanes | warp.ended) == 0;
            let Some(index) = warp.collectives.iter().position(is_whole) else { return Ok(()) };
            let group = warp.collectives.swap_remove(index);
            self.run_collective(slot - lane as usize, group.lanes)?;
        }
    }

    /// Gives a reply to each of the lanes that are `here`, in the warp whose lane 0 is in `first`.
    fn run_collective(&mut self, first: Slot, here: u64) -> Result<(), Fault> {
        let slots = lanes(here).map(|lane| first + lane);
        let asked = |grid: &Self, slot: Slot| match grid.tasks[slot].status {
            Status::AtCollective { collective, .. } => collective,
            _ => unreachable!("a lane of the group is at its collective"),
        };
        let lowest = first + here.trailing_zeros() as usize;
        let (kind, call) = (mem::discriminant(&asked(self, lowest)), *self.tasks[lowest].call());
        // A match runs before its shuffle has announced its name, and compares the types itself.
        let is_match = matches!(asked(self, lowest), Collective::Match(_));
        let differs = |&slot: &Slot| {
            mem::discriminant(&asked(self, slot)) != kind
                || !(is_match || self.tasks[slot].call().has_name_of(&call))
        };
        if let Some(odd) = slots.clone().find(differs) {
            return Err(report::mismatched_calls(self, lowest, odd));
        }
        if call.name.is_some() && !is_match {
            let mut pairing = mem::take(&mut self.warp_of(first).0.pairing);
            let result = pairing.note(slots.clone().map(|slot| &self.tasks[slot]));
            self.warp_of(first).0.pairing = pairing;
            result.map_err(|pair| report::ended_short(self, lowest, pair))?;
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
