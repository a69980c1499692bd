//! Running a test under one schedule after another.

use super::checker::Checker;
use super::gpu::Gpu;
use super::panic::{PanicCapture, Stopped, test_panic};
use super::run::Stacks;
use super::schedule::{Choices, Schedule};
use super::{Fault, FaultKind, Summary, misuse};
use core::cell::RefCell;
use device_atomic_sim::Report;
use fastrand::Rng;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::sync::Arc;

/// By default a check runs 1,000 schedules. It stops early once they have taken enough steps, but
/// always runs the least number.
const DEFAULT_SCHEDULES: u32 = 1000;
const LEAST_SCHEDULES: u32 = 8;
const ENOUGH_STEPS: u64 = 5_000_000;
/// This many instructions of PTX take about as long as a step of the source.
const INSTRUCTIONS_FOR_A_STEP: u64 = 16;

/// Runs `test` under each schedule that `checker` asks for, up to the first fault.
pub fn sample(checker: &Checker, test: &mut dyn FnMut(&Gpu<'_>)) -> Result<Summary, Fault> {
    let (mut seeds, mut seed) = (Rng::with_seed(!checker.seed), checker.seed);
    let planned = checker.schedules.unwrap_or(DEFAULT_SCHEDULES);
    let mut runner = Runner::new(checker, test);
    while runner.summary.schedules < planned {
        runner.run(Choices::Sampled(seed)).map_err(|report| Fault::new(report, Some(seed)))?;
        runner.summary.schedules += 1;
        if runner.summary.schedules >= LEAST_SCHEDULES
            && runner.work() >= ENOUGH_STEPS
            && checker.schedules.is_none()
        {
            break;
        }
        seed = seeds.u32(..).into();
    }
    Ok(Summary { planned, ..runner.summary })
}

/// Runs a test again and again, and adds up what the runs did.
pub struct Runner<'a> {
    pub checker: &'a Checker,
    /// The caller counts the schedules.
    pub summary: Summary,
    test: &'a mut dyn FnMut(&Gpu<'_>),
    stacks: Rc<Stacks>,
    poisons_uninit: bool,
    instructions: u64,
    /// Whether the stacks have been looked at after a run from source.
    has_checked_stacks: bool,
}

impl<'a> Runner<'a> {
    pub fn new(checker: &'a Checker, test: &'a mut dyn FnMut(&Gpu<'_>)) -> Self {
        let (summary, stacks) = (Summary::EMPTY, Rc::new(Stacks::new(checker.stack_size)));
        let (poisons_uninit, instructions, has_checked_stacks) = Default::default();
        Self { checker, summary, test, stacks, poisons_uninit, instructions, has_checked_stacks }
    }

    /// The time that the runs have taken, in steps of the source.
    pub fn work(&self) -> u64 {
        self.summary.steps + self.instructions / INSTRUCTIONS_FOR_A_STEP
    }

    pub fn run(&mut self, choices: Choices) -> Result<(), Report> {
        let mut schedule = self.run_once(choices.clone());
        // A write through a raw pointer may have been missed. Running again with poison settles that.
        let is_misuse =
            schedule.fault.as_ref().is_some_and(|it| it.kind() == FaultKind::MisusedMemory);
        if is_misuse && schedule.has_uninit_cells && !self.poisons_uninit {
            self.poisons_uninit = true;
            choices.rewind();
            schedule = self.run_once(choices);
        }
        // Looking at every stack is slow, and their depth seldom depends on the schedule.
        if !self.has_checked_stacks && self.stacks.have_overflowed() {
            schedule.fault.get_or_insert_with(|| misuse::stack_overflow(self.stacks.size));
        }
        self.has_checked_stacks |= schedule.steps > 0;
        self.summary.steps += schedule.steps;
        self.summary.limited += u32::from(schedule.is_limited);
        self.summary.compiled += schedule.compiled;
        self.instructions += schedule.instructions;
        schedule.fault.map_or(Ok(()), Err)
    }

    fn run_once(&mut self, choices: Choices) -> Schedule {
        let schedule = Schedule::new(choices, self.stacks.clone(), self.poisons_uninit);
        let (schedule, _capture) = (RefCell::new(schedule), PanicCapture::new());
        let result = panic::catch_unwind(AssertUnwindSafe(|| {
            (self.test)(&Gpu::new(self.checker, &schedule, &Arc::new(())))
        }));
        let mut schedule = schedule.into_inner();
        let panicked = result.err().filter(|payload| !payload.is::<Stopped>());
        if let (Some(payload), None) = (panicked, &schedule.fault) {
            let report = schedule.clues.explain(test_panic(&*payload));
            schedule.fault = Some(match schedule.has_compiled_results {
                true => {
                    report.note("in this schedule the buffers hold the results of the kernels' PTX")
                }
                false => report,
            });
        }
        schedule
    }
}
