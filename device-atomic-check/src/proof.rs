//! Running the program once for each of its executions.

use crate::options::Options;
use crate::run::{Choices, Runner};
use crate::schedules::no_launch;
use crate::verdict::Summary;
use device_atomic_sim::schedule::Search;
use device_atomic_sim::{FaultKind, Report, report};
use indicatif::ProgressBar;

/// Unless `--schedules` is given, a search is over budget after this many runs or instructions.
const MOST_RUNS: u64 = 10_000;
const MOST_INSTRUCTIONS: u64 = 400_000_000;

pub fn run(options: &Options, runner: &Runner<'_>) -> Summary {
    let (mut summary, mut search) = (Summary::default(), Search::default());
    // It is drawn only on a terminal.
    let spinner = ProgressBar::new_spinner();
    loop {
        let run = runner.run(Choices::Searched(&search), search.runs == 0);
        let processes = run.tally.processes;
        summary.add(run);
        if summary.is_over() {
            break;
        }
        match go_on(options, &summary, &mut search, processes) {
            Ok(true) => spinner.set_message(format!("{} executions so far", search.executions)),
            Ok(false) => {
                summary.executions = Some(search.executions);
                break;
            }
            Err(report) => {
                summary.tally.report = Some(report);
                break;
            }
        }
    }
    spinner.finish_and_clear();
    summary
}

/// Whether another run is needed, after one with no fault in which this many `processes` launched kernels.
fn go_on(
    options: &Options,
    summary: &Summary,
    search: &mut Search,
    processes: u64,
) -> Result<bool, Report> {
    let tally = &summary.tally;
    let refuse = |why: &str, fix: &str| {
        Err(Report::new(FaultKind::Refused, format!("cannot search every execution: {why}"))
            .help(fix))
    };
    if tally.launches == 0 && !options.allow_no_launch {
        return Err(no_launch());
    }
    if processes > 1 {
        return refuse("several processes launch kernels", "check each of them by itself");
    }
    if !tally.warnings.is_empty() || !tally.suppressed.is_empty() {
        // The search orders only atomics, so it would miss the other values that such a race can give.
        return refuse(
            "a race is tolerated",
            "make those accesses atomic, or leave out `--exhaustive`",
        );
    }
    if tally.limited > 0 {
        return Err(report::limited());
    }
    let has_more = search.advance()?;
    let is_spent = match options.schedules {
        Some(runs) => search.runs >= runs,
        None => search.runs >= MOST_RUNS || tally.instructions >= MOST_INSTRUCTIONS,
    };
    if has_more && is_spent { Err(search.over_budget(&options.settings())) } else { Ok(has_more) }
}
