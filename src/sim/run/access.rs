//! A thread's accesses and fences: checked, put through the model, and made on real memory.

use super::Slot;
use super::grid::{Grid, Task};
use super::progress::{Budget, Spin};
use super::stacks::Stacks;
use crate::Ordering::{self, Relaxed};
use crate::sim::memory::{Backing, Target};
use crate::sim::model::{Access, Effect, History, Kind, Releases, Request, Write};
use crate::sim::report::{self, Fault};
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
        let history = &mut shadow.history;
        if history.writes.is_empty() {
            history.writes.reserve_exact(2);
            history.writes.push_back(Write::new(latest, None, Releases::default()));
        }
        if history.starts_unwritten
            && access.kind.reads()
            && model.floor(history, &task.thread, access.order, access.scope) == 0
        {
            return Err(Wrong::Unwritten);
        }
        // A leader acts for lanes that it does not synchronize with. Leaving no older write to go
        // back to keeps each one's own accesses to the cell on their side of the leader's.
        let settle = |history: &mut History, merges| (merges > 0).then(|| history.settle());
        settle(history, task.merges);

        let last = history.writes.len() - 1;
        let index = match last > 0 && !task.spin.is_overdue() && self.choices.may_be_stale() {
            true => model.choose(history, &task.thread, request, access.scope, &mut self.choices),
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
        settle(history, task.merges);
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
        if access.kind.reads() && shadow.history.starts_unwritten && shadow.history.writes.len() < 2
        {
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
        if changed {
            self.tasks[slot].spin = Spin::default();
            self.budget.note_progress();
        } else {
            self.tasks[slot].spin.read(target.address, old);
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
