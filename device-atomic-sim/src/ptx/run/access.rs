//! Moving values between registers and memory, and plain loads and stores.

use super::Run;
use super::judge::Use;
use super::resolve::{Reach, Spot, Store};
use super::step::Flow;
use crate::grid::Slot;
use crate::model::{Access as Record, Kind};
use crate::ptx::code::{Access, Action, Instruction, Mbarrier, Register, Space};
use crate::ptx::memory::{Cause, Origin, Taint, all_bits};
use crate::schedule::{Checkpoint, Step};
use crate::{FaultKind, Report, Scope, Site};
use core::sync::atomic::Ordering::Relaxed;
use std::rc::Rc;

/// Up to 16 bytes.
#[derive(Clone, Default)]
pub struct Value {
    pub bits: u128,
    pub taint: Option<Taint>,
}

impl Run<'_, '_> {
    #[inline]
    pub(super) fn access(
        &mut self,
        slot: Slot,
        instruction: &Instruction,
        access: &Access,
    ) -> Result<Flow, Report> {
        let (results, sources) = instruction.operands(self.threads[slot].frame().code);
        let site = self.site(slot, instruction);
        let address =
            self.decide(slot, sources[0], site, Use::Address)?.wrapping_add(access.offset);
        let writes = !matches!(access.action, Action::Load | Action::Mbarrier(Mbarrier::Test));
        let reach = Reach {
            space: access.space,
            address,
            size: usize::from(access.size * access.count),
            writes,
        };
        let spot = self.resolve(slot, site, reach)?;

        let strong = access.strong.zip(spot.shadow);
        if let Some((_, address)) = strong {
            let thread = &self.threads[slot];
            if self.grid.wants_state(slot, address) && !thread.has_turn && !thread.has_changed {
                self.grid.reach(slot, Checkpoint::State(thread.state()));
            }
            if self.gives_way(slot, site, Step::Atomic { address, writes })? {
                return Ok(Flow::Suspend);
            }
        }
        if self.probe.is_some() {
            self.observe(slot, instruction, self.probed_address(spot, address))?;
        }
        if access.freezes {
            self.region(slot, spot.store).define(spot.offset..spot.offset + spot.size);
        }
        let loaded = match (strong, access.action) {
            (Some((strong, _)), _) => {
                let found = self.atomic(slot, site, spot, (access, strong), &sources[1..])?;
                let Some(found) = found else {
                    self.retry_later(slot);
                    return Ok(Flow::Suspend);
                };
                found
            }
            (None, _)
                if access.strong.is_some() && !access.is_volatile && self.is_on_stack(spot) =>
            {
                let report = self.fault(
                    slot,
                    site,
                    FaultKind::MisusedMemory,
                    "an atomic is on a thread's stack",
                );
                return Err(report.help(
                    "PTX defines atomics only in global and shared memory; use a plain access",
                ));
            }
            (None, Action::Store) => {
                let value = self.gather(slot, &sources[1..], access.size);
                return self.store(slot, site, spot, value).map(|()| Flow::Continue);
            }
            (None, _) => {
                if access.precedes_atomic {
                    self.judge.note_guard(site);
                }
                self.load(slot, site, spot)?
            }
        };
        self.scatter(slot, results, access, loaded);
        Ok(Flow::Continue)
    }

    /// A plain load.
    #[inline]
    pub(super) fn load(&mut self, slot: Slot, site: Site, spot: Spot) -> Result<Value, Report> {
        let region = self.region(slot, spot.store);
        let (bits, undefined) =
            (region.load(spot.offset, spot.size), region.undefined(spot.offset, spot.size));
        let Some(address) = spot.shadow else {
            let taint =
                (undefined != 0).then(|| region.stored_taint(spot.offset, undefined)).flatten();
            return Ok(Value { bits, taint });
        };
        self.threads[slot].last_load = Some((address, site));
        let (record, races) = self.grid.plain(slot, (address, spot.size), false, site);
        let mut taint = None;
        if races.write.is_some() || self.judge.knows_suspects() {
            taint = self.judge_read(slot, spot, &record, races, bits)?;
        }
        if undefined != 0 && taint.is_none() {
            taint = Some(self.undefined(slot, spot, &record, undefined));
        }
        Ok(Value { bits, taint })
    }

    /// A plain store.
    #[inline]
    pub(super) fn store(
        &mut self,
        slot: Slot,
        site: Site,
        spot: Spot,
        value: Value,
    ) -> Result<(), Report> {
        let Spot { store, offset, size, shadow } = spot;
        self.prepare_write(slot, site, spot, value.taint.as_ref())?;
        let region = self.region(slot, store);
        let old = region.load(offset, size);
        region.replace(offset, size, value.bits);
        region.set_taint(offset, size, value.taint.as_ref());
        if let Some(address) = shadow {
            let thread = &mut self.threads[slot];
            (thread.has_changed, thread.last_load) =
                (thread.has_changed || old != value.bits, None);
            let (record, races) = self.grid.plain(slot, (address, size), true, site);
            if races.any().is_some() {
                self.judge_write(slot, spot, &record, races, [old, value.bits])?;
            }
        }
        Ok(())
    }

    /// Saves what a write to global memory overwrites. A racy value that gets there is a result.
    #[inline]
    pub(super) fn prepare_write(
        &mut self,
        slot: Slot,
        site: Site,
        spot: Spot,
        taint: Option<&Taint>,
    ) -> Result<(), Report> {
        let Store::Global(index) = spot.store else { return Ok(()) };
        self.device.global.save(index, spot.offset, spot.size);
        match taint.filter(|taint| matches!(taint.origin.cause, Cause::Race { .. })) {
            Some(taint) => self.judge_use(slot, site, &taint.origin, Use::Result),
            None => Ok(()),
        }
    }

    /// The taint of `bits` of what `record` has read, which are not defined.
    #[cold]
    pub(super) fn undefined(
        &mut self,
        slot: Slot,
        spot: Spot,
        record: &Record,
        bits: u128,
    ) -> Taint {
        let region = self.region(slot, spot.store);
        if let Some(taint) = region.stored_taint(spot.offset, bits) {
            return taint;
        }
        let word =
            spot.offset & !3..region.bytes.len().min((spot.offset + spot.size).next_multiple_of(4));
        let may_be_padding = word.into_iter().any(|byte| region.undefined(byte, 1) == 0);
        let cause =
            Cause::Unwritten { may_be_padding, is_shared: matches!(spot.store, Store::Shared(..)) };
        Taint { bits, origin: self.origin(slot, Some(spot), record, cause), is_computed: false }
    }

    pub(super) fn origin(
        &mut self,
        slot: Slot,
        spot: Option<Spot>,
        access: &Record,
        cause: Cause,
    ) -> Rc<Origin> {
        let (location, address) = (
            spot.map(|spot| self.location(slot, spot)),
            spot.and_then(|it| it.shadow).unwrap_or(0),
        );
        let (scene, is_excused) = (self.grid.scene().clone(), false.into());
        Rc::new(Origin { scene, access: *access, cause, address, location, is_excused })
    }

    /// A record for a step that the engine keeps none of.
    pub(super) fn record(&self, slot: Slot, site: Site, kind: Kind) -> Record {
        self.grid.stamp(slot, site, kind, Relaxed, Scope::Thread)
    }

    /// The `size` bytes at a generic address.
    pub(super) fn load_generic(
        &mut self,
        slot: Slot,
        site: Site,
        address: u64,
        size: usize,
    ) -> Result<Value, Report> {
        let spot = self.resolve(
            slot,
            site,
            Reach { space: Space::Generic, address, size, writes: false },
        )?;
        self.load(slot, site, spot)
    }

    /// The value of some registers, which hold elements of `size` bytes, lowest first.
    #[inline]
    pub(super) fn gather(&self, slot: Slot, registers: &[Register], size: u8) -> Value {
        let (thread, element, mut value) =
            (&self.threads[slot], all_bits(size.into()), Value::default());
        for (&register, shift) in registers.iter().zip((0..).step_by(8 * usize::from(size))) {
            value.bits |= (u128::from(thread.get(register)) & element) << shift;
            if let Some(taint) = thread.taint(register) {
                value.taint =
                    Taint::union(value.taint, taint.with_bits((taint.bits & element) << shift));
            }
        }
        value
    }

    #[inline]
    fn scatter(&mut self, slot: Slot, registers: &[Register], access: &Access, value: Value) {
        let width = 8 * u32::from(access.size);
        let element = |all: u128, shift: u32| {
            let high = ((all >> shift) as u64) << (64 - width);
            (if access.is_signed {
                (high as i64 >> (64 - width)) as u64
            } else {
                high >> (64 - width)
            }) & access.mask
        };
        for (nth, &register) in (0..).zip(registers) {
            let taint = value
                .taint
                .as_ref()
                .and_then(|it| it.with_bits(element(it.bits, nth * width).into()));
            self.threads[slot].set(register, element(value.bits, nth * width), taint);
        }
    }

    fn is_on_stack(&self, spot: Spot) -> bool {
        matches!(spot.store, Store::Stack | Store::Lent(..))
    }

    /// The address that a probe knows `spot` by.
    fn probed_address(&self, spot: Spot, address: u64) -> Option<u64> {
        match spot.store {
            Store::Global(_) => Some(address),
            Store::Lent(buffer, _) => {
                Some(self.probe.as_ref()?.buffers[buffer].address(buffer) + spot.offset as u64)
            }
            _ => None,
        }
    }
}
