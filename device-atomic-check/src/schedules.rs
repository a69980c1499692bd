//! Running the schedules: the first in the open, and the rest unseen, in parallel if that is safe.

use crate::options::Options;
use crate::run::{Choices, Run, Runner};
use crate::verdict::Summary;
use device_atomic_sim::{FaultKind, Report};
use indicatif::{ProgressBar, ProgressStyle};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc;
use std::thread;

/// By default, schedules are added until about this many instructions have run. A limit on time
/// would make the verdict depend on the machine.
const INSTRUCTIONS: u64 = 100_000_000;
const FEWEST: u64 = 4;
const MOST: u64 = 100;

pub fn run(options: &Options, runner: &Runner<'_>) -> Summary {
    let seed = |index: u64| Choices::Sampled(options.seed.unwrap_or(0).wrapping_add(index));
    let mut summary = Summary::default();
    summary.add(runner.run(seed(0), true));
    if summary.tally.launches == 0 && !options.allow_no_launch {
        summary.tally.report.get_or_insert_with(no_launch);
    }
    if summary.tally.launches == 0 || summary.is_over() {
        return summary;
    }
    let affordable = (INSTRUCTIONS / summary.tally.instructions.max(1)).clamp(FEWEST, MOST);
    let count = options.schedules.unwrap_or(if options.seed.is_some() { 1 } else { affordable });

    // It is drawn only on a terminal.
    let style = ProgressStyle::with_template("schedule {pos} of {len} {wide_bar} {eta} left");
    let bar = ProgressBar::new(count).with_style(style.expect("the template is valid"));
    let run = |index| {
        let run = runner.run(seed(index), false);
        bar.inc(1);
        run
    };
    bar.set_position(1);
    let mut jobs = options.jobs.map(usize::from);
    if jobs.is_none() && count > 1 {
        // Copies of a program that writes files would spoil each other's.
        let second = run(1);
        let cores = thread::available_parallelism().map_or(1, usize::from);
        jobs = Some(if second.is_tidy { cores } else { 1 });
        summary.add(second);
    }
    if !summary.is_over() {
        // Later schedules can take far longer than the first, as when threads spin.
        let budget = if options.schedules.is_some() { u64::MAX } else { INSTRUCTIONS };
        run_rest(&mut summary, (count, budget), jobs.unwrap_or(1), run);
    }
    bar.finish_and_clear();
    summary
}

/// Adds runs to `summary` in the order of their seeds, so that `jobs` does not change the result. It
/// stops at `count` runs, or once it has the fewest and they have taken `budget` instructions.
fn run_rest(
    summary: &mut Summary,
    (count, budget): (u64, u64),
    jobs: usize,
    run: impl Fn(u64) -> Run + Sync,
) {
    let (next, end) = (&AtomicU64::new(summary.schedules), &AtomicU64::new(count));
    let (sender, receiver) = mpsc::channel();
    thread::scope(|scope| {
        for sender in vec![sender; jobs.min(count as usize)] {
            let run = &run;
            scope.spawn(move || {
                let indices = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
                for index in indices.take_while(|&index| index < end.load(Relaxed)) {
                    let run = run(index);
                    if run.tally.report.is_some() {
                        end.fetch_min(index + 1, Relaxed);
                    }
                    let _ = sender.send((index, run));
                }
            });
        }
        let mut early = BTreeMap::new();
        for (index, run) in receiver {
            early.insert(index, run);
            while summary.schedules < end.load(Relaxed)
                && let Some(run) = early.remove(&summary.schedules)
            {
                summary.add(run);
                if summary.schedules >= FEWEST && summary.tally.instructions >= budget {
                    end.store(0, Relaxed);
                }
            }
        }
    });
}

pub fn no_launch() -> Report {
    Report::new(FaultKind::Refused, "the program launched no kernel, so nothing was checked").help(
        "give it input that makes it launch one, and build it with CUDA 12 or 13;\n\
         or pass `--allow-no-launch` if that is expected",
    )
}
