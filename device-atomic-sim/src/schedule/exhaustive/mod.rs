//! The scheduler that tries each execution once, by dynamic partial-order reduction.
//!
//! An execution is the write that each read takes, the order of each cell's writes, and the lanes that
//! converge. Most orders of running give the same one, so threads run in one fixed order, each until it
//! blocks. The model lets a read take any earlier write that it may see, and the search tries them all.
//!
//! That leaves the writes that have not run yet. For those a read is *postponed*: its thread sleeps
//! until the cell is written again, and may then take only the new writes. No execution can be reached
//! in two ways, as with sleep sets. And as in Flanagan and Godefroid's DPOR, a read is postponed only
//! after some run has shown a write that could have come before it.
//!
//! A run in which a thread is never woken is *redundant*. It goes on to its end with no more choices.
//!
//! | File | Job |
//! |---|---|
//! | `search` | the choices of each run |
//! | `access` | the options of an atomic access |
//! | `rivals` | finds the steps that are worth postponing |
//! | `waits` | recognizes spin loops |
//! | `seq_cst` | rules out the options that SeqCst forbids |

mod access;
mod rivals;
mod search;
mod seq_cst;
mod waits;

pub use search::{MAX_CHOICES, Search};
pub use seq_cst::MAX_SEQ_CST;
pub use waits::Checkpoint;

use super::{Event, Pick, Query, Scheduler, Step, Turn, What};
use crate::grid::Slot;
use crate::model::{Rules, Time};
use crate::{Plan, Site, Topology};
use core::ops::Range;
use rivals::{Log, Past, Stamp, Subject, Taken};
use rustc_hash::FxHashMap;
use search::SharedPath;
use seq_cst::TotalOrder;
use std::collections::VecDeque;
use waits::{Loop, Poll};

/// Why a launch's executions cannot all be tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// It makes [`MAX_CHOICES`] choices.
    TooManyChoices,
    /// It goes on after [`MAX_SEQ_CST`] SeqCst operations.
    TooManySeqCst,
    /// A loop was taken for a wait that nothing would end, and then it ended by itself.
    NotAWait,
}

#[derive(Default)]
struct Thread {
    number: u32,
    past: Past,
    /// What its next step is postponed on, and the time from which that step takes only new writes.
    postponed: Option<Subject>,
    since: Option<Time>,
    /// The step that last woke it.
    waker: Stamp,
    round: Loop,
    /// Whether it has been stopped in a spin loop.
    is_stopped: bool,
    /// Each thread fails spuriously at most once between its changes to memory.
    has_failed_spuriously: bool,
    /// The lanes that have converged with it, while it waits for more.
    followers: Vec<Slot>,
}

/// Makes the choices of one launch in one run of a [`Search`].
struct Exhaustive {
    path: SharedPath,
    /// Set once the run makes no more choices. Threads then take turns, and use the latest writes.
    is_free: bool,
    obstacle: Option<(Obstacle, Site)>,
    topology: Topology,
    rules: Rules,
    /// For each slot.
    threads: Vec<Thread>,
    started: u32,
    ticks: Time,
    ready: VecDeque<Slot>,
    /// The threads that are postponed, and have not been woken.
    asleep: Vec<Slot>,
    /// The threads that are stopped in spin loops, each with its last round.
    stopped: Vec<(Slot, Site, Vec<Poll>)>,
    log: Log,
    /// Each write's step and all that it depends on, by its time in the model.
    writes: FxHashMap<Time, (Stamp, Past)>,
    /// The same for each `fence.sc` of PTX.
    fences: Vec<(Subject, Past)>,
    /// The latest value of each cell.
    latest: FxHashMap<u64, u128>,
    order: TotalOrder,
}

impl Exhaustive {
    fn new(path: SharedPath, is_free: bool) -> Self {
        let (threads, started, ticks, ready, asleep, stopped) = Default::default();
        let (obstacle, log, writes, fences, latest, order) = Default::default();
        Self {
            path,
            is_free,
            obstacle,
            topology: Topology::new([1; 3], [1; 3], [1; 3], 32),
            rules: Rules::Cxx,
            threads,
            started,
            ticks,
            ready,
            asleep,
            stopped,
            log,
            writes,
            fences,
            latest,
            order,
        }
    }

    /// Returns one of the `options` of the step that `slot` is at, or postpones that step at time `now`.
    fn decide(&mut self, slot: Slot, subject: Subject, options: usize, now: Time) -> Option<usize> {
        let (taken, thread) = (self.path.get().choose(options), &mut self.threads[slot]);
        (thread.postponed, thread.since) = taken.is_none().then_some((subject, now)).unzip();
        self.asleep.extend(taken.is_none().then_some(slot));
        taken
    }

    /// Counts a step of `slot`.
    fn stamp(&mut self, slot: Slot) -> Stamp {
        self.ticks += 1;
        let thread = &mut self.threads[slot];
        let step = Stamp { thread: thread.number, tick: self.ticks };
        thread.past.add(step);
        step
    }

    /// Counts a step of `slot` that the last choice could have postponed.
    fn take(&mut self, slot: Slot, subject: Subject, has_effect: bool) -> Stamp {
        let (step, depth) = (self.stamp(slot), self.path.get().depth - 1);
        self.log.add(Taken { step, subject, depth, has_effect });
        step
    }

    /// Lets later runs postpone each step that the next one of `slot` is a rival of.
    fn find_rivals(&mut self, slot: Slot, subject: Subject, with_effect: bool) {
        let (Thread { past, waker, .. }, mut path) = (&self.threads[slot], self.path.get());
        for taken in self.log.unordered(subject, past, &self.topology) {
            if taken.has_effect == with_effect && taken.step != *waker {
                path.allow_postponing(taken.depth);
            }
        }
    }

    /// Wakes the threads that are postponed on `subject`.
    fn wake(&mut self, subject: Subject, waker: Stamp) {
        self.asleep.retain(|&slot| {
            let thread = &mut self.threads[slot];
            let wakes = thread.postponed.is_some_and(|it| it.overlaps(subject, &self.topology));
            if wakes {
                thread.waker = waker;
                self.ready.push_back(slot);
            }
            !wakes
        });
    }

    /// Takes or postpones a step that has no other option. Returns whether it is taken.
    fn admit(&mut self, slot: Slot, subject: Subject) -> bool {
        if self.decide(slot, subject, 1, 0).is_none() {
            return false;
        }
        if let Subject::Fence(..) = subject {
            let earlier = self.fences.iter().filter(|it| it.0.overlaps(subject, &self.topology));
            earlier.for_each(|(_, past)| self.threads[slot].past.join(past));
            let step = self.take(slot, subject, true);
            self.fences.push((subject, self.threads[slot].past.clone()));
            self.wake(subject, step);
        } else {
            self.take(slot, subject, true);
            let followers = core::mem::take(&mut self.threads[slot].followers);
            if !followers.is_empty() {
                self.meet(&[&followers[..], &[slot]].concat());
            }
        }
        true
    }

    fn meet(&mut self, slots: &[Slot]) {
        let mut past = Past::default();
        slots.iter().for_each(|&slot| past.join(&self.threads[slot].past));
        for &slot in slots {
            self.threads[slot].past = past.clone();
            if slots.len() > 1 {
                self.threads[slot].round.restart();
            }
        }
    }

    fn reach(&mut self, slot: Slot, checkpoint: Checkpoint, site: Site) {
        let thread = &mut self.threads[slot];
        let recall = |find: &dyn Fn() -> _| self.path.get().recall(find);
        let round = (!thread.is_stopped).then(|| thread.round.reach(checkpoint, recall));
        let Some(round) = round.flatten() else { return };
        if round.is_single_access && !self.is_current(&round.polls) {
            // Another run has this poll read the latest write, and finds all that this one could.
            return self.abandon();
        }
        self.threads[slot].is_stopped = true;
        self.stopped.push((slot, site, round.polls));
    }

    /// Whether a round of these `polls` would go the same way again.
    fn is_current(&self, polls: &[Poll]) -> bool {
        polls.iter().all(|it| !it.is_spurious && self.latest.get(&it.address) == Some(&it.value))
    }

    /// Ends the choices of a run in which no thread is ready.
    fn conclude(&mut self) {
        let are_stuck = self.stopped.iter().all(|(_, _, polls)| self.is_current(polls));
        match self.stopped.first() {
            None if self.asleep.is_empty() => {}
            // The launch should hang, which the engine then reports in its usual way.
            Some(&(_, site, _)) if are_stuck && self.asleep.is_empty() => {
                self.obstacle = Some((Obstacle::NotAWait, site));
                self.run_freely();
            }
            _ => self.abandon(),
        }
    }

    fn abandon(&mut self) {
        self.path.get().is_redundant = true;
        self.run_freely();
    }

    fn run_freely(&mut self) {
        self.is_free = true;
        self.ready.extend(self.asleep.drain(..).chain(self.stopped.drain(..).map(|it| it.0)));
    }
}

impl Scheduler for Exhaustive {
    fn is_exhaustive(&self) -> bool {
        true
    }

    fn start_launch(&mut self, plan: &Plan, clusters: &mut [u32]) {
        (self.topology, self.rules) = (plan.topology, plan.rules);
        let slots = plan.resident_blocks * plan.topology.block_len;
        self.threads.resize_with(slots as usize, Thread::default);
        let must_queue = plan.resident_blocks < plan.topology.blocks();
        if plan.settings.resident_blocks.is_some() && must_queue && !self.is_free {
            for last in (1..clusters.len()).rev() {
                clusters.swap(last, last - self.path.get().choose(last + 1).unwrap_or(0));
            }
        }
    }

    fn start_block(&mut self, slots: Range<Slot>) {
        for slot in slots {
            self.threads[slot] = Thread { number: self.started, ..Thread::default() };
            self.started += 1;
            self.push(slot);
        }
    }

    fn push(&mut self, slot: Slot) {
        self.ready.push_back(slot);
    }

    /// Only the first lane of a group is parked, and [`converge`](Self::converge) has put it to sleep.
    fn park(&mut self, _: Slot) {}

    fn pop(&mut self) -> Option<Slot> {
        loop {
            if self.ready.is_empty() && !self.is_free {
                self.conclude();
            }
            let slot = self.ready.pop_front()?;
            match self.threads[slot].postponed.filter(|_| !self.is_free) {
                None | Some(Subject::Cell(..)) => return Some(slot),
                Some(subject) => {
                    if let Subject::Fence(..) = subject {
                        self.find_rivals(slot, subject, true);
                    }
                    if self.admit(slot, subject) {
                        return Some(slot);
                    }
                }
            }
        }
    }

    fn gives_way(&mut self, Turn { slot, step, thread, .. }: Turn<'_>) -> bool {
        if self.is_free {
            let gives_way = !self.ready.is_empty() && step != Step::Collective;
            self.ready.extend(gives_way.then_some(slot));
            return gives_way;
        }
        match step {
            _ if self.threads[slot].is_stopped => true,
            Step::SeqCstFence(scope) => {
                let subject = Subject::Fence(thread, scope);
                self.find_rivals(slot, subject, true);
                !self.admit(slot, subject)
            }
            _ => false,
        }
    }

    fn pick_write(&mut self, query: Query<'_>) -> Pick {
        if self.is_free { Pick::Write(query.latest()) } else { self.access(query.slot, &query) }
    }

    /// A lane joins a group that is waiting, or starts one. A group that is not postponed has only
    /// its first lane, which then goes on alone.
    fn converge(&mut self, [slot, warp]: [Slot; 2], key: u64, address: Option<u64>) -> Option<u64> {
        if self.is_free {
            return None;
        }
        let subject = Subject::Lanes { warp, key, address };
        self.find_rivals(slot, subject, true);
        let lanes = warp..self.threads.len().min(warp + self.topology.warp_width as usize);
        let firsts: Vec<_> =
            lanes.filter(|&it| self.threads[it].postponed == Some(subject)).collect();
        let joined =
            if firsts.is_empty() { None } else { self.path.get().choose(firsts.len() + 1) };
        let Some(&first) = joined.and_then(|joined| firsts.get(joined)) else {
            return (!self.admit(slot, subject)).then_some(slot as u64);
        };
        self.threads[first].followers.push(slot);
        if let Some(index) = self.asleep.iter().position(|&it| it == first) {
            self.ready.push_back(self.asleep.remove(index));
        }
        Some(first as u64)
    }

    fn has_polled(&self, slot: Slot, address: u64) -> bool {
        !self.is_free && self.threads[slot].round.has_polled(address)
    }

    fn note(&mut self, slot: Slot, event: Event<'_>) {
        match event.0 {
            _ if self.is_free => {}
            What::Changed => {
                self.threads[slot].round.restart();
                self.threads[slot].has_failed_spuriously = false;
            }
            What::PlainRead => self.threads[slot].round.note_plain_read(),
            What::Met(slots) => self.meet(slots),
            What::Reached(checkpoint, site) => self.reach(slot, checkpoint, site),
            What::SeqCstFence(fence, _) if self.order.is_full() => {
                self.obstacle = Some((Obstacle::TooManySeqCst, fence.site));
                self.run_freely();
            }
            What::SeqCstFence(fence, thread) => self.order.add_fence(fence, thread, &self.topology),
            What::SeqCstFenceDone(thread) => self.order.finish_fence(thread, &self.topology),
        }
    }

    fn obstacle(&self) -> Option<(Obstacle, Site)> {
        // The search reports a run that has diverged, which is then the real cause.
        self.obstacle.filter(|_| !self.path.get().has_diverged)
    }
}
