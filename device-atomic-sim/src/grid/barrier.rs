//! A block's barriers.
//!
//! As in PTX, threads arrive warp by warp: a warp has arrived once each of its threads has, or has
//! ended. A barrier opens once it has all the block's warps that still run, or the number it names.

use super::{Call, Grid, Slot, Status, lanes};
use crate::model::{Rules, View};
use crate::report::{self, Report};
use crate::schedule::What;
use core::mem;

/// What a barrier is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BarrierKind {
    /// The threads wait for each other.
    Plain,
    /// It also counts the threads that vote `true`.
    Counting,
    /// The one with which `device-atomic` sets up shared memory.
    SetUp,
    /// The thread counts as arrived, and goes on without waiting for other warps.
    Arrive,
}

/// One thread's arrival at a barrier. Threads with the same `id` wait together, wherever in the
/// source each has called it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Barrier {
    /// Which of the block's barriers it is.
    pub id: u8,
    /// What it is for.
    pub kind: BarrierKind,
    /// How many threads it waits for, if not the whole block. It is a number of whole warps.
    pub threads: Option<u32>,
    /// Whether all the threads of a warp must be at the same instruction.
    pub is_aligned: bool,
}

#[derive(Default)]
pub(crate) struct Barriers {
    /// The warps that have a running thread.
    live_warps: u32,
    /// The barriers that some warp has arrived at.
    open: Vec<Arrivals>,
}

struct Arrivals {
    barrier: Barrier,
    warps: u32,
    /// The first slot and the lanes of each warp that waits.
    waiting: Vec<(Slot, u64)>,
    /// What the warps that did not wait have published.
    published: Option<View>,
}

impl Barriers {
    pub fn new(live_warps: u32) -> Self {
        Self { live_warps, open: Vec::new() }
    }

    /// How many warps have arrived at the barrier `id`.
    pub fn warps_at(&self, id: u8) -> u32 {
        self.open.iter().find(|it| it.barrier.id == id).map_or(0, |arrivals| arrivals.warps)
    }
}

impl Grid {
    /// Blocks `slot` until the barrier opens.
    ///
    /// # Errors
    ///
    /// If the threads that it completes are at barriers that do not match.
    #[inline]
    pub fn arrive_at_barrier(
        &mut self,
        slot: Slot,
        call: Call,
        barrier: Barrier,
        vote: bool,
    ) -> Result<(), Report> {
        self.model.now += 1;
        if barrier.kind == BarrierKind::Arrive {
            self.note(slot, What::Changed);
        }
        let task = &mut self.tasks[slot];
        (task.status, task.call) = (Status::AtBarrier { barrier, vote }, call);
        let (warp, lane) = self.warp_of(slot);
        warp.at_barrier |= 1 << lane;
        if warp.at_barrier | warp.ended == u64::MAX { self.arrive_warp(slot) } else { Ok(()) }
    }

    /// For the barrier that `slot` has just passed: how many threads voted `true`, and how many voted.
    pub fn votes(&self, slot: Slot) -> [u32; 2] {
        self.tasks[slot].reply.map(|count| count as u32)
    }

    /// Notes that the thread in `slot` has ended, and so counts as arrived.
    pub(super) fn leave_barriers(&mut self, slot: Slot) -> Result<(), Report> {
        let (block, _) = self.block_of(slot);
        let (warp, _) = self.warp_of(slot);
        if warp.ended == u64::MAX {
            self.blocks[block].barriers.live_warps -= 1;
            return self.open_barriers(slot);
        }
        // The warp may have arrived already, and be waiting for others.
        let has_all = warp.at_barrier != 0 && warp.at_barrier | warp.ended == u64::MAX;
        if has_all { self.arrive_warp(slot) } else { Ok(()) }
    }

    /// Counts the warp of `slot`, all of whose running threads are at a barrier.
    fn arrive_warp(&mut self, slot: Slot) -> Result<(), Report> {
        let (block, _) = self.block_of(slot);
        let (warp, lane) = self.warp_of(slot);
        let (first, here) = (slot - lane as usize, warp.at_barrier);
        let slots = lanes(here).map(|lane| first + lane);
        let lowest = first + here.trailing_zeros() as usize;
        let (barrier, site) = (self.barrier_of(lowest), self.tasks[lowest].call.site);
        for other in slots.clone() {
            let theirs = self.barrier_of(other);
            if (barrier.is_aligned || theirs.is_aligned) && self.tasks[other].call.site != site {
                return Err(report::divergent_barrier(self, lowest, other));
            }
            if theirs.id != barrier.id {
                // Neither half of the warp can ever go on, which the search for a deadlock finds.
                return Ok(());
            }
            if theirs != barrier {
                return Err(report::mismatched_calls(self, lowest, other));
            }
        }
        self.warp_of(slot).0.at_barrier = 0;

        let open = &mut self.blocks[block].barriers.open;
        let index = open.iter().position(|it| it.barrier.id == barrier.id).unwrap_or_else(|| {
            open.push(Arrivals { barrier, warps: 0, waiting: Vec::new(), published: None });
            open.len() - 1
        });
        let arrivals = &mut open[index];
        arrivals.warps += 1;
        if barrier.kind == BarrierKind::Arrive {
            let view = arrivals.published.get_or_insert_default();
            slots.clone().for_each(|slot| self.tasks[slot].thread.publish_to(view, self.model.now));
            slots.for_each(|slot| self.make_ready(slot));
        } else {
            arrivals.waiting.push((first, here));
        }
        self.open_barriers(slot)
    }

    /// Opens each barrier in the block of `slot` that has all its warps.
    fn open_barriers(&mut self, slot: Slot) -> Result<(), Report> {
        let ((block, _), width) = (self.block_of(slot), self.topology().warp_width);
        loop {
            let Barriers { live_warps, open } = &mut self.blocks[block].barriers;
            let needed = |barrier: Barrier| barrier.threads.map_or(*live_warps, |all| all / width);
            let Some(index) = open.iter().position(|it| it.warps >= needed(it.barrier)) else {
                return Ok(());
            };
            let is_whole = open[index].waiting.len() as u32 == *live_warps;
            let arrivals = open.swap_remove(index);
            self.open(slot, arrivals, is_whole)?;
        }
    }

    fn open(&mut self, slot: Slot, arrivals: Arrivals, is_whole: bool) -> Result<(), Report> {
        let Arrivals { mut waiting, published, .. } = arrivals;
        waiting.sort_unstable();
        let slots = waiting.iter().flat_map(|&(first, here)| lanes(here).map(move |it| first + it));
        let Some(first) = slots.clone().next() else { return Ok(()) };
        let ((block, all), now) = (self.block_of(slot), self.model.now);
        if self.model.rules == Rules::Cxx {
            let mut pairing = mem::take(&mut self.blocks[block].pairing);
            let result = pairing.note(slots.clone().map(|slot| &self.tasks[slot]));
            self.blocks[block].pairing = pairing;
            result.map_err(|pair| report::ended_short(self, first, pair))?;
        }
        let (mut reply, mut has_news) = ([0; 2], published.is_some());
        let (call, kind) = (self.tasks[first].call, self.barrier_of(first).kind);
        for slot in slots.clone() {
            let task = &self.tasks[slot];
            if !task.call.has_name_of(&call) || self.barrier_of(slot).kind != kind {
                return Err(report::mismatched_calls(self, first, slot));
            }
            reply[0] += u64::from(matches!(task.status, Status::AtBarrier { vote: true, .. }));
            reply[1] += 1;
            has_news |= task.thread.has_news();
        }

        let mut view = published.unwrap_or_default();
        if is_whole {
            // Threads that have ended count too.
            let tasks = &mut self.tasks[all];
            has_news = has_news
                || (reply[1] as usize != tasks.len()
                    && tasks.iter().any(|it| it.thread.has_news()));
            if has_news {
                // What the others know is part of what each thread with news knows.
                view.join(tasks[first % tasks.len()].thread.view());
                let news = tasks.iter().filter(|task| task.thread.has_news());
                news.for_each(|task| view.join(task.thread.view()));
            }
            let news = has_news.then_some(&view);
            tasks.iter_mut().for_each(|task| task.thread.pass_barrier(news, now));
        } else {
            slots.clone().for_each(|slot| self.tasks[slot].thread.publish_to(&mut view, now));
            slots.clone().for_each(|slot| self.tasks[slot].thread.learn(&view, now));
        }
        self.note_meeting(slots.clone());
        for slot in slots {
            self.tasks[slot].reply = reply;
            self.make_ready(slot);
        }
        Ok(())
    }

    fn barrier_of(&self, slot: Slot) -> Barrier {
        match self.tasks[slot].status {
            Status::AtBarrier { barrier, .. } => barrier,
            _ => unreachable!("the thread is at a barrier"),
        }
    }
}
