//! The choices that a launch leaves open, and who makes them.

mod choices;
mod exhaustive;
mod pace;
mod queue;
mod random;
mod stale;

pub use exhaustive::{Checkpoint, MAX_CHOICES, MAX_SEQ_CST, Obstacle, Search};
pub use random::Random;

use crate::grid::{Slot, Spin};
use crate::model::{Access, History, Model, Request, Thread, Time};
use crate::shadow::Shadow;
use crate::{Plan, Scope, Site, ThreadId};
use core::ops::Range;

/// The polls after which an impatient schedule takes a loop for a spin.
pub const LEAST_PATIENCE: u64 = 2;

/// Makes every choice of one launch. The provided methods choose what an ideal GPU would: no stale
/// value, no spurious failure, and lanes that converge whenever they can.
pub trait Scheduler {
    /// Called once, before all else. It may reorder the `clusters`, which start from the last.
    fn start_launch(&mut self, _plan: &Plan, _clusters: &mut [u32]) {}

    /// The threads of a new block have taken these slots, and are ready.
    fn start_block(&mut self, slots: Range<Slot>) {
        slots.for_each(|slot| self.push(slot));
    }

    /// The thread in `slot` can run again.
    fn push(&mut self, slot: Slot);

    /// The thread in `slot` can run, but is waiting for others. It must still get a turn in the end.
    fn park(&mut self, slot: Slot);

    /// The thread to run next, or `None` if none can run.
    fn pop(&mut self) -> Option<Slot>;

    /// Whether the running thread lets others go first. If so, this has queued it again.
    fn gives_way(&mut self, turn: Turn<'_>) -> bool;

    /// Notes that the access by `slot` to `address` conflicts with one by another thread.
    fn note_conflict(&mut self, _slot: Slot, _address: u64) {}

    /// The write that an atomic access reads, or puts its own write after.
    fn pick_write(&mut self, query: Query<'_>) -> Pick {
        Pick::Write(query.latest())
    }

    /// How often a loop may read an unchanged cell before it is taken for a spin.
    fn patience(&self) -> u64 {
        LEAST_PATIENCE
    }

    /// Whether a weak compare-exchange fails for no reason.
    fn fails_spuriously(&mut self) -> bool {
        false
    }

    /// The name of the group in which a lane waits for others with its `key`, or `None` if it takes
    /// itself to be alone. The two slots are the lane's own, and that of its warp's lane 0.
    fn converge(&mut self, _slots: [Slot; 2], key: u64, _address: Option<u64>) -> Option<u64> {
        Some(key)
    }

    /// Whether that lane waits long enough for most of its warp to come.
    fn lingers(&mut self) -> bool {
        true
    }

    /// Whether it is part of a search of every execution. It then picks the write of every atomic
    /// access, and keeps SeqCst operations in order itself. Only then are the methods below called.
    fn is_exhaustive(&self) -> bool {
        false
    }

    /// Notes something that the thread in `slot` has done.
    fn note(&mut self, _slot: Slot, _event: Event<'_>) {}

    /// Whether `slot` has read the cell at `address` since it last changed memory.
    fn has_polled(&self, _slot: Slot, _address: u64) -> bool {
        false
    }

    /// What has kept the search from trying every execution of the launch, and where.
    fn obstacle(&self) -> Option<(Obstacle, Site)> {
        None
    }
}

/// The answer to a [`Query`]. Each index is that of a write in the cell's history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick {
    /// The access uses this write.
    Write(usize),
    /// A weak compare-exchange reads this write, and fails although it has the expected value.
    Spurious(usize),
    /// The thread must suspend, and ask again when it next runs.
    Later,
}

impl Pick {
    /// The index of the write, and what `request` comes to there.
    pub(crate) fn of(self, request: Request<'_>) -> Option<(usize, Request<'_>)> {
        match self {
            Self::Write(index) => Some((index, request)),
            Self::Spurious(index) => Some((index, Request::Load(request.orders()[1]))),
            Self::Later => None,
        }
    }
}

/// Something that an exhaustive search must know of, besides the choices that it is asked for.
pub struct Event<'a>(pub(crate) What<'a>);

pub(crate) enum What<'a> {
    /// The thread has changed memory.
    Changed,
    PlainRead,
    /// These threads have passed a barrier or a collective together.
    Met(&'a [Slot]),
    Reached(Checkpoint, Site),
    /// The thread is about to run this fence, under C++'s rules.
    SeqCstFence(&'a Access, &'a Thread),
    SeqCstFenceDone(&'a Thread),
}

/// What a thread is about to do, as far as a scheduler cares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// An atomic access.
    Atomic {
        /// The first byte.
        address: u64,
        /// Whether it may write.
        writes: bool,
    },
    /// It commutes with every step that does not race with it.
    Plain,
    /// A fence, or a look for converged lanes.
    Event,
    /// A `fence.sc` of PTX, which synchronizes with the earlier ones in its scope.
    SeqCstFence(Scope),
    /// A barrier or a warp's collective. Other threads run just after it.
    Collective,
    /// The thread has run for long without any other step.
    TimeSlice,
}

/// The moment before a thread's step.
pub struct Turn<'a> {
    /// The thread's slot.
    pub slot: Slot,
    /// What it is about to do.
    pub step: Step,
    /// The launch's count of steps.
    pub now: Time,
    /// Whether the thread seems to be waiting for another.
    pub is_spinning: bool,
    /// Whether the launch is taking so long that the schedule should stop being unfair.
    pub hurries: bool,
    pub(crate) thread: ThreadId,
    pub(crate) shadow: &'a Shadow,
}

/// An atomic access that is about to be made.
pub struct Query<'a> {
    pub(crate) model: &'a Model,
    pub(crate) history: &'a History,
    pub(crate) thread: &'a Thread,
    pub(crate) spin: &'a mut Spin,
    pub(crate) spin_sites: &'a mut crate::grid::SpinSites,
    pub(crate) request: Request<'a>,
    pub(crate) access: &'a Access,
    pub(crate) slot: Slot,
    /// The address and size of the cell, and the address of the part of it that is accessed.
    pub(crate) cell: (u64, usize),
    pub(crate) address: u64,
    /// In a merged operation one lane acts for others. This is the oldest write that is right for all.
    pub(crate) oldest: usize,
    /// Whether it may go before pending updates.
    pub(crate) overtakes: bool,
}

impl Query<'_> {
    /// The index of the latest write, which any access may use.
    pub fn latest(&self) -> usize {
        self.history.writes.len() - 1
    }

    /// An item for each write from the latest back to the oldest that is visible. It is the write's
    /// index if the access may use it.
    pub fn usable(&self) -> impl Iterator<Item = Option<usize>> {
        self.usable_by(self.request)
    }

    /// The same, if the access made this `request`.
    pub fn usable_by(&self, request: Request<'_>) -> impl Iterator<Item = Option<usize>> {
        let Self { model, history, thread, access, overtakes, oldest, .. } = *self;
        let all = model.usable_writes(history, thread, request, access, overtakes);
        all.take(history.writes.len() - oldest)
    }
}
