//! A thread's accesses and fences, put through the model and checked for races.

use super::{Grid, Slot, lanes};
use crate::model::{Access, Effect, Epoch, History, Kind, Observation, Reduction, Request, Rules};
use crate::schedule::{Event, Pick, Query, What};
use crate::shadow::{Accessor, PAGE_BYTES, Races, offsets};
use crate::{Scope, Site, Topology};
use core::sync::atomic::Ordering::{self, Relaxed, SeqCst};

/// The memory behind an atomic cell. It always holds the latest write.
pub trait Backing {
    /// The cell's value.
    fn load(&self) -> u128;

    /// Stores `new` if the cell holds `old`, and returns whether it did. Only a thread that is not
    /// simulated can make it fail.
    fn replace(&self, old: u128, new: u128) -> bool;
}

/// An atomic operation on one cell.
#[derive(Clone, Copy)]
pub struct Atomic<'a> {
    /// The address and size of the cell. It is aligned to its size, which is at most 16.
    pub cell: (u64, usize),
    /// The part of the cell that is accessed. `request` leaves the rest as it is.
    pub part: (u64, usize),
    /// Where the operation is.
    pub site: Site,
    /// The threads that it is for.
    pub scope: Scope,
    /// The cell's memory.
    pub backing: &'a dyn Backing,
    /// What it does.
    pub request: Request<'a>,
    /// The same update, if its result is not used. It may then take effect late.
    pub reduction: Option<Reduction>,
    /// As [`Access::discards`].
    pub discards: bool,
    /// As [`Access::within`].
    pub within: Option<Ordering>,
    /// Whether nothing has written the cell.
    pub is_unwritten: bool,
}

/// What an atomic operation did.
pub struct Outcome {
    /// The value that it found.
    pub old: u128,
    /// The value that it wrote.
    pub new: Option<u128>,
    /// Its record.
    pub access: Access,
    /// What it races with.
    pub races: Races,
    /// Whether it is a read that no write to the cell is ordered before, of memory that started
    /// unwritten.
    pub may_be_unwritten: bool,
}

/// Why an atomic access was not made.
enum NotMade {
    /// Another OS thread got in between.
    Overtaken,
    Postponed,
}

impl Grid {
    /// Makes an atomic access. If it returns `None`, the thread must suspend, and then try again.
    pub fn atomic(&mut self, slot: Slot, mut atomic: Atomic<'_>) -> Option<Outcome> {
        let exchanges = matches!(atomic.request, Request::Exchange { .. });
        if let Request::Exchange { current, weak: true, failure, .. } = atomic.request {
            if self.scheduler.fails_spuriously() && atomic.backing.load() == current {
                atomic.request = Request::Load(failure);
            }
        }
        self.model.now += 1;
        self.tasks[slot].shown_to = 0;
        let outcome = loop {
            match self.try_atomic(slot, &atomic) {
                Ok(outcome) => break outcome,
                Err(NotMade::Overtaken) => {}
                Err(NotMade::Postponed) => return None,
            }
        };
        if outcome.new.is_some() && outcome.access.releases() {
            self.note_release(slot);
        }
        match outcome.new {
            Some(new) if new != outcome.old => self.note_progress(slot),
            _ => self.note_read(slot, atomic.part.0, outcome.old, atomic.site),
        }
        if exchanges && outcome.new.is_none() {
            self.tasks[slot].spin.fail();
        }
        Some(outcome)
    }

    /// Records a plain access to the `size` bytes at `address`. Returns its record, and its races.
    #[inline]
    pub fn plain(
        &mut self,
        slot: Slot,
        (mut address, mut size): (u64, usize),
        writes: bool,
        site: Site,
    ) -> (Access, Races) {
        self.model.now += 1;
        let kind = if writes { Kind::PlainWrite } else { Kind::PlainRead };
        let access = self.stamp(slot, site, kind, Relaxed, Scope::Thread);
        let (thread, topology) = (&self.tasks[slot].thread, &self.model.topology);
        let by = Accessor { thread, topology, silent_since: &self.silent_since };
        let (mut races, mut is_first) = (Races::default(), false);
        while size > 0 {
            let len = size.min(PAGE_BYTES - address as usize % PAGE_BYTES);
            let page = self.shadow.page(address);
            is_first |=
                page.record(offsets(address, len), access, by, self.model.rules, &mut races);
            (address, size) = (address + len as u64, size - len);
        }
        if is_first {
            self.budget.note_progress();
        }
        if !writes {
            self.note(slot, What::PlainRead);
        }
        (access, races)
    }

    /// Notes that `slot` has read `value` at `address`, which may be a poll.
    pub fn note_read(&mut self, slot: Slot, address: u64, value: u128, site: Site) {
        let patience = self.scheduler.patience();
        self.tasks[slot].spin.read((address, value), site, &mut self.spin_sites, patience);
    }

    /// Runs a fence.
    pub fn fence(&mut self, slot: Slot, order: Ordering, scope: Scope, site: Site) {
        self.model.now += 1;
        let fence = self.stamp(slot, site, Kind::Fence, order, scope);
        let thread = &mut self.tasks[slot].thread;
        if self.is_exhaustive && order == SeqCst && self.model.rules == Rules::Cxx {
            self.scheduler.note(slot, Event(What::SeqCstFence(&fence, thread)));
            self.model.fence(thread, &fence);
            self.scheduler.note(slot, Event(What::SeqCstFenceDone(thread)));
        } else {
            self.model.fence(thread, &fence);
        }
        self.tasks[slot].trail.note_fence(fence);
        self.note_release(slot);
    }

    /// The record of a step that `slot` is taking.
    #[inline]
    pub fn stamp(
        &self,
        slot: Slot,
        site: Site,
        kind: Kind,
        order: Ordering,
        scope: Scope,
    ) -> Access {
        let epoch = Epoch { thread: self.thread(slot), time: self.model.now };
        Access { epoch, site, kind, order, scope, discards: false, within: None, bytes: 0 }
    }

    fn try_atomic(&mut self, slot: Slot, atomic: &Atomic<'_>) -> Result<Outcome, NotMade> {
        let Atomic { cell: (address, size), part, request, backing, discards, within, .. } =
            *atomic;
        let latest = backing.load();
        let (order, writes) = request.order_and_writes(latest);
        let kind = match request {
            Request::Load(_) => Kind::Load,
            Request::Store(..) => Kind::Store,
            _ if writes => Kind::Update,
            _ => Kind::FailedExchange,
        };
        let stamp = self.stamp(slot, atomic.site, kind, order, atomic.scope);
        let mut access = Access { discards, within, ..stamp };
        let (model, is_exhaustive) = (&self.model, self.is_exhaustive);
        let (page, bytes) = (self.shadow.page(address), offsets(address, size));
        if page.conflicts_with(bytes.start, access.thread(), writes) {
            self.scheduler.note_conflict(slot, part.0);
        }

        // A cell needs no history until it is written, and most cells of an input never are.
        let (mut old, mut new, mut may_be_unwritten) = (latest, None, atomic.is_unwritten);
        if writes || is_exhaustive || page.has_cell(bytes.clone()) {
            let (history, is_new) = page.history(bytes, latest, (model.now, &model.topology));
            history.starts_unwritten |= is_new && atomic.is_unwritten;
            let (last, members) =
                (history.writes.len() - 1, self.tasks[slot].merges.last().copied());
            // In a merged operation one lane acts for others. Sampling gives it the latest write, which
            // is right for them all.
            let oldest = match members {
                None => 0,
                Some(_) if !is_exhaustive => last,
                Some(members) => {
                    let warp = &self.tasks[slot - model.topology.lane(access.thread()) as usize..];
                    let seen =
                        |lane: usize| model.last_seen(history, &warp[lane].thread, access.scope);
                    lanes(members).map(seen).max().unwrap_or(0)
                }
            };
            let task = &mut self.tasks[slot];
            let thread = &task.thread;
            may_be_unwritten = history.starts_unwritten
                && kind.reads()
                && model.may_read_initial(history, thread, &access);
            let is_update = matches!(request, Request::Update(..));
            // An update can use an old write only if a store comes after that one.
            self.is_limited |= history.is_truncated
                && (history.has_stores || !is_update)
                && model.may_use_dropped(history, thread, &access);

            let overtakes = atomic.reduction.is_none()
                && !discards
                && kind.reads()
                && history.latest().pending.is_some();
            let has_choice = oldest < last && (!is_update || history.has_stores || overtakes);
            let pick = match has_choice || is_exhaustive {
                true => self.scheduler.pick_write(Query {
                    model,
                    history,
                    thread,
                    spin: &mut task.spin,
                    spin_sites: &mut self.spin_sites,
                    request,
                    access: &access,
                    slot,
                    cell: atomic.cell,
                    address: part.0,
                    oldest,
                    overtakes,
                }),
                false => Pick::Write(last),
            };
            let (index, request) = pick.of(request).ok_or(NotMade::Postponed)?;
            old = history.writes[index].value;
            let effect = request.effect(old);
            Effect { kind: access.kind, order: access.order, new } = effect;
            let ends_with = new.and_then(|new| history.final_value(index, new));
            if ends_with.is_some_and(|value| !backing.replace(latest, value)) {
                return Err(NotMade::Overtaken);
            }
            task.trail.note_access(address, &access, history, index);
            let pending = atomic.reduction.filter(|_| task.merges.is_empty());
            let written = new.map(|new| (new, pending));
            if access.kind.reads() && pending.is_none() {
                history.note_used(index);
            }
            model.commit((history, address), &mut task.thread, &access, index, written);
            if let Some(members) = members {
                let seen = (index + usize::from(new.is_some())).min(history.writes.len() - 1);
                share_with_members((history, seen), &access, members, &model.topology);
            }
        }

        // An acquire can itself order an earlier access, so this comes after it.
        let (thread, topology) = (&self.tasks[slot].thread, &model.topology);
        let by = Accessor { thread, topology, silent_since: &self.silent_since };
        let mut races = Races::default();
        if page.record(offsets(part.0, part.1), access, by, model.rules, &mut races) {
            self.budget.note_progress();
        }
        Ok(Outcome { old, new, access, races, may_be_unwritten })
    }
}

/// Records that the `members` of a group have seen the write at `index`, if `access` is by their leader.
/// Their later accesses to the cell then come after it, though they do not synchronize with it.
fn share_with_members(
    (history, index): (&mut History, usize),
    access: &Access,
    members: u64,
    topology: &Topology,
) {
    let (leader, lane) = (access.thread(), topology.lane(access.thread()));
    if members.ilog2() == lane {
        for member in lanes(members) {
            let thread = topology.thread(leader.block(), leader.local() - lane + member as u32);
            let read = Observation { epoch: Epoch { thread, ..access.epoch }, seq_cst: false };
            history.note_read(index, read, topology);
        }
    }
}
