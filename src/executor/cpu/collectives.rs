//! A block's barriers, and its warps' shuffles and votes.
//!
//! They are all one operation. Each thread of the block or the warp brings a value and sleeps. When
//! every thread has either arrived or ended, they all wake with all the values.

use core::iter;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::vec::Vec;
use std::{thread, vec};

/// The same as on an NVIDIA GPU.
pub const WARP_SIZE: u32 = 32;

/// Threads pair up only at the same kind of collective, wherever in the source each has called it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Collective {
    Barrier,
    CountingBarrier,
    /// The barrier with which shared memory is set up.
    SetUpBarrier,
    /// A collective of the lanes in a mask.
    Lanes(LaneStep, u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LaneStep {
    Sync,
    Shuffle,
    Ballot,
    Match,
    Reduce,
}

impl Collective {
    fn is_barrier(self) -> bool {
        !matches!(self, Self::Lanes(..))
    }

    /// Whether it waits for `thread`, which is in the same block or warp.
    fn needs(self, thread: u32) -> bool {
        match self {
            Self::Lanes(_, mask) => mask >> (thread % WARP_SIZE) & 1 == 1,
            _ => true,
        }
    }
}

/// What the threads of a completed collective get.
pub struct Gathered {
    /// The value of each thread of the block, or each lane of the warp. `None` if it has ended.
    pub values: Vec<Option<u128>>,
    /// Whether the launch had failed by then. A failed thread has ended without doing its work, so
    /// the others must not go on.
    pub has_failed: bool,
}

/// What a sleeping thread waits for. `None` means that the collective can never complete.
type Outcome = Arc<OnceLock<Option<Arc<Gathered>>>>;

/// A collective at which some threads are waiting.
struct Pending {
    collective: Collective,
    values: Vec<Option<u128>>,
    sleepers: Vec<thread::Thread>,
    outcome: Outcome,
}

impl Pending {
    /// `failed` is read once, so that either all the threads stop here or none does.
    fn complete(mut self, failed: &AtomicBool) {
        let values = core::mem::take(&mut self.values);
        self.wake(Some(Arc::new(Gathered { values, has_failed: failed.load(Relaxed) })));
    }

    fn wake(self, gathered: Option<Arc<Gathered>>) {
        self.outcome.get_or_init(|| gathered);
        self.sleepers.iter().for_each(thread::Thread::unpark);
    }
}

/// The threads of a block, or the lanes of a warp.
struct Group {
    /// For each, whether it has not ended.
    is_live: Vec<bool>,
    /// A warp can have one for each of its tiles. Each has the number of members that it still needs.
    pending: Vec<(Pending, usize)>,
}

impl Group {
    fn new(size: u32, ended: u32) -> Self {
        Self { is_live: (0..size).map(|member| member >= ended).collect(), pending: Vec::new() }
    }

    /// Returns what the member waits for, and the collective if it is the last to come.
    fn join(
        &mut self,
        member: u32,
        collective: Collective,
        value: u128,
    ) -> (Outcome, Option<Pending>) {
        let found = self.pending.iter().position(|(it, _)| it.collective == collective);
        let index = found.unwrap_or_else(|| {
            let members = (0..).zip(&self.is_live);
            let needed = members.filter(|&(it, &is_live)| is_live && collective.needs(it)).count();
            let (values, sleepers) = (vec![None; self.is_live.len()], Vec::with_capacity(needed));
            let outcome = Outcome::default();
            self.pending.push((Pending { collective, values, sleepers, outcome }, needed));
            self.pending.len() - 1
        });
        let (pending, needed) = &mut self.pending[index];
        pending.values[member as usize] = Some(value);
        pending.sleepers.push(thread::current());
        *needed -= 1;
        (pending.outcome.clone(), self.take(|_, needed| needed == 0))
    }

    /// Notes that `member` has ended. Returns the collectives that were waiting only for it.
    fn leave(&mut self, member: u32) -> Vec<Pending> {
        self.is_live[member as usize] = false;
        for (pending, needed) in &mut self.pending {
            *needed -= usize::from(pending.collective.needs(member));
        }
        iter::from_fn(|| self.take(|_, needed| needed == 0)).collect()
    }

    fn take(&mut self, is_wanted: impl Fn(&Pending, usize) -> bool) -> Option<Pending> {
        let index =
            self.pending.iter().position(|(pending, needed)| is_wanted(pending, *needed))?;
        Some(self.pending.swap_remove(index).0)
    }
}

struct State {
    block: Group,
    warps: Vec<Group>,
}

impl State {
    /// Takes a collective that would deadlock with `thread` waiting at `collective`. That is one
    /// which needs `thread`, and at which there waits a thread that `collective` needs.
    fn take_conflict(&mut self, thread: u32, collective: Collective) -> Option<Pending> {
        let warp = (thread / WARP_SIZE) as usize;
        let conflicts = |other: &Pending, lanes: &[Option<u128>]| {
            let mut waiting = (0..).zip(lanes).filter(|(_, value)| value.is_some());
            other.collective != collective
                && other.collective.needs(thread)
                && (waiting.any(|(lane, _)| collective.needs(lane))
                    || collective.is_barrier() && other.collective.is_barrier())
        };
        self.warps[warp].take(|other, _| conflicts(other, &other.values)).or_else(|| {
            self.block.take(|other, _| {
                conflicts(other, other.values.chunks(WARP_SIZE as usize).nth(warp).unwrap_or(&[]))
            })
        })
    }
}

pub struct Collectives(Mutex<State>);

impl Collectives {
    /// For a block of `threads`, of which the first `ended` have ended already.
    pub fn new(threads: u32, ended: u32) -> Self {
        let warp = |first| Group::new(WARP_SIZE.min(threads - first), ended.saturating_sub(first));
        let warps = (0..threads).step_by(WARP_SIZE as usize).map(warp).collect();
        Self(Mutex::new(State { block: Group::new(threads, ended), warps }))
    }

    /// Waits until the collective completes. Returns `None` if it never can.
    ///
    /// A thread that finds others at a conflicting collective calls `diverged`, which must fail the
    /// launch. It then wakes them with `None`, so that they can end.
    pub fn arrive(
        &self,
        thread: u32,
        collective: Collective,
        value: u128,
        failed: &AtomicBool,
        diverged: impl Fn(),
    ) -> Option<Arc<Gathered>> {
        let mut state = self.0.lock().unwrap();
        while let Some(conflict) = state.take_conflict(thread, collective) {
            diverged();
            conflict.wake(None);
        }
        let (group, member) = if collective.is_barrier() {
            (&mut state.block, thread)
        } else {
            (&mut state.warps[(thread / WARP_SIZE) as usize], thread % WARP_SIZE)
        };
        let (outcome, complete) = group.join(member, collective, value);
        drop(state);
        if let Some(pending) = complete {
            pending.complete(failed);
        }
        loop {
            match outcome.get() {
                Some(gathered) => return gathered.clone(),
                None => thread::park(),
            }
        }
    }

    /// Notes that `thread` has ended, so that no collective waits for it.
    pub fn leave(&self, thread: u32, failed: &AtomicBool) {
        let mut state = self.0.lock().unwrap();
        let State { block, warps } = &mut *state;
        let complete =
            [block.leave(thread), warps[(thread / WARP_SIZE) as usize].leave(thread % WARP_SIZE)];
        drop(state);
        complete.into_iter().flatten().for_each(|pending| pending.complete(failed));
    }
}
