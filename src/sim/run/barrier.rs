//! A block's barriers.

use super::Slot;
use super::grid::{Grid, Status};
use crate::sim::model::View;
use crate::sim::report::{self, Fault};

/// Threads wait together at the same kind of barrier, wherever in the source each has called it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Barrier {
    Plain,
    /// It also counts the threads that vote `true`.
    Counting,
    /// The one with which shared memory is set up.
    SetUp,
}

pub const BARRIERS: usize = 3;

impl Grid {
    /// Blocks `slot` until the barrier opens. Its reply is then the number of `true` votes.
    pub fn arrive_at_barrier(
        &mut self,
        slot: Slot,
        barrier: Barrier,
        vote: bool,
    ) -> Result<(), Fault> {
        let (block, _) = self.block_of(slot);
        self.tasks[slot].status = Status::AtBarrier { barrier, vote };
        self.tasks[slot].is_setting_up ^= barrier == Barrier::SetUp;
        self.blocks[block].arrived[barrier as usize] += 1;
        self.open_barriers(slot)
    }

    /// Lets the block of `slot` go on, if each of its threads is at one barrier or has ended.
    pub fn open_barriers(&mut self, slot: Slot) -> Result<(), Fault> {
        let (block, slots) = self.block_of(slot);
        if !self.blocks[block].arrived.contains(&self.blocks[block].running) {
            return Ok(());
        }
        let mut arrived = slots.clone().filter(|&slot| self.tasks[slot].status != Status::Ended);
        let tasks = arrived.clone().map(|slot| &self.tasks[slot]);
        let first = arrived.next().expect("the block has a running thread");
        if let Err(pair) = self.blocks[block].pairing.note(tasks) {
            return Err(report::ended_short(self, first, pair));
        }
        let call = self.tasks[first].call();
        if let Some(odd) = arrived.find(|&slot| !self.tasks[slot].call().has_name_of(call)) {
            return Err(report::mismatched_calls(self, first, odd));
        }
        self.blocks[block].arrived = [0; BARRIERS];
        let (mut view, mut votes, now) = (View::default(), 0, self.model.now);
        for task in &self.tasks[slots.clone()] {
            view.join(task.thread.view());
            votes += u64::from(matches!(task.status, Status::AtBarrier { vote: true, .. }));
        }
        view.before.add_block(self.tasks[slot].thread.id.block, now);
        for slot in slots {
            let task = &mut self.tasks[slot];
            task.thread.learn(&view, now);
            if task.status != Status::Ended {
                task.reply[0] = votes;
                self.make_ready(slot);
            }
        }
        Ok(())
    }
}
