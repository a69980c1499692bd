//! Telling a fault from an idiom that breaks the model's rules and does no harm.
//!
//! | What happens | Verdict |
//! |---|---|
//! | racing stores write the same value | a warning |
//! | a load races with atomics, and only guards or feeds an atomic on that address | a warning |
//! | another block overwrites what a load read, after a barrier and a chain of relaxed atomics | a warning |
//! | a load races or reads unwritten bytes, and its value is never used | nothing |
//! | any other race, or use of such a value | a fault |

use super::Run;
use super::relay::Relay;
use super::resolve::Spot;
use crate::grid::Slot;
use crate::model::{Access, Kind, Witness};
use crate::ptx::memory::{Cause, Origin, Taint, all_bits};
use crate::report::{Diagnosis, bits};
use crate::shadow::Races;
use crate::{Report, Site};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::rc::Rc;

/// A read is compared with this many of the racing writes that come after it. The next one decides,
/// unless it is an atomic that is ordered after the read while later ones are not.
const LATER_WRITES: usize = 64;

/// The writes that race with an earlier read, for each word, in the order in which they ran.
pub type Suspects = FxHashMap<u64, Vec<Rc<Suspect>>>;

pub struct Suspect {
    write: Access,
    bytes: core::ops::Range<u64>,
    witness: Witness,
    diagnosis: Rc<Diagnosis>,
}

/// How a thread uses a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Branch,
    Address,
    Atomic,
    Result,
}

pub struct Judge<'a> {
    tolerates: &'a dyn Fn(&Report) -> bool,
    /// The first run of a launch collects these, and the second one knows them.
    suspects: Suspects,
    is_second_run: bool,
    /// For each pair of sites that has raced.
    diagnoses: FxHashMap<[Site; 2], Rc<Diagnosis>>,
    /// The pairs of sites that have had their warning, and those whose fault is tolerated.
    warned: FxHashSet<[Site; 2]>,
    tolerated: FxHashSet<[Site; 2]>,
    /// The loads that some thread followed with an atomic on the same address.
    guards: FxHashSet<Site>,
    /// The racy loads that decided a branch, and that are faults unless they are among those.
    branches: BTreeMap<u32, Rc<Origin>>,
    /// The loads whose value was used, and that another block is yet to overwrite.
    overwritten: Vec<(Rc<Origin>, Access)>,
    /// It is kept from the first load that another block will overwrite.
    pub relay: Option<Relay>,
    pub warnings: Vec<Report>,
}

impl<'a> Judge<'a> {
    pub fn new(tolerates: &'a dyn Fn(&Report) -> bool, suspects: Option<Suspects>) -> Self {
        let (diagnoses, warned, tolerated, guards, branches, warnings) = Default::default();
        let (is_second_run, suspects) = (suspects.is_some(), suspects.unwrap_or_default());
        Self {
            tolerates,
            suspects,
            is_second_run,
            diagnoses,
            warned,
            tolerated,
            guards,
            branches,
            overwritten: Vec::new(),
            relay: None,
            warnings,
        }
    }

    #[inline]
    pub fn knows_suspects(&self) -> bool {
        self.is_second_run
    }

    /// What a second run must know, if the launch needs one.
    pub fn take_suspects(&mut self) -> Option<Suspects> {
        (!self.is_second_run && !self.suspects.is_empty())
            .then(|| core::mem::take(&mut self.suspects))
    }

    pub fn note_guard(&mut self, load: Site) {
        self.guards.insert(load);
    }

    /// Stops the launch with `report`, unless the user tolerates it.
    pub fn fault(&self, report: Report) -> Result<(), Report> {
        if (self.tolerates)(&report) { Ok(()) } else { Err(report) }
    }
}

/// Whether the two are plain, and `write` is another block's and comes later.
fn is_overwritten(read: &Access, write: &Access) -> bool {
    (read.kind, write.kind) == (Kind::PlainRead, Kind::PlainWrite)
        && read.epoch.time < write.epoch.time
        && read.thread().block() != write.thread().block()
}

impl Run<'_, '_> {
    /// Judges a `read` of `value`, and returns its taint if it races.
    #[cold]
    pub(super) fn judge_read(
        &mut self,
        slot: Slot,
        spot: Spot,
        read: &Access,
        races: Races,
        value: u128,
    ) -> Result<Option<Taint>, Report> {
        let (write, diagnosis) = match races.write {
            Some(write) if read.kind != Kind::PlainRead && !write.kind.is_plain() => {
                return self
                    .race(slot, spot, [&write, read], format!("the read found {}", bits(value)))
                    .map(|()| None);
            }
            Some(write) => (write, self.diagnosis(slot, [&write, read])),
            None => match self.suspect(spot, read) {
                Some(suspect) => (suspect.write, suspect.diagnosis.clone()),
                None => return Ok(None),
            },
        };
        if is_overwritten(read, &write) {
            self.judge.relay.get_or_insert_with(Relay::default);
        }
        let origin = self.origin(slot, Some(spot), read, Cause::Race { write, value, diagnosis });
        Ok(Some(Taint { bits: all_bits(spot.size), origin, is_computed: false }))
    }

    /// Judges a `write` that has races, and that changed the value from `old` to `new`.
    #[cold]
    pub(super) fn judge_write(
        &mut self,
        slot: Slot,
        spot: Spot,
        write: &Access,
        races: Races,
        [old, new]: [u128; 2],
    ) -> Result<(), Report> {
        let values = || format!("it held {}, and the later access writes {}", bits(old), bits(new));
        if let Some(earlier) = races.write {
            if old != new || earlier.kind.reads() || write.kind.reads() {
                self.race(slot, spot, [&earlier, write], values())?;
            } else if self.judge.warned.insert([earlier.site, write.site]) {
                let report = self.describe(slot, spot, [&earlier, write]).warning();
                self.judge
                    .warnings
                    .push(report.note(format!("both write {}, so it is harmless here", bits(new))));
            }
        }
        let Some(read) = races.read else { return Ok(()) };
        if let Some(relay) = &mut self.judge.relay {
            relay.note_write(write);
        }
        if !read.kind.is_plain() && !write.kind.is_plain() {
            return self.race(slot, spot, [&read, write], values());
        }
        if !self.judge.is_second_run {
            let start = spot.shadow.expect("it has raced");
            let (bytes, diagnosis) =
                (start..start + spot.size as u64, self.diagnosis(slot, [&read, write]));
            let suspect = Rc::new(Suspect {
                write: *write,
                bytes,
                witness: self.grid.witness(slot),
                diagnosis,
            });
            for word in start / 4..suspect.bytes.end.div_ceil(4) {
                self.judge.suspects.entry(word).or_default().push(suspect.clone());
            }
        }
        Ok(())
    }

    /// Judges the use at `site` of bits that come from `origin`.
    #[cold]
    pub(super) fn judge_use(
        &mut self,
        slot: Slot,
        site: Site,
        origin: &Rc<Origin>,
        how: Use,
    ) -> Result<(), Report> {
        let sites = [origin.access.site, site];
        if origin.is_excused.get() || self.judge.tolerated.contains(&sites) {
            return Ok(());
        }
        if let Cause::Race { write, .. } = origin.cause {
            if is_overwritten(&origin.access, &write) {
                origin.is_excused.set(true);
                self.judge.overwritten.push((origin.clone(), write));
                return Ok(());
            }
        }
        if how == Use::Branch && origin.may_guard_atomic() {
            self.judge.branches.entry(origin.access.site.0).or_insert_with(|| origin.clone());
            return Ok(());
        }
        let (mut report, place) = (origin.report(), self.grid.scene().place(site));
        if site != origin.access.site && !matches!(origin.cause, Cause::Race { .. }) {
            let what = match how {
                Use::Branch => "decides a branch",
                Use::Address => "is part of an address",
                Use::Atomic => "goes into an atomic",
                Use::Result => "becomes a result",
            };
            let thread = self.grid.topology().thread_name(self.grid.thread(slot));
            report = report.at(place, format!("the value {what} here, in {thread}"));
        }
        self.judge.fault(report)?;
        self.judge.tolerated.insert(sites);
        origin.is_excused.set(true);
        Ok(())
    }

    /// Judges the loads that another block overwrote, now that the launch has ended.
    pub(super) fn judge_overwritten(&mut self) -> Result<(), Report> {
        let judge = &mut self.judge;
        let Some(relay) = judge.relay.take() else { return Ok(()) };
        for (origin, write) in core::mem::take(&mut judge.overwritten) {
            let sites = [origin.access.site, write.site];
            match relay.has_waited(&write, &origin.access) {
                Some(true) if judge.warned.insert(sites) => {
                    let note = "the write waits for the read, through a barrier and relaxed \
                                atomics, so it is harmless here";
                    judge.warnings.push(origin.report().warning().note(note));
                }
                Some(false) if judge.tolerated.insert(sites) => judge.fault(origin.report())?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Judges the racy loads that decided a branch, now that the launch has ended.
    pub(super) fn judge_guards(&mut self) -> Result<(), Report> {
        for origin in core::mem::take(&mut self.judge.branches).into_values() {
            if !self.judge.guards.contains(&origin.access.site) {
                self.judge.fault(origin.report())?;
                continue;
            }
            let note =
                "the value only guards or feeds an atomic on that address, so it is harmless here";
            self.judge.warnings.push(origin.report().warning().note(note));
        }
        Ok(())
    }

    fn race(
        &mut self,
        slot: Slot,
        spot: Spot,
        [earlier, later]: [&Access; 2],
        values: String,
    ) -> Result<(), Report> {
        if !self.judge.tolerated.contains(&[earlier.site, later.site]) {
            let report = self.describe(slot, spot, [earlier, later]).note(values);
            self.judge.fault(report)?;
            self.judge.tolerated.insert([earlier.site, later.site]);
        }
        Ok(())
    }

    fn describe(&mut self, slot: Slot, spot: Spot, [earlier, later]: [&Access; 2]) -> Report {
        let location = self.location(slot, spot);
        crate::report::race(&self.grid, slot, earlier, later).note(format!("it is {location}"))
    }

    fn diagnosis(&mut self, slot: Slot, [earlier, later]: [&Access; 2]) -> Rc<Diagnosis> {
        let known = self.judge.diagnoses.entry([earlier.site, later.site]);
        known.or_insert_with(|| Rc::new(Diagnosis::new(&self.grid, slot, earlier, later))).clone()
    }

    /// A later write that the first run has shown to race with `read`.
    fn suspect(&self, spot: Spot, read: &Access) -> Option<&Suspect> {
        let start = spot.shadow.filter(|_| self.judge.is_second_run)?;
        let end = start + spot.size as u64;
        let writes = (start / 4..end.div_ceil(4)).filter_map(|word| self.judge.suspects.get(&word));
        let mut later = writes.flat_map(|writes| {
            let next = writes.partition_point(|it| it.write.epoch.time < read.epoch.time);
            writes[next..].iter().take(LATER_WRITES)
        });
        let races = |it: &&Rc<Suspect>| {
            it.bytes.start < end
                && start < it.bytes.end
                && it.witness.is_race(read, &it.write, self.grid.topology())
        };
        later.find(races).map(|suspect| &**suspect)
    }
}
