//! A thread's accesses and fences: checked, put through the model, and made on real memory.

use super::Slot;
use super::grid::{Grid, Task};
use super::progress::Budget;
use super::stacks::Stacks;
use super::stale::Query;
use super::warp::lanes;
use crate::Ordering::{self, Relaxed};
use crate::sim::memory::{Backing, Target};
use crate::sim::model::{Access, Effect, Epoch, History, Kind, Observation, Request};
use crate::sim::report::{self, Fault};
use crate::sim::topology::Topology;
use crate::sim::{ScopeKind, SpaceKind};

/// An atomic operation on one cell.
#[derive(Clone, Copy)]
pub struct Atomic<'a> {
    pub target: Target,
    pub backing: &'a dyn Backing,
    pub request: Request<'a>,
    /// Whether the user's code gets nothing back, so that the operation cannot acquire.
    pub discards: bool,
    /// As [`Access::within`].
    pub within: Option<Ordering>,
}

pub struct Outcome {
    /// The value that the operation found.
    pub old: u128,
    pub wrote: bool,
}

impl Atomic<'_> {
    /// Runs on real memory alone.
    pub fn run_directly(&self) -> Outcome {
        loop {
            let old = self.backing.load();
            match self.request.effect(old).new {
                Some(new) if !self.backing.replace(old, new) => {}
                new => return Outcome { old, wrote: new.is_some() },
            }
        }
    }
}

/// What is wrong with an access. It becomes a fault once the shadow is no longer borrowed.
enum Wrong {
    Home(Option<u32>),
    OtherStack,
    Unwritten,
    Race(Access),
}

impl Grid {
    pub fn atomic(&mut self, slot: Slot, mut atomic: Atomic<'_>) -> Result<Outcome, Fault> {
        let Atomic { target, backing, discards, within, .. } = atomic;
        let exchanges = matches!(atomic.request, Request::Exchange { .. });
        if let Request::Exchange { current, weak: true, failure, .. } = atomic.request {
            if self.choices.fails_spuriously() && backing.load() == current {
                atomic.request = Request::Load(failure);
            }
        }
        let (old, new) = loop {
            let latest = backing.load();
            let Effect { kind, order, .. } = atomic.request.effect(latest);
            let mut access =
                Access { discards, within, ..self.stamp(slot, kind, order, target.scope) };
            if self.is_on_own_stack(slot, &target, &access)? {
                let old = atomic.run_directly().old;
                break (old, atomic.request.effect(old).new);
            }
            match self.try_atomic(slot, &atomic, latest, &mut access) {
                Ok(Some(done)) => break done,
                Ok(None) => {}
                Err(wrong) => self.confirm(slot, wrong, &target, &access)?,
            }
        };
        self.note_progress(slot, &target, old, new.is_some_and(|new| new != old));
        if exchanges && new.is_none() {
            self.tasks[slot].spin.fail();
        }
        Ok(Outcome { old, wrote: new.is_some() })
    }

    /// Checks a plain access, and makes it if it is a `write`. `peek` gives the first bytes of the cell.
    pub fn plain(
        &mut self,
        slot: Slot,
        target: Target,
        peek: &dyn Fn() -> u128,
        write: Option<&dyn Fn()>,
    ) -> Result<(), Fault> {
        let kind = if write.is_some() { Kind::PlainWrite } else { Kind::PlainRead };
        let (access, old) = (self.stamp(slot, kind, Relaxed, ScopeKind::Thread), peek());
        if self.is_on_own_stack(slot, &target, &access)? {
            write.inspect(|write| write());
        } else {
            while let Err(wrong) = self.try_plain(slot, &target, &access, peek, write) {
                self.confirm(slot, wrong, &target, &access)?;
            }
        }
        self.note_progress(slot, &target, old, kind.writes());
        Ok(())
    }

    pub fn fence(&mut self, slot: Slot, order: Ordering, scope: ScopeKind) {
        let fence = self.stamp(slot, Kind::Fence, order, scope);
        self.model.fence(&mut self.tasks[slot].thread, &fence);
        self.tasks[slot].trail.note_fence(fence);
    }

    /// Returns the value found and any value written, or `None` if another OS thread got in between.
    fn try_atomic(
        &mut self,
        slot: Slot,
        &Atomic { target, backing, request, .. }: &Atomic<'_>,
        latest: u128,
        access: &mut Access,
    ) -> Result<Option<(u128, Option<u128>)>, Wrong> {
        let (task, model) = (&mut self.tasks[slot], &self.model);
        let may_create = || first_access(&target, &self.stacks, &mut self.budget);
        let shadow = self.memory.shadow(&target, latest, may_create)?;
        check_home(&target, shadow.block, task)?;
        if shadow.log.conflicts_with(task.thread.id, access.kind.writes()) {
            task.pace.note_conflict(target.address);
        }
        let (history, thread) = (&mut shadow.history, &task.thread);
        history.start(latest);
        if history.starts_unwritten
            && access.kind.reads()
            && model.may_read_initial(history, thread, access)
        {
            return Err(Wrong::Unwritten);
        }
        // An update can use an old write only if a store comes after that one.
        self.is_limited |= history.is_truncated
            && (history.has_stores || !matches!(request, Request::Update(..)))
            && model.may_use_dropped(history, thread, access);

        // In a merged operation one lane acts for others. The latest write is right for them all.
        let last = history.writes.len() - 1;
        let index = match task.merges.is_empty() {
            true => self.picker.pick(
                Query { model, history, thread, request, target: &target },
                (&mut task.spin, &mut self.spin_sites),
                &mut self.choices,
            ),
            false => last,
        };
        self.went_back |= index < last;
        let old = history.writes[index].value;
        let Effect { kind, order, new } = request.effect(old);
        (access.kind, access.order) = (kind, order);
        if let Some(new) = new.filter(|_| index == last) {
            if !backing.replace(latest, new) {
                return Ok(None);
            }
            shadow.value = new;
        }
        task.trail.note_access(target.address, access, history, index);
        model.commit(history, &mut task.thread, access, index, new);
        if let Some(&members) = task.merges.last() {
            share_with_members(history, access, members, &model.topology);
        }
        // An acquire can itself order an earlier access, so this comes after it.
        shadow.log.record(*access, &task.thread, &model.topology).map_err(Wrong::Race)?;
        Ok(Some((old, new)))
    }

    fn try_plain(
        &mut self,
        slot: Slot,
        target: &Target,
        access: &Access,
        peek: &dyn Fn() -> u128,
        write: Option<&dyn Fn()>,
    ) -> Result<(), Wrong> {
        let task = &self.tasks[slot];
        let may_create = || first_access(target, &self.stacks, &mut self.budget);
        let shadow = self.memory.shadow(target, peek(), may_create)?;
        check_home(target, shadow.block, task)?;
        shadow.log.record(*access, &task.thread, &self.model.topology).map_err(Wrong::Race)?;
        if access.kind.reads() && shadow.history.is_unwritten() {
            return Err(Wrong::Unwritten);
        }
        if let Some(write) = write {
            write();
            (shadow.value, shadow.history) = (peek(), History::default());
        }
        Ok(())
    }

    /// Turns what is `wrong` into a fault. If it may be no fault, lets the access be tried again.
    fn confirm(
        &mut self,
        slot: Slot,
        wrong: Wrong,
        target: &Target,
        access: &Access,
    ) -> Result<(), Fault> {
        Err(match wrong {
            Wrong::Home(block) => report::wrong_home(self, target, access, block),
            Wrong::OtherStack => report::other_stack(self, target, access),
            Wrong::Race(earlier) => report::race(self, slot, &earlier, access),
            Wrong::Unwritten => {
                if !self.memory.confirm_unwritten(target) {
                    return Ok(());
                }
                report::unwritten(self, target, access)
            }
        })
    }

    /// No other thread may access a thread's stack, so cells there need no shadow.
    fn is_on_own_stack(&self, slot: Slot, target: &Target, access: &Access) -> Result<bool, Fault> {
        match self.tasks[slot].stack.contains(&target.address) {
            true if target.space != SpaceKind::Generic => {
                Err(report::wrong_space(self, target, access, "on the thread's own stack"))
            }
            is_own => Ok(is_own),
        }
    }

    fn note_progress(&mut self, slot: Slot, target: &Target, old: u128, changed: bool) {
        let spin = &mut self.tasks[slot].spin;
        if changed {
            spin.write();
            self.budget.note_progress();
        } else {
            let patience = self.choices.patience();
            spin.read((target.address, old), target.site, &mut self.spin_sites, patience);
        }
    }
}

/// Records that the `members` of a group have seen the latest write, if `access` is by their leader.
/// Their later accesses to the cell then come after it, though they do not synchronize with it.
fn share_with_members(history: &mut History, access: &Access, members: u64, topology: &Topology) {
    let (leader, lane) = (access.thread(), topology.lane(access.thread()));
    if members.ilog2() == lane {
        let first = topology.local(leader) - lane;
        for member in lanes(members) {
            let thread = topology.thread(leader.block, first + member as u32);
            let read = Observation { epoch: Epoch { thread, ..access.epoch }, seq_cst: false };
            history.note_read(history.writes.len() - 1, read, topology);
        }
    }
}

fn first_access(target: &Target, stacks: &Stacks, budget: &mut Budget) -> Result<(), Wrong> {
    budget.note_progress();
    if stacks.hold(target.address) { Err(Wrong::OtherStack) } else { Ok(()) }
}

/// Checks an access to global memory, or to the shared memory of `block`.
fn check_home(target: &Target, block: Option<u32>, task: &Task) -> Result<(), Wrong> {
    let is_right = match block {
        Some(block) => block == task.thread.id.block && target.space != SpaceKind::Global,
        None => target.space != SpaceKind::Shared,
    };
    if is_right { Ok(()) } else { Err(Wrong::Home(block)) }
}
