//! A warp's collectives, and the lanes that happen to be converged.

use super::pairing::Pairing;
use super::{Call, Grid, Slot, Status};
use crate::model::{Rules, View};
use crate::report::{self, Report};
use core::{iter, mem};

/// What the lanes of a warp wait for each other to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collective {
    /// Pass values between lanes.
    Shuffle,
    /// Combine a value from each lane.
    Vote,
    /// Compare values. The lanes of one may have different [names](Call::name).
    Match,
    /// The only one that orders memory.
    Sync,
}

/// The lanes of a collective that has just completed.
#[derive(Clone, Copy, Debug)]
pub struct Gathered {
    /// The slot of the warp's lane 0.
    pub first: Slot,
    /// A bit for each lane that took part.
    pub lanes: u64,
}

/// Lanes that are waiting together: for a collective under its mask, or to converge under a key.
#[derive(Clone, Copy)]
struct Group {
    name: u64,
    lanes: u64,
}

pub(super) struct Warp {
    /// The lanes that have ended, or that the warp never had.
    pub ended: u64,
    /// The lanes that are at a barrier, until the warp has been counted there.
    pub at_barrier: u64,
    collectives: Vec<Group>,
    converging: Vec<Group>,
    pairing: Pairing,
}

impl Warp {
    pub fn new(lanes: u32) -> Self {
        let (at_barrier, collectives, converging, pairing) = Default::default();
        Self { ended: !(u64::MAX >> (64 - lanes)), at_barrier, collectives, converging, pairing }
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

/// The numbers of the lanes in `mask`.
#[inline]
pub fn lanes(mut mask: u64) -> impl Iterator<Item = usize> + Clone {
    iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

impl Grid {
    /// Blocks `slot` until each lane of `mask` has come with that mask, or has ended. They are then in
    /// [`gathered`](Self::gathered).
    ///
    /// # Errors
    ///
    /// If the mask leaves out the caller, or the lanes are at collectives that do not match.
    #[inline]
    pub fn arrive_at_collective(
        &mut self,
        slot: Slot,
        call: Call,
        mask: u64,
        collective: Collective,
    ) -> Result<(), Report> {
        self.model.now += 1;
        let task = &mut self.tasks[slot];
        (task.status, task.call) = (Status::AtCollective { mask, collective }, call);
        let (warp, lane) = self.warp_of(slot);
        if mask >> lane & 1 == 0 {
            return Err(report::outside_own_mask(self, slot, mask));
        }
        let index = join(&mut warp.collectives, mask, lane);
        if mask & !(warp.collectives[index].lanes | warp.ended) != 0 {
            return Ok(());
        }
        self.run_collectives(slot)
    }

    /// Blocks `slot`, so that other lanes with this `key` can converge with it. Returns `None`, and
    /// does not block, if the schedule has it go on alone. Otherwise it returns whether this is the
    /// first of the lanes, which must pass that to [`converged`](Self::converged) when it next runs.
    ///
    /// Lanes that give an `address` are about to merge an operation on it.
    pub fn converge(&mut self, slot: Slot, key: u64, address: Option<u64>) -> Option<bool> {
        self.model.now += 1;
        let first = slot - self.topology().lane(self.thread(slot)) as usize;
        let name = self.scheduler.converge([slot, first], key, address)?;
        let (warp, lane) = self.warp_of(slot);
        let index = join(&mut warp.converging, name, lane);
        let is_first = warp.converging[index].lanes == 1 << lane;
        if is_first && self.scheduler.lingers() {
            self.scheduler.park(slot);
        } else if is_first {
            self.scheduler.push(slot);
        }
        self.tasks[slot].status = Status::Converging { address };
        Some(is_first)
    }

    /// The mask of the lanes that have converged with `slot`, and the mask of those with its address.
    /// Both are zero if the lanes gave addresses, and no two gave the same one.
    pub fn converged(&mut self, slot: Slot, is_first: bool) -> [u64; 2] {
        if is_first {
            self.finish_converging(slot);
        }
        self.tasks[slot].reply
    }

    /// Ends the merged operation that `slot` last converged for.
    pub fn end_merge(&mut self, slot: Slot) {
        self.tasks[slot].merges.pop();
    }

    /// Notes that the lane in `slot` has ended.
    pub(super) fn leave_warp(&mut self, slot: Slot) -> Result<(), Report> {
        let (warp, lane) = self.warp_of(slot);
        warp.ended |= 1 << lane;
        self.run_collectives(slot)
    }

    #[inline]
    pub(super) fn warp_of(&mut self, slot: Slot) -> (&mut Warp, u32) {
        let (local, width) = (self.thread(slot).local(), self.topology().warp_width);
        let (block, _) = self.block_of(slot);
        (&mut self.blocks[block].warps[(local >> width.ilog2()) as usize], local & (width - 1))
    }

    fn finish_converging(&mut self, slot: Slot) {
        let (warp, lane) = self.warp_of(slot);
        let index = warp.converging.iter().position(|group| group.lanes >> lane & 1 == 1);
        let converged =
            warp.converging.swap_remove(index.expect("this lane started the group")).lanes;
        let first = slot - lane as usize;
        let has_addresses = self.tasks[slot].status != Status::Converging { address: None };
        let mut merges = false;
        for lane in lanes(converged) {
            let status = |lane: usize| self.tasks[first + lane].status;
            let same = lanes(converged).filter(|&other| status(other) == status(lane));
            let members =
                if has_addresses { same.map(|other| 1 << other).sum() } else { converged };
            self.tasks[first + lane].reply = [converged, members];
            merges |= !members.is_power_of_two();
        }
        for other in lanes(converged).map(|lane| first + lane) {
            let task = &mut self.tasks[other];
            task.status = Status::Ready;
            match (has_addresses, merges) {
                (true, true) => task.merges.push(task.reply[1]),
                (true, false) => task.reply = [0; 2],
                (false, _) => {}
            }
            if other != slot {
                self.make_ready(other);
            }
        }
    }

    /// Runs each collective in the warp of `slot` that no lane is missing from.
    fn run_collectives(&mut self, slot: Slot) -> Result<(), Report> {
        loop {
            let (warp, lane) = self.warp_of(slot);
            let is_whole = |group: &Group| group.name & !(group.lanes | warp.ended) == 0;
            let Some(index) = warp.collectives.iter().position(is_whole) else { return Ok(()) };
            let lanes = warp.collectives.swap_remove(index).lanes;
            self.run_collective(Gathered { first: slot - lane as usize, lanes })?;
        }
    }

    fn run_collective(&mut self, gathered: Gathered) -> Result<(), Report> {
        let Gathered { first, lanes: here } = gathered;
        let slots = lanes(here).map(|lane| first + lane);
        let lowest = first + here.trailing_zeros() as usize;
        let (status, call) = (self.tasks[lowest].status, self.tasks[lowest].call);
        let is =
            |kind| matches!(status, Status::AtCollective { collective, .. } if collective == kind);
        let (is_match, is_sync) = (is(Collective::Match), is(Collective::Sync));
        let differs = |&slot: &Slot| {
            let task = &self.tasks[slot];
            task.status != status || !(is_match || task.call.has_name_of(&call))
        };
        if let Some(odd) = slots.clone().find(differs) {
            return Err(report::mismatched_calls(self, lowest, odd));
        }
        let is_whole = matches!(status, Status::AtCollective { mask: u64::MAX, .. });
        if self.model.rules == Rules::Cxx && call.name.is_some() && is_whole && !is_match {
            let mut pairing = mem::take(&mut self.warp_of(lowest).0.pairing);
            let result = pairing.note(slots.clone().map(|slot| &self.tasks[slot]));
            self.warp_of(lowest).0.pairing = pairing;
            result.map_err(|pair| report::ended_short(self, lowest, pair))?;
        }
        if is_sync {
            let (mut view, now) = (View::default(), self.model.now);
            slots.clone().for_each(|slot| self.tasks[slot].thread.publish_to(&mut view, now));
            slots.clone().for_each(|slot| self.tasks[slot].thread.learn(&view, now));
        }
        if self.model.rules == Rules::Ptx {
            self.share_atomics(gathered);
        }
        self.note_meeting(slots.clone());
        slots.for_each(|slot| self.make_ready(slot));
        self.gathered.push(gathered);
        Ok(())
    }

    /// Shows the lanes each other's atomic accesses, without ordering any other access.
    ///
    /// PTX does not promise it, but a GPU keeps one warp's accesses to an address in order. Every
    /// warp-aggregated atomic relies on that: a lane must see the update that its leader made for it.
    fn share_atomics(&mut self, Gathered { first, lanes: here }: Gathered) {
        let (mut shown, now) = (None::<View>, self.model.now);
        for lane in lanes(here) {
            let task = &self.tasks[first + lane];
            if here & !task.shown_to != 0 {
                task.thread.show_to(shown.get_or_insert_default(), now);
            }
        }
        let Some(shown) = shown else { return };
        for lane in lanes(here) {
            let task = &mut self.tasks[first + lane];
            task.thread.learn(&shown, now);
            task.shown_to = here;
        }
    }
}
