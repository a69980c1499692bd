//! A check's loop over schedules.

use super::checker::Checker;
use super::gpu::Gpu;
use super::panic::{PanicCapture, test_panic};
use super::run::Stacks;
use super::schedule::Schedule;
use super::{Fault, FaultKind, Summary, misuse};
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

/// This many instructions of PTX take about as long as a step of the source.
const INSTRUCTIONS_FOR_A_STEP: u64 = 16;

/// Runs `test` under each schedule that `checker` asks for, up to the first fault.
pub fn search(checker: &Checker, test: &mut dyn FnMut(&Gpu<'_>)) -> Result<Summary, Fault> {
    let stacks = Rc::new(Stacks::new(checker.stack_size));
    let (mut seeds, mut seed) = (Rng::with_seed(!checker.seed), checker.seed);
    let planned = checker.schedules.unwrap_or(DEFAULT_SCHEDULES);
    let mut summary = Summary { schedules: 0, planned, steps: 0, limited: 0, compiled: 0 };
    let (mut poisons_uninit, mut instructions) = (false, 0);
    while summary.schedules < planned {
        let mut run =
            |poisons| run_schedule(checker, Schedule::new(seed, stacks.clone(), poisons), test);
        let mut schedule = run(poisons_uninit);
        // A write through a raw pointer may have been missed. Running again with poison settles that.
        let is_misuse =
            schedule.fault.as_ref().is_some_and(|it| it.kind() == FaultKind::MisusedMemory);
        if is_misuse && schedule.has_uninit_cells && !poisons_uninit {
            poisons_uninit = true;
            schedule = run(poisons_uninit);
        }
        // Looking at every stack is slow, and their depth seldom depends on the schedule.
        if summary.schedules == 0 && stacks.have_overflowed() {
            schedule.fault.get_or_insert_with(|| misuse::stack_overflow(stacks.size));
        }
        if let Some(report) = schedule.fault {
            return Err(Fault::new(report, seed));
        }
        summary.schedules += 1;
        summary.steps += schedule.steps;
        summary.limited += u32::from(schedule.is_limited);
        summary.compiled += schedule.compiled;
        instructions += schedule.instructions;
        let work = summary.steps + instructions / INSTRUCTIONS_FOR_A_STEP;
        if summary.schedules >= LEAST_SCHEDULES
            && work >= ENOUGH_STEPS
            && checker.schedules.is_none()
        {
            break;
        }
        seed = seeds.u32(..).into();
    }
    Ok(summary)
}

fn run_schedule(checker: &Checker, schedule: Schedule, test: &mut dyn FnMut(&Gpu<'_>)) -> Schedule {
    let (schedule, _capture) = (RefCell::new(schedule), PanicCapture::new());
    let result = panic::catch_unwind(AssertUnwindSafe(|| {
        test(&Gpu::new(checker, &schedule, &Arc::new(())))
    }));
    let mut schedule = schedule.into_inner();
    if let (Err(payload), None) = (result, &schedule.fault) {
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
