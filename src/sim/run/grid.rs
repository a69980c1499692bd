//! The state of one launch: its resident blocks, their threads, and whose turn it is.

use super::barrier::{BARRIERS, Barrier};
use super::progress::{Budget, Spin, Verdict};
use super::queue::Queue;
use super::stacks::Stacks;
use super::warp::{Collective, Warp};
use super::{Plan, Slot};
use crate::Ordering;
use crate::sim::choices::{Choices, Policy};
use crate::sim::memory::{Memory, Probing};
use crate::sim::model::{Access, Epoch, Kind, Model, Thread};
use crate::sim::report::{self, Fault, StaleReads, Trail};
use crate::sim::topology::Topology;
use crate::sim::{ScopeKind, Site};
use core::ops::Range;
use core::ptr;
use core::sync::atomic::AtomicU64;
use std::rc::Rc;
use std::vec::Vec;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Ready,
    AtBarrier {
        barrier: Barrier,
        vote: bool,
    },
    AtCollective {
        mask: u64,
        collective: Collective,
    },
    /// It is looking for lanes to merge an operation on `address` with.
    Meeting {
        address: usize,
    },
    Ended,
}

/// One thread of a resident block.
pub struct Task {
    pub thread: Thread,
    pub status: Status,
    /// Where in the user's code its last step was. A closure in this crate cannot track its caller,
    /// so the steps that one takes keep the site of the step before.
    pub site: Option<Site>,
    pub stack: Range<usize>,
    pub spin: Spin,
    pub trail: Trail,
    /// The result of the collective that it was last at.
    pub reply: [u64; 2],
    /// How many merged operations it is in. They can nest, through an update's closure.
    pub merges: u32,
    priority: i64,
}

/// Room for one resident block.
#[derive(Default)]
pub struct Block {
    /// Its threads that have not ended.
    pub running: u32,
    /// How many are at each barrier.
    pub arrived: [u32; BARRIERS],
    pub warps: Vec<Warp>,
}

pub struct Grid {
    pub plan: Plan,
    /// How many launches the process has made before this one.
    pub serial: u64,
    pub model: Model,
    pub memory: Memory,
    pub choices: Choices,
    pub stacks: Rc<Stacks>,
    /// Block `b` has the slots from `b * block_len` on.
    pub tasks: Vec<Task>,
    pub blocks: Vec<Block>,
    pub budget: Budget,
    /// Whether any access has used a write other than the latest.
    pub went_back: bool,
    /// Those of threads that have ended.
    pub stale_reads: StaleReads,
    /// The clusters that have not started, with the next one last.
    pub unstarted: Vec<u32>,
    pub queue: Queue,
    vacant: Vec<usize>,
}

impl Grid {
    pub fn new(plan: Plan, mut choices: Choices, stacks: Rc<Stacks>, probing: Probing) -> Self {
        static LAUNCHES: AtomicU64 = AtomicU64::new(0);
        let topology = plan.topology;
        let mut unstarted: Vec<_> = (0..topology.blocks() / topology.cluster_len).rev().collect();
        if plan.in_any_order && choices.below(2) == 0 {
            (1..unstarted.len()).for_each(|last| unstarted.swap(last, choices.below(last + 1)));
        }
        if plan.resident_blocks * topology.block_len > 1024 {
            choices.switch_seldom();
        }
        let mut grid = Self {
            plan,
            serial: LAUNCHES.fetch_add(1, Ordering::Relaxed),
            model: Model::new(topology, &mut choices),
            memory: Memory::new(probing),
            choices,
            stacks,
            tasks: Vec::with_capacity((plan.resident_blocks * topology.block_len) as usize),
            blocks: (0..plan.resident_blocks).map(|_| Block::default()).collect(),
            budget: Budget::new(plan.steps),
            went_back: false,
            stale_reads: StaleReads::default(),
            unstarted,
            queue: Queue::default(),
            vacant: (0..plan.resident_blocks as usize).rev().collect(),
        };
        grid.start_clusters();
        grid
    }

    pub fn topology(&self) -> &Topology {
        &self.model.topology
    }

    /// The index in `blocks` of the block of `slot`, and the slots of all its threads.
    pub fn block_of(&self, slot: Slot) -> (usize, Range<Slot>) {
        let len = self.topology().block_len as usize;
        let block = slot / len;
        (block, block * len..(block + 1) * len)
    }

    /// The thread to run next, or `None` once all have ended.
    pub fn next(&mut self) -> Result<Option<Slot>, Fault> {
        match self.queue.pop(&mut self.choices) {
            None if self.vacant.len() < self.blocks.len() => Err(report::deadlock(self)),
            next => Ok(next),
        }
    }

    /// Counts a step that `slot` is about to take. Returns whether it has been queued, to let another
    /// run first. A `plain` access seldom is: it commutes with whatever does not race with it.
    pub fn before_step(&mut self, slot: Slot, site: Site, plain: bool) -> Result<bool, Fault> {
        let task = &mut self.tasks[slot];
        if task.site.is_none_or(|last| !ptr::eq(last, site) && !is_in_this_crate(site)) {
            task.site = Some(site);
        }
        if !task.spin.polling {
            self.memory.forget_freed();
        }
        match self.budget.step(task.spin.polling) {
            Verdict::Fine => {}
            Verdict::Idle if self.is_stuck() => return Err(report::endless_wait(self)),
            Verdict::Slow | Verdict::Idle => self.choices.hurry(),
            Verdict::Hung => return Err(report::endless_wait(self)),
            Verdict::OverBudget => return Err(report::over_budget(self)),
        }
        let (task, now) = (&mut self.tasks[slot], self.model.now);
        if self.queue.is_empty() {
            return Ok(false);
        }
        if task.spin.yields() {
            self.queue.park(slot);
            return Ok(true);
        }
        if plain && now % 61 != 0 {
            return Ok(false);
        }
        if self.choices.switches() {
            task.priority = -(now as i64);
        } else if !self.queue.outranks(task.priority) {
            return Ok(false);
        }
        self.make_ready(slot);
        Ok(true)
    }

    /// The record of the step that `slot` is taking.
    pub fn stamp(&self, slot: Slot, kind: Kind, order: Ordering, scope: ScopeKind) -> Access {
        let task = &self.tasks[slot];
        let epoch = Epoch { thread: task.thread.id, time: self.model.now };
        let site = task.site.expect("a step has a site");
        Access { epoch, site, kind, order, scope, discards: false, within: None }
    }

    pub fn make_ready(&mut self, slot: Slot) {
        self.tasks[slot].status = Status::Ready;
        self.queue.push(slot, self.tasks[slot].priority, &self.choices);
    }

    /// Notes that the thread in `slot` has returned from the kernel.
    pub fn end(&mut self, slot: Slot) -> Result<(), Fault> {
        self.memory.forget_freed();
        self.budget.note_progress();
        self.model.now += 1;
        let (block, _) = self.block_of(slot);
        let task = &mut self.tasks[slot];
        (task.status, task.stack) = (Status::Ended, 0..0);
        self.stale_reads.extend(task.trail.stale_reads(&task.thread, &self.model.topology));
        self.blocks[block].running -= 1;
        if self.blocks[block].running == 0 {
            self.memory.retire(task.thread.id.block);
            self.vacant.push(block);
            self.start_clusters();
            return Ok(());
        }
        self.open_barriers(slot);
        self.leave_warp(slot)
    }

    fn is_stuck(&self) -> bool {
        let is_running =
            |task: &&Task| matches!(task.status, Status::Ready | Status::Meeting { .. });
        self.tasks.iter().filter(is_running).all(|task| task.spin.is_stuck(self.budget.patience()))
    }

    /// Starts as many clusters as there is room for. The blocks of one start together.
    fn start_clusters(&mut self) {
        let len = self.topology().cluster_len;
        while self.vacant.len() >= len as usize {
            let Some(cluster) = self.unstarted.pop() else { return };
            (cluster * len..(cluster + 1) * len).for_each(|block| self.start_block(block));
        }
    }

    fn start_block(&mut self, number: u32) {
        let (topology, block) = (*self.topology(), self.vacant.pop().expect("there is room"));
        let warps = (0..topology.block_len)
            .step_by(topology.warp_width as usize)
            .map(|first| Warp::new(topology.warp_width.min(topology.block_len - first)));
        self.blocks[block] =
            Block { running: topology.block_len, warps: warps.collect(), ..Block::default() };
        let base = match self.choices.policy {
            Policy::BlockPriority => (self.choices.below(1 << 30) as i64) << 30,
            _ => 0,
        };
        for local in 0..topology.block_len {
            let task = Task {
                thread: Thread::new(topology.thread(number, local)),
                status: Status::Ready,
                site: None,
                stack: 0..0,
                spin: Spin::default(),
                trail: Trail::default(),
                reply: [0; 2],
                merges: 0,
                priority: base + self.choices.below(1 << 30) as i64,
            };
            let slot = block * topology.block_len as usize + local as usize;
            match self.tasks.get_mut(slot) {
                Some(old) => *old = task,
                None => self.tasks.push(task),
            }
            self.make_ready(slot);
        }
    }
}

fn is_in_this_crate(site: Site) -> bool {
    site.file().starts_with(&file!()[..file!().len() - "sim/run/grid.rs".len()])
}
