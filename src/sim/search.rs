//! A check's loop over schedules.

use super::checker::Checker;
use super::choices::Choices;
use super::gpu::Gpu;
use super::memory::{Probes, Probing};
use super::report::{self, Fault, FaultKind, PanicCapture, StaleReads};
use super::run::{self, Grid, MAX_RESIDENT_THREADS, Plan, Stacks};
use super::summary::Summary;
use crate::launch::Item;
use core::cell::RefCell;
use fastrand::Rng;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::sync::Arc;

/// By default a check runs 1,000 schedules. It stops early once they have taken enough steps, but
/// always runs the least number.
const DEFAULT_SCHEDULES: u32 = 1000;
const LEAST_SCHEDULES: u32 = 8;
const ENOUGH_STEPS: u64 = 5_000_000;

/// What the launches of one schedule share.
pub struct Schedule {
    pub seed: u64,
    choices: Choices,
    stacks: Rc<Stacks>,
    probes: Probes,
    steps: u64,
    /// Whether any access has used a write other than the latest.
    went_back: bool,
    /// Whether a launch has set up shared memory with `MaybeUninit` values.
    has_uninit_cells: bool,
    is_limited: bool,
    stale_reads: StaleReads,
    pub fault: Option<Fault>,
}

impl Schedule {
    pub fn launch(&mut self, plan: Plan, kernel: &dyn Fn(Item)) -> Result<(), Fault> {
        let grid = Grid::new(plan, self.choices.clone(), self.stacks.clone(), self.probes);
        let grid = RefCell::new(grid);
        let result = run::launch(&grid, kernel);
        let grid = grid.into_inner();
        self.steps += grid.model.now;
        self.went_back |= grid.went_back;
        self.has_uninit_cells |= grid.memory.has_uninit_cells;
        self.is_limited |= grid.is_limited;
        self.stale_reads.append(&grid.stale_reads);
        (self.choices, self.probes.heap) = (grid.choices, grid.memory.heap.probing);
        result
    }

    /// Whether there is a fault that could come of taking a new cell for a freed one.
    fn may_have_confused_cells(&self) -> bool {
        self.fault.as_ref().is_some_and(|fault| match fault.kind() {
            FaultKind::NarrowScope | FaultKind::DataRace | FaultKind::MisusedMemory => true,
            FaultKind::Panic | FaultKind::Hang => self.went_back,
            _ => false,
        })
    }

    /// Whether there is a fault that could come of missing a write through a raw pointer.
    fn may_have_missed_a_write(&self) -> bool {
        self.has_uninit_cells
            && self.fault.as_ref().is_some_and(|fault| fault.kind() == FaultKind::MisusedMemory)
    }
}

/// Runs `test` under each schedule that `checker` asks for, up to the first fault.
pub fn search(checker: &Checker, test: &mut dyn FnMut(&Gpu<'_>)) -> Result<Summary, Fault> {
    let stacks = Rc::new(Stacks::new(checker.stack_size));
    let (mut seeds, mut seed) = (Rng::with_seed(!checker.seed), checker.seed);
    let planned = checker.schedules.unwrap_or(DEFAULT_SCHEDULES);
    let mut summary = Summary { schedules: 0, planned, steps: 0, limited: 0 };
    let mut probes = Probes { heap: Probing::Off, poisons_uninit: false };
    while summary.schedules < planned {
        let mut run =
            |checker: &Checker, probes| run_schedule(checker, seed, &stacks, probes, test);
        let mut schedule = run(checker, probes);
        // Some faults are confirmed by running the schedule again, with probes that are off by default.
        if !probes.poisons_uninit && schedule.may_have_missed_a_write() {
            probes.poisons_uninit = true;
            schedule = run(checker, probes);
        }
        if probes.heap == Probing::Off && schedule.may_have_confused_cells() {
            // The fault may have left a lock held that outlives the test, so the budget is tight.
            // It must not change the schedule, in which each thread may also have begun one more step.
            let steps = schedule.steps + u64::from(MAX_RESIDENT_THREADS);
            let brief = checker.clone().steps(16 * steps);
            if run(&brief, Probes { heap: Probing::Survey, ..probes }).probes.heap
                == Probing::Always
            {
                probes.heap = Probing::Always;
                schedule = run(checker, probes);
            }
        }
        schedule.fault.map_or(Ok(()), Err)?;
        summary.schedules += 1;
        summary.steps += schedule.steps;
        summary.limited += u32::from(schedule.is_limited);
        let is_enough = summary.schedules >= LEAST_SCHEDULES && summary.steps >= ENOUGH_STEPS;
        if is_enough && checker.schedules.is_none() {
            break;
        }
        seed = seeds.u32(..).into();
    }
    Ok(summary)
}

fn run_schedule(
    checker: &Checker,
    seed: u64,
    stacks: &Rc<Stacks>,
    probes: Probes,
    test: &mut dyn FnMut(&Gpu<'_>),
) -> Schedule {
    let schedule = RefCell::new(Schedule {
        seed,
        choices: Choices::new(seed),
        stacks: stacks.clone(),
        probes,
        steps: 0,
        went_back: false,
        has_uninit_cells: false,
        is_limited: false,
        stale_reads: StaleReads::default(),
        fault: None,
    });
    let _capture = PanicCapture::new();
    let result = panic::catch_unwind(AssertUnwindSafe(|| {
        test(&Gpu::new(checker, &schedule, &Arc::new(())))
    }));
    let mut schedule = schedule.into_inner();
    if let (Err(payload), None) = (result, &schedule.fault) {
        let fault = report::test_panic(&*payload, &schedule.stale_reads);
        schedule.fault = Some(fault.with_seed(seed));
    }
    schedule
}
