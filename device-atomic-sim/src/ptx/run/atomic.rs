//! Strong accesses: atomics, ordered and volatile loads and stores, and `mbarrier` objects.
//!
//! PTX promises nothing for overlapping atomics of different sizes, or for a vector as a whole. Every
//! NVIDIA GPU does make them atomic, and libcu++ and CUB rely on that, so the checker does too.

use super::Run;
use super::access::Value;
use super::judge::Use;
use super::resolve::{Spot, Store};
use crate::grid::{Atomic, Backing, Slot};
use crate::model::{Kind, Reduction, Request};
use crate::ptx::code::{Access, Action, Mbarrier, Register};
use crate::ptx::memory::{Cause, Taint, all_bits, mbarrier};
use crate::{Report, Scope, Site};
use core::cell::Cell;
use core::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed};

impl Backing for Cell<u128> {
    fn load(&self) -> u128 {
        self.get()
    }

    fn replace(&self, _: u128, new: u128) -> bool {
        self.set(new);
        true
    }
}

impl Run<'_, '_> {
    /// Makes a strong access to shared or global memory, and returns what it found. It returns `None`
    /// if the access is postponed.
    pub(super) fn atomic(
        &mut self,
        slot: Slot,
        site: Site,
        spot: Spot,
        (access, (order, scope)): (&Access, (Ordering, Scope)),
        sources: &[Register],
    ) -> Result<Option<Value>, Report> {
        let (Spot { store, offset, size, .. }, action) = (spot, access.action);
        let address = spot.shadow.expect("other threads can reach it");
        let (first, second) = sources.split_at(sources.len().min(access.count.into()));
        let [operand, other] =
            [first, second].map(|registers| self.gather(slot, registers, access.size));
        let is_load = matches!(action, Action::Load | Action::Mbarrier(Mbarrier::Test));
        let is_store = matches!(action, Action::Store | Action::Swap);
        if !is_load {
            self.note_update(slot, site, address, is_store, [&operand, &other])?;
            self.prepare_write(slot, site, spot, operand.taint.as_ref().filter(|_| is_store))?;
        }

        // The cell may be wider than the access, if an earlier atomic overlapped it.
        let cell @ (start, len) = self.grid.shadow.cell_around(address, size);
        let (shift, own) = (8 * (address - start) as u32, all_bits(size));
        let (region, cell_offset) = (self.region(slot, store), offset - (address - start) as usize);
        let (undefined, before) = (region.undefined(offset, size), region.load(cell_offset, len));
        let stored = (undefined != 0).then(|| region.stored_taint(offset, undefined)).flatten();
        let is_unwritten = stored.is_none() && region.undefined(cell_offset, len) == all_bits(len);

        let is_global = usize::from(matches!(store, Store::Global(_)));
        let change = |old: u128| match action {
            Action::Update { steps, .. } => (0..access.count).fold(0, |new, nth| {
                let (shift, element) =
                    (8 * u32::from(nth * access.size), all_bits(access.size.into()));
                let [old, operand] = [old, operand.bits].map(|all| (all >> shift & element) as u64);
                new | (u128::from(steps[is_global](old, operand)) & element) << shift
            }),
            Action::CompareExchange if old != operand.bits => old,
            Action::CompareExchange => other.bits,
            Action::Mbarrier(Mbarrier::Arrive { drops }) => {
                mbarrier::arrive(old as u64, operand.bits as u64, other.bits as u64, drops).into()
            }
            _ => operand.bits,
        };
        let update = |old: u128| old & !(own << shift) | change(old >> shift & own) << shift;
        let request = match action {
            _ if is_load => Request::Load(order),
            Action::Store if len == size => Request::Store(operand.bits, order),
            Action::CompareExchange if len == size => {
                let failure = if matches!(order, Acquire | AcqRel) { Acquire } else { Relaxed };
                Request::Exchange {
                    current: operand.bits,
                    new: other.bits,
                    success: order,
                    failure,
                    weak: false,
                }
            }
            _ => Request::Update(&update, order),
        };
        let (reduction, discards) = match action {
            Action::Update { steps, is_red, is_used } => {
                let is_pending = !is_used && len == size && access.count == 1;
                let reduction = Reduction {
                    apply: steps[is_global],
                    operand: operand.bits as u64,
                    bytes: access.size,
                };
                (is_pending.then_some(reduction), is_red)
            }
            _ => (None, matches!(action, Action::Store)),
        };
        let (backing, part) = (&Cell::new(before), (address, size));
        let atomic = Atomic {
            cell,
            part,
            site,
            scope,
            backing,
            request,
            reduction,
            discards,
            within: None,
            is_unwritten,
        };
        let Some(outcome) = self.grid.atomic(slot, atomic) else { return Ok(None) };
        let (record, old) = (outcome.access, outcome.old >> shift & own);
        if let Some(relay) = &mut self.judge.relay {
            relay.note_atomic(start, &record, &self.grid.tasks[slot].thread);
        }

        let mut taint = stored;
        if outcome.new.is_some() {
            let region = self.region(slot, store);
            region.replace(cell_offset, len, backing.get());
            region.set_taint(offset, size, operand.taint.as_ref().filter(|_| is_store));
            self.threads[slot].has_changed |= outcome.new != Some(outcome.old);
            if outcome.races.any().is_some() {
                self.judge_write(
                    slot,
                    spot,
                    &record,
                    outcome.races,
                    [before >> shift & own, change(old)],
                )?;
            }
        } else {
            if outcome.races.write.is_some() || self.judge.knows_suspects() {
                taint = self.judge_read(slot, spot, &record, outcome.races, old)?.or(taint);
            }
            self.threads[slot].last_load = Some((address, site));
        }
        if outcome.new.is_none_or(|new| new == outcome.old) && self.grid.is_polling(slot) {
            self.note_poll(slot);
        }
        if record.kind != Kind::Store && outcome.may_be_unwritten && taint.is_none() {
            taint = Some(match is_unwritten {
                true => self.undefined(slot, spot, &record, own),
                false => {
                    let cause = Cause::Unordered(self.grid.shadow.last_write(address));
                    Taint {
                        bits: own,
                        origin: self.origin(slot, Some(spot), &record, cause),
                        is_computed: false,
                    }
                }
            });
        }
        // Any other operation computes with the old value, or compares it.
        if !matches!(action, Action::Load | Action::Store | Action::Swap) {
            if let Some(taint) = taint.take() {
                self.judge_use(slot, site, &taint.origin, Use::Atomic)?;
            }
        }
        let bits = match action {
            Action::Mbarrier(Mbarrier::Test) => (old >> mbarrier::PHASE ^ operand.bits) & 1,
            _ => old,
        };
        Ok(Some(Value { bits, taint }))
    }

    /// Judges the operands of an atomic that may write `address`, and the load that came before it.
    fn note_update(
        &mut self,
        slot: Slot,
        site: Site,
        address: u64,
        is_store: bool,
        operands: [&Value; 2],
    ) -> Result<(), Report> {
        let is_here = |other: u64| other & !3 == address & !3;
        if let Some((_, load)) = self.threads[slot].last_load.take().filter(|load| is_here(load.0))
        {
            self.judge.note_guard(load);
        }
        for Taint { origin, .. } in
            operands.into_iter().filter_map(|it| it.taint.as_ref()).filter(|_| !is_store)
        {
            match origin.cause {
                // A narrow atomic passes its neighbours through, written or not.
                Cause::Unwritten { may_be_padding: true, .. } if is_here(origin.address) => {
                    origin.is_excused.set(true)
                }
                _ if origin.may_guard_atomic() && is_here(origin.address) => {
                    self.judge.note_guard(origin.access.site);
                    self.judge_use(slot, site, origin, Use::Branch)?;
                }
                _ => self.judge_use(slot, site, origin, Use::Atomic)?,
            }
        }
        Ok(())
    }
}
