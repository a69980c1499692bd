//! One launch: its resident blocks, their threads, and whose turn it is.
//!
//! A front end asks [`Grid::next_thread`] whom to run. Before each step of that thread it calls
//! [`Grid::before_step`], and suspends the thread if told to. It then takes the step, as with
//! [`Grid::atomic`]. After a barrier or a collective, the thread must suspend until it is picked again.

mod access;
mod barrier;
mod cluster;
mod pairing;
mod progress;
mod warp;

pub use access::{Atomic, Backing, Outcome};
pub use barrier::{Barrier, BarrierKind};
pub use pairing::Call;
pub use warp::{Collective, Gathered, lanes};

pub(crate) use pairing::Pair;
pub(crate) use progress::{Spin, SpinSites};

use crate::model::{Model, START, Thread, Time, Witness};
use crate::report::{self, Clues, Report, Scene, Trail};
use crate::schedule::{Checkpoint, Event, Scheduler, Step, Turn, What};
use crate::shadow::Shadow;
use crate::{Plan, Site, Sources, ThreadId, Topology};
use barrier::Barriers;
use cluster::ClusterBarrier;
use core::ops::Range;
use pairing::Pairing;
use progress::{Budget, Verdict};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use warp::Warp;

/// The place of a resident thread. Later blocks use the same places again.
pub type Slot = usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Ready,
    AtBarrier {
        barrier: Barrier,
        vote: bool,
    },
    AtClusterBarrier,
    AtCollective {
        mask: u64,
        collective: Collective,
    },
    /// It is looking for converged lanes, and perhaps for those with the same `address`.
    Converging {
        address: Option<u64>,
    },
    Ended,
}

/// One thread of a resident block.
pub(crate) struct Task {
    pub thread: Thread,
    pub status: Status,
    /// Where its last step was.
    pub site: Option<Site>,
    pub spin: Spin,
    pub trail: Trail,
    /// The result of the barrier that it was last at, or of its last look for converged lanes.
    pub reply: [u64; 2],
    /// The barrier or collective that it is at, or was last at.
    pub call: Call,
    /// The members of each merged operation that it is in. They can nest, through an update's closure.
    pub merges: Vec<u64>,
    /// The lanes of its warp that have been shown all the atomic accesses that it knows of.
    pub shown_to: u64,
    /// The phase of its cluster's barrier that it has arrived at, and has not waited for.
    pub cluster_phase: Option<u32>,
}

/// Room for one resident block.
#[derive(Default)]
pub(crate) struct Block {
    pub number: u32,
    /// Its threads that have not ended.
    pub running: u32,
    pub barriers: Barriers,
    pairing: Pairing,
    warps: Vec<Warp>,
    /// When one of its threads last released anything.
    released: Time,
}

/// The state of one launch.
pub struct Grid {
    /// What is being launched.
    pub plan: Plan,
    /// What is known of memory.
    pub shadow: Shadow,
    /// The collectives that have all their lanes. The front end takes each, and gives its lanes their
    /// results, before any of them runs.
    pub gathered: Vec<Gathered>,
    /// What may explain a later panic.
    pub clues: Clues,
    /// Whether the budget has been spent on polls, so that no thread may take another step.
    pub is_stalled: bool,
    /// Whether a limit of the model may have hidden a fault.
    pub is_limited: bool,
    /// Whether the launch is part of a search of every execution.
    pub is_exhaustive: bool,
    pub(crate) model: Model,
    pub(crate) scene: Scene,
    /// Block `b` has the slots from `b * block_len` on.
    pub(crate) tasks: Vec<Task>,
    pub(crate) blocks: Vec<Block>,
    pub(crate) budget: Budget,
    /// The clusters that have not started, with the next one last.
    pub(crate) unstarted: Vec<u32>,
    /// For the address of each lock or semaphore, the threads that hold it, and where each took it.
    pub(crate) holders: FxHashMap<u64, Vec<(ThreadId, Site)>>,
    scheduler: Box<dyn Scheduler>,
    spin_sites: SpinSites,
    clusters: FxHashMap<u32, ClusterBarrier>,
    /// For each block that has ended, the time from which it released nothing.
    silent_since: Vec<Time>,
    vacant: Vec<usize>,
}

impl Grid {
    /// Starts as many blocks as there is room for.
    pub fn new(plan: Plan, mut scheduler: Box<dyn Scheduler>, sources: Rc<dyn Sources>) -> Self {
        let topology = plan.topology;
        let mut unstarted: Vec<_> = (0..topology.blocks() / topology.cluster_len).rev().collect();
        scheduler.start_launch(&plan, &mut unstarted);
        let mut grid = Self {
            plan,
            shadow: Shadow::default(),
            gathered: Vec::new(),
            clues: Clues::default(),
            is_stalled: false,
            is_limited: false,
            is_exhaustive: scheduler.is_exhaustive(),
            model: Model::new(topology, plan.rules, !scheduler.is_exhaustive()),
            scene: Scene { topology, sources },
            tasks: Vec::with_capacity((plan.resident_blocks * topology.block_len) as usize),
            blocks: (0..plan.resident_blocks).map(|_| Block::default()).collect(),
            budget: Budget::new(plan.steps),
            unstarted,
            holders: FxHashMap::default(),
            scheduler,
            spin_sites: SpinSites::default(),
            clusters: FxHashMap::default(),
            silent_since: Vec::new(),
            vacant: (0..plan.resident_blocks as usize).rev().collect(),
        };
        grid.start_clusters();
        grid
    }

    /// How the threads are grouped.
    #[inline]
    pub fn topology(&self) -> &Topology {
        &self.model.topology
    }

    /// What a report needs to name threads and places.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// The number of slots.
    pub fn slots(&self) -> usize {
        self.tasks.len()
    }

    /// The steps so far.
    pub fn steps(&self) -> u64 {
        (self.model.now - START).into()
    }

    /// The steps since a cell last changed.
    pub fn idle_steps(&self) -> u64 {
        self.budget.idle
    }

    /// What happens before the next step of `slot`.
    pub fn witness(&self, slot: Slot) -> Witness {
        self.tasks[slot].thread.witness()
    }

    /// The thread in `slot`.
    #[inline]
    pub fn thread(&self, slot: Slot) -> ThreadId {
        self.tasks[slot].thread.id
    }

    /// Where the last step of `slot` was.
    pub fn site(&self, slot: Slot) -> Option<Site> {
        self.tasks[slot].site
    }

    /// The index among the resident blocks of the block of `slot`, and the slots of all its threads.
    #[inline]
    pub fn block_of(&self, slot: Slot) -> (usize, Range<Slot>) {
        let len = self.topology().block_len;
        // A 32-bit division is much faster than a 64-bit one, and every collective comes here.
        let (block, len) = ((slot as u32 / len) as usize, len as usize);
        (block, block * len..(block + 1) * len)
    }

    /// The index among the resident blocks of the block with this `number`, if it is running.
    pub fn find_block(&self, number: u32) -> Option<usize> {
        self.blocks.iter().position(|block| block.number == number && block.running > 0)
    }

    /// The thread to run next, or `None` once all have ended.
    ///
    /// # Errors
    ///
    /// If every thread waits for another, or an exhaustive search cannot cover the launch.
    #[inline]
    pub fn next_thread(&mut self) -> Result<Option<Slot>, Report> {
        match self.scheduler.pop() {
            None if self.vacant.len() < self.blocks.len() => Err(report::deadlock(self)),
            None => {
                self.scheduler.obstacle().map_or(Ok(None), |it| Err(report::unprovable(self, it)))
            }
            next => Ok(next),
        }
    }

    /// Counts a `step` that `slot` is about to take at `site`, as `cost` steps of the budget. Returns
    /// whether the thread must suspend first.
    ///
    /// # Errors
    ///
    /// If the launch hangs, or is over its budget of steps or of memory.
    #[inline]
    pub fn before_step(
        &mut self,
        slot: Slot,
        site: Site,
        step: Step,
        cost: u64,
    ) -> Result<bool, Report> {
        let task = &mut self.tasks[slot];
        task.site = Some(site);
        let verdict = self.budget.spend(cost, task.spin.polling);
        match verdict {
            Verdict::Idle if self.all_wait() => return Err(report::endless_wait(self)),
            Verdict::Fine | Verdict::Slow | Verdict::Idle => {}
            Verdict::Stalled => {
                self.is_stalled = true;
                return Ok(true);
            }
            Verdict::OverBudget => return Err(report::over_budget(self)),
        }
        self.check_limits(slot)?;
        let task = &mut self.tasks[slot];
        let (thread, is_spinning) = (task.thread.id, task.spin.yields());
        let (now, hurries, shadow) = (self.model.now, verdict != Verdict::Fine, &self.shadow);
        Ok(self.scheduler.gives_way(Turn { slot, step, now, is_spinning, hurries, thread, shadow }))
    }

    /// Notes that the last poll of `slot` was in a wait, which is `bounded` or not.
    pub fn note_wait(&mut self, slot: Slot, bounded: bool) {
        self.tasks[slot].spin.bounded = Some(bounded);
        if bounded && !self.unstarted.is_empty() && self.tasks[slot].spin.polled().is_some() {
            self.clues.unstarted = Some(report::Unstarted::of(self));
        }
    }

    /// Notes that `slot` has taken the lock or a permit at `address`, at this `site`. Without a site,
    /// it has given one back, which another thread may have taken.
    pub fn note_holder(&mut self, slot: Slot, address: u64, site: Option<Site>) {
        let (thread, holders) = (self.thread(slot), self.holders.entry(address).or_default());
        match site {
            Some(site) => holders.push((thread, site)),
            None if holders.is_empty() => {}
            None => _ = holders.remove(holders.iter().rposition(|it| it.0 == thread).unwrap_or(0)),
        }
    }

    /// Notes that `slot` is back in an earlier state, and has changed no memory since. Only another
    /// thread's write can end its loop.
    pub fn note_cycle(&mut self, slot: Slot) {
        self.tasks[slot].spin.repeat();
    }

    /// Notes that `slot` has done something that another thread could be waiting for.
    pub fn note_progress(&mut self, slot: Slot) {
        self.tasks[slot].spin.write();
        self.budget.note_progress();
        self.note(slot, What::Changed);
    }

    /// Whether an exhaustive search should be told the state of `slot`, before it reads the cell at
    /// `address`. It should if the thread may be in a spin loop.
    #[inline]
    pub fn wants_state(&self, slot: Slot, address: u64) -> bool {
        self.is_exhaustive && self.scheduler.has_polled(slot, address)
    }

    /// Tells an exhaustive search that `slot` is at a point that it may come back to.
    pub fn reach(&mut self, slot: Slot, checkpoint: Checkpoint) {
        let site = self.tasks[slot].site.unwrap_or(Site(0));
        self.note(slot, What::Reached(checkpoint, site));
    }

    /// Whether `slot` keeps reading a cell that does not change.
    pub fn is_polling(&self, slot: Slot) -> bool {
        self.tasks[slot].spin.polled().is_some()
    }

    /// Whether `slot` is neither blocked nor known to be in a wait that only another thread can end.
    pub fn may_end_by_itself(&self, slot: Slot) -> bool {
        let Task { status, spin, .. } = &self.tasks[slot];
        matches!(status, Status::Ready | Status::Converging { .. }) && !spin.waits_without_limit()
    }

    /// Notes that the thread in `slot` has returned from the kernel. Returns whether its block has
    /// ended too. The block's slots may then have new threads.
    ///
    /// # Errors
    ///
    /// If that completes a collective whose threads disagree, or memory has run out.
    pub fn end(&mut self, slot: Slot) -> Result<bool, Report> {
        self.check_limits(slot)?;
        self.budget.note_progress();
        self.model.now += 1;
        let (block, _) = self.block_of(slot);
        let task = &mut self.tasks[slot];
        task.status = Status::Ended;
        self.clues.extend(task.trail.stale_reads(&task.thread, &self.scene));
        self.is_limited |= task.thread.acquired_too_much;
        self.leave_cluster(slot);
        let Block { number, running, released, .. } = &mut self.blocks[block];
        *running -= 1;
        if *running > 0 {
            self.leave_warp(slot)?;
            return self.leave_barriers(slot).map(|()| false);
        }
        let number = *number as usize;
        self.silent_since.resize(self.silent_since.len().max(number + 1), Time::MAX);
        self.silent_since[number] = *released + 1;
        self.vacant.push(block);
        self.start_clusters();
        Ok(true)
    }

    #[inline]
    fn check_limits(&mut self, slot: Slot) -> Result<(), Report> {
        // The front end comes here often enough that the count cannot wrap in between.
        if self.model.now > Time::MAX - (1 << 24) {
            return Err(report::out_of_time(self));
        }
        match self.shadow.has_room(self.model.now, self.plan.settings.memory) {
            true => Ok(()),
            false => Err(report::out_of_memory(self, slot)),
        }
    }

    fn all_wait(&self) -> bool {
        !(0..self.slots()).any(|slot| self.may_end_by_itself(slot))
    }

    #[inline]
    fn make_ready(&mut self, slot: Slot) {
        self.tasks[slot].status = Status::Ready;
        self.scheduler.push(slot);
    }

    #[inline]
    fn note(&mut self, slot: Slot, what: What<'_>) {
        if self.is_exhaustive {
            self.scheduler.note(slot, Event(what));
        }
    }

    /// Notes that the threads in `slots` have passed a barrier or a collective together.
    #[inline]
    fn note_meeting(&mut self, slots: impl Iterator<Item = Slot>) {
        if self.is_exhaustive {
            let slots = Vec::from_iter(slots);
            self.note(slots[0], What::Met(&slots));
        }
    }

    fn note_release(&mut self, slot: Slot) {
        let (block, _) = self.block_of(slot);
        self.blocks[block].released = self.model.now;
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
        let Topology { block_len: running, warp_width, .. } = topology;
        let firsts = (0..running).step_by(warp_width as usize);
        let warps: Vec<_> =
            firsts.map(|first| Warp::new(warp_width.min(running - first))).collect();
        let barriers = Barriers::new(warps.len() as u32);
        self.blocks[block] = Block { number, running, warps, barriers, ..Block::default() };
        let first = block * running as usize;
        for local in 0..running {
            let task = Task {
                thread: Thread::new(topology.thread(number, local)),
                status: Status::Ready,
                site: None,
                spin: Spin::default(),
                trail: Trail::default(),
                reply: [0; 2],
                call: Call { site: Site(0), name: None },
                merges: Vec::new(),
                shown_to: u64::MAX,
                cluster_phase: None,
            };
            match self.tasks.get_mut(first + local as usize) {
                Some(old) => *old = task,
                None => self.tasks.push(task),
            }
        }
        self.scheduler.start_block(first..first + running as usize);
    }
}
