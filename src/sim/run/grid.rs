//! The state of one launch: its resident blocks, their threads, and whose turn it is.

use super::barrier::{BARRIERS, Barrier};
use super::pairing::{Call, Pairing, is_same};
use super::progress::{Budget, Spin, SpinSites};
use super::queue::Queue;
use super::stacks::Stacks;
use super::stale::WritePicker;
use super::switching::Pace;
use super::warp::{Collective, Warp};
use super::{Plan, Slot};
use crate::Ordering;
use crate::sim::choices::{Choices, Policy};
use crate::sim::memory::{Memory, Probes};
use crate::sim::model::{Access, Epoch, Kind, Model, Thread};
use crate::sim::report::{self, Fault, StaleReads, Trail};
use crate::sim::topology::Topology;
use crate::sim::{ScopeKind, Site};
use core::ops::Range;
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
    Converging {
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
    /// The barrier or collective that it is at, or was last at.
    pub call: Option<Call>,
    /// The public collective that it last entered, which may take several steps.
    pub entered: Option<Call>,
    /// Whether it is between the two barriers with which shared memory is set up.
    pub is_setting_up: bool,
    /// The members of each merged operation that it is in. They can nest, through an update's closure.
    pub merges: Vec<u64>,
    pub pace: Pace,
    pub priority: i64,
}

impl Task {
    pub fn call(&self) -> &Call {
        self.call.as_ref().expect("the thread has been at a collective")
    }

    /// Notes that it arrives at a barrier or a collective, which is called at `site`.
    pub fn arrive(&mut self, site: Site) {
        let entered = self.entered.filter(|entered| is_same(entered.site, site));
        self.call = Some(entered.unwrap_or(Call { site, name: None }));
    }
}

/// Room for one resident block.
#[derive(Default)]
pub struct Block {
    /// Its threads that have not ended.
    pub running: u32,
    /// How many are at each barrier.
    pub arrived: [u32; BARRIERS],
    pub pairing: Pairing,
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
    /// Whether the budget has been spent on polls, so that no thread may take another step.
    pub is_stalled: bool,
    /// Whether a limit of the model may have hidden a fault.
    pub is_limited: bool,
    pub spin_sites: SpinSites,
    pub picker: WritePicker,
    /// Whether any access has used a write other than the latest.
    pub went_back: bool,
    /// The stale reads of threads that have ended.
    pub stale_reads: StaleReads,
    /// The clusters that have not started, with the next one last.
    pub unstarted: Vec<u32>,
    pub queue: Queue,
    vacant: Vec<usize>,
}

impl Grid {
    pub fn new(plan: Plan, mut choices: Choices, stacks: Rc<Stacks>, probes: Probes) -> Self {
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
            model: Model::new(topology),
            memory: Memory::new(probes, topology),
            choices,
            stacks,
            tasks: Vec::with_capacity((plan.resident_blocks * topology.block_len) as usize),
            blocks: (0..plan.resident_blocks).map(|_| Block::default()).collect(),
            budget: Budget::new(plan.steps),
            is_stalled: false,
            is_limited: false,
            spin_sites: SpinSites::default(),
            picker: WritePicker::default(),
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
        let block = (slot as u32 / len as u32) as usize;
        (block, block * len..(block + 1) * len)
    }

    /// The thread to run next, or `None` once all have ended.
    pub fn next(&mut self) -> Result<Option<Slot>, Fault> {
        match self.queue.pop(&mut self.choices) {
            None if self.vacant.len() < self.blocks.len() => Err(report::deadlock(self)),
            next => Ok(next),
        }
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
        self.is_limited |= task.thread.acquired_too_much;
        self.blocks[block].running -= 1;
        if self.blocks[block].running == 0 {
            self.memory.retire(task.thread.id.block);
            self.vacant.push(block);
            self.start_clusters();
            return Ok(());
        }
        self.open_barriers(slot)?;
        self.leave_warp(slot)
    }

    /// Whether every thread that is not blocked is in a wait that only another thread can end.
    pub fn all_wait(&self) -> bool {
        let is_running =
            |task: &&Task| matches!(task.status, Status::Ready | Status::Converging { .. });
        self.tasks.iter().filter(is_running).all(|task| task.spin.waits_without_limit())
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
            Policy::BlockPriority => self.choices.priority() << 30,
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
                call: None,
                entered: None,
                is_setting_up: false,
                merges: Vec::new(),
                pace: Pace::default(),
                priority: base + self.choices.priority(),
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
