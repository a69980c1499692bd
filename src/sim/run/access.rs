//! A thread's accesses: checked for their space, put through the engine, and made on real memory.

use super::Run;
use crate::Ordering::{self, Relaxed};
use crate::contract::SpaceKind;
use crate::sim::memory::Target;
use crate::sim::misuse;
use device_atomic_sim::grid::{self, Backing, Slot};
use device_atomic_sim::model::{Access, Kind, Reduction, Request};
use device_atomic_sim::shadow::Races;
use device_atomic_sim::{Report, Site, report};
use std::format;

/// No page of this size holds both a stack and other memory.
const PAGE: usize = 4096;

/// An atomic operation on one cell.
#[derive(Clone, Copy)]
pub struct Atomic<'a> {
    pub target: Target,
    /// It is accessed atomically, as other OS threads may be using the cell too.
    pub backing: &'a dyn Backing,
    pub request: Request<'a>,
    /// These three are as in the engine's [`grid::Atomic`].
    pub reduction: Option<Reduction>,
    pub discards: bool,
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
            match self.request.new_value(old) {
                Some(new) if !self.backing.replace(old, new) => {}
                new => return Outcome { old, wrote: new.is_some() },
            }
        }
    }

    /// What it is, before it is known whether a compare-exchange fails.
    fn kind(&self) -> (Kind, Ordering) {
        match self.request {
            Request::Load(order) => (Kind::Load, order),
            Request::Store(_, order) => (Kind::Store, order),
            Request::Update(_, order) | Request::Exchange { success: order, .. } => {
                (Kind::Update, order)
            }
        }
    }
}

/// Where a cell is.
#[derive(PartialEq, Eq)]
enum Home {
    /// No other thread may access a thread's stack, so the engine need not know of a cell there.
    OwnStack,
    Shared,
    Global,
}

impl Run {
    /// Returns `None` if the access is postponed.
    pub(super) fn atomic(
        &mut self,
        slot: Slot,
        site: Site,
        atomic: Atomic<'_>,
    ) -> Result<Option<Outcome>, Report> {
        let Atomic { target, backing, request, reduction, discards, within } = atomic;
        let record = |run: &Self| {
            let (kind, order) = atomic.kind();
            let mut access = run.grid.stamp(slot, site, kind, order, target.scope);
            access.within = within;
            access
        };
        let home = self.home(slot, &target, record)?;
        if home == Home::OwnStack {
            let outcome = atomic.run_directly();
            let changed = request.new_value(outcome.old).is_some_and(|new| new != outcome.old);
            self.note_access(slot, site, &target, outcome.old, changed);
            return Ok(Some(outcome));
        }
        let (cell, scope) = ((target.address as u64, target.size), target.scope);
        let is_unwritten = home == Home::Shared
            && self.memory.seems_unwritten(&self.grid.shadow, &target, backing.load());
        let last_write = (home == Home::Shared && !is_unwritten)
            .then(|| self.grid.shadow.last_write(cell.0))
            .flatten();
        let atomic = grid::Atomic {
            cell,
            part: cell,
            site,
            scope,
            backing,
            request,
            reduction,
            discards,
            within,
            is_unwritten,
        };
        let Some(outcome) = self.grid.atomic(slot, atomic) else { return Ok(None) };
        if is_unwritten && outcome.new.is_some() {
            self.memory.note_write(target.address);
        }
        if outcome.may_be_unwritten {
            self.check_written(&target, &outcome.access, last_write)?;
        }
        self.check_races(slot, &target, &outcome.access, outcome.races)?;
        Ok(Some(Outcome { old: outcome.old, wrote: outcome.new.is_some() }))
    }

    /// Checks a plain access, and makes it if it is a `write`. The cell starts with `value`.
    pub(super) fn plain(
        &mut self,
        slot: Slot,
        site: Site,
        target: Target,
        value: u128,
        write: Option<&dyn Fn()>,
    ) -> Result<(), Report> {
        let kind = if write.is_some() { Kind::PlainWrite } else { Kind::PlainRead };
        let home = self
            .home(slot, &target, |run| run.grid.stamp(slot, site, kind, Relaxed, target.scope))?;
        if home != Home::OwnStack {
            let bytes = (target.address as u64, target.size);
            let (access, races) = self.grid.plain(slot, bytes, write.is_some(), site);
            self.check_races(slot, &target, &access, races)?;
            if home == Home::Shared && write.is_some() {
                self.memory.note_write(target.address);
            } else if home == Home::Shared
                && self.memory.seems_unwritten(&self.grid.shadow, &target, value)
            {
                self.check_written(&target, &access, None)?;
            }
        }
        write.inspect(|write| write());
        self.note_access(slot, site, &target, value, write.is_some());
        Ok(())
    }

    /// Finds where `target` is, and checks that the thread may have it there.
    fn home(
        &mut self,
        slot: Slot,
        target: &Target,
        record: impl Fn(&Self) -> Access,
    ) -> Result<Home, Report> {
        let (address, block) = (target.address, self.grid.thread(slot).block());
        let (home, space, is) = if self.threads[slot].stack.contains(&address) {
            (Home::OwnStack, SpaceKind::Generic, "on the thread's own stack")
        } else if let Some(region) = self.memory.shared.region(address) {
            if region.block != block {
                return Err(misuse::other_block(self, &record(self), region.block));
            }
            (Home::Shared, SpaceKind::Shared, "in shared memory")
        } else if self.memory.global_pages.insert(address / PAGE) && self.stacks.hold(address) {
            return Err(misuse::other_stack(self, target, &record(self)));
        } else {
            (Home::Global, SpaceKind::Global, "in global memory")
        };
        match target.space == SpaceKind::Generic || target.space == space {
            true => Ok(home),
            false => Err(misuse::wrong_space(self, target, &record(self), is)),
        }
    }

    /// Reports a `read` of a cell that seems to be unwritten, unless a raw pointer may have written it.
    fn check_written(
        &mut self,
        target: &Target,
        read: &Access,
        write: Option<Access>,
    ) -> Result<(), Report> {
        if self.memory.is_surely_unwritten(&self.grid.shadow, target) {
            return Err(misuse::unwritten(self, read, write));
        }
        self.memory.note_write(target.address);
        self.grid.shadow.mark_written(target.address as u64);
        Ok(())
    }

    fn check_races(
        &self,
        slot: Slot,
        target: &Target,
        access: &Access,
        races: Races,
    ) -> Result<(), Report> {
        let Some(earlier) = races.any() else { return Ok(()) };
        let report = report::race(&self.grid, slot, &earlier, access);
        let indices = self.buffers.iter().filter_map(|buffer| {
            let index =
                target.address.checked_sub(buffer.start.addr())?.checked_div(buffer.element)?;
            (index < buffer.len).then(|| {
                format!(
                    "it is index {index} of `{}`, which has {} elements",
                    buffer.name, buffer.len
                )
            })
        });
        Err(indices.take(1).fold(report, Report::note))
    }

    fn note_access(&mut self, slot: Slot, site: Site, target: &Target, old: u128, changed: bool) {
        match changed {
            true => self.grid.note_progress(slot),
            false => self.grid.note_read(slot, target.address as u64, old, site),
        }
    }
}
