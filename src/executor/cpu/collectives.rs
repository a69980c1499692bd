//! A block's barriers, and its warps' shuffles and votes.
//!
//! They are all one operation. Each thread of the block or the warp brings a value and sleeps. When
//! every thread has either arrived or ended, they all wake with all the values.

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
    WarpSync,
    Shuffle,
    Ballot,
    Match,
    Reduce,
}

impl Collective {
    fn is_barrier(self) -> bool {
        matches!(self, Self::Barrier | Self::CountingBarrier | Self::SetUpBarrier)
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
    size: u32,
    /// How many have not ended.
    live: u32,
    pending: Option<Pending>,
}

impl Group {
    fn new(size: u32, ended: u32) -> Self {
        Self { size, live: size.saturating_sub(ended), pending: None }
    }

    fn join(&mut self, member: u32, collective: Collective, value: u128) -> Outcome {
        let pending = self.pending.get_or_insert_with(|| Pending {
            collective,
            values: vec![None; self.size as usize],
            sleepers: Vec::with_capacity(self.live as usize),
            outcome: Outcome::default(),
        });
        pending.values[member as usize] = Some(value);
        pending.sleepers.push(thread::current());
        pending.outcome.clone()
    }

    fn take_if_complete(&mut self) -> Option<Pending> {
        self.pending.take_if(|pending| pending.sleepers.len() == self.live as usize)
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
        let holds_a_lane = |barrier: &Pending| {
            let mut warps = barrier.values.chunks(WARP_SIZE as usize);
            warps.nth(warp).is_some_and(|lanes| lanes.iter().any(Option::is_some))
        };
        self.warps[warp].pending.take_if(|other| other.collective != collective).or_else(|| {
            self.block.pending.take_if(|other| {
                other.collective != collective && (collective.is_barrier() || holds_a_lane(other))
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
        let outcome = group.join(member, collective, value);
        let complete = group.take_if_complete();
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
        let complete = [block, &mut warps[(thread / WARP_SIZE) as usize]].map(|group| {
            group.live -= 1;
            group.take_if_complete()
        });
        drop(state);
        complete.into_iter().flatten().for_each(|pending| pending.complete(failed));
    }
}
