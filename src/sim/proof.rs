//! An exhaustive check's loop over runs.

use super::checker::Checker;
use super::gpu::Gpu;
use super::schedule::{Choices, Form};
use super::search::Runner;
use super::{Fault, FaultKind, Summary};
use core::cell::RefCell;
use device_atomic_sim::schedule::Search;
use device_atomic_sim::{Report, report};
use std::format;
use std::rc::Rc;

/// Unless the checker gives a number of runs, a search is over budget after this many steps.
const MOST_STEPS: u64 = 20_000_000;

/// Tries every execution of `test`: first with its kernels as PTX, if any has some, and then from source.
///
/// One search of both would have to try each execution of the source with each one of the PTX.
pub fn prove(checker: &Checker, test: &mut dyn FnMut(&Gpu<'_>)) -> Result<Summary, Fault> {
    let mut runner = Runner::new(checker, test);
    let mut result = search(&mut runner, Form::Compiled);
    // As in a sampled schedule, the source's report says more, if it is safe to run the source.
    let is_unsafe =
        |it: &Report| matches!(it.kind(), FaultKind::InvalidAccess | FaultKind::StackOverflow);
    if runner.summary.compiled > 0 && !result.as_ref().is_err_and(is_unsafe) {
        result = match (search(&mut runner, Form::Source), result) {
            (Err(source), Err(compiled)) if source.kind() == FaultKind::OverBudget => Err(compiled),
            (source, compiled) => source.and(compiled),
        };
    }
    result.map_err(|report| Fault::new(report, None))?;
    Ok(Summary { planned: runner.summary.schedules, is_proof: true, ..runner.summary })
}

fn search(runner: &mut Runner<'_>, form: Form) -> Result<(), Report> {
    let (shared, checker) = (Rc::<RefCell<Search>>::default(), runner.checker);
    let start = runner.work();
    loop {
        let result = runner.run(Choices::Searched(shared.clone(), form));
        let search = &mut *shared.borrow_mut();
        result.map_err(|report| match report.kind() {
            FaultKind::Refused | FaultKind::OverBudget => report,
            _ => report.note(format!("this is run {} of an exhaustive search", search.runs + 1)),
        })?;
        if runner.summary.limited > 0 {
            return Err(report::limited());
        }
        runner.summary.schedules += u32::from(!search.is_redundant());
        if !search.advance()? {
            return Ok(());
        }
        let is_spent = match checker.schedules {
            Some(runs) => search.runs >= runs.into(),
            None => runner.work() - start >= MOST_STEPS,
        };
        if is_spent {
            return Err(search.over_budget(&checker.settings));
        }
    }
}
