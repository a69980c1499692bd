//! The depth-first search over runs. Each run repeats the choices of the last, up to the deepest one
//! that has an option left.

use super::Exhaustive;
use crate::schedule::Scheduler;
use crate::{FaultKind, Report, Settings};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A run gives up at this many choices. Each atomic read is one.
pub const MAX_CHOICES: usize = 1 << 14;

struct Choice {
    /// The option that this run takes. One past the last means that the step is postponed.
    taken: u32,
    options: u32,
    /// Whether some run has shown that postponing the step can lead to another execution.
    may_postpone: bool,
}

/// The choices of the current run.
#[derive(Default)]
pub(super) struct Path {
    choices: Vec<Choice>,
    /// How many of them the run has made.
    pub depth: usize,
    /// Whether the run has turned out to add nothing to the others.
    pub is_redundant: bool,
    /// Whether the run has met other choices than the one that it repeats.
    pub has_diverged: bool,
}

impl Path {
    /// Returns one of the `options`, or `None` to postpone the step.
    pub fn choose(&mut self, options: usize) -> Option<usize> {
        let options = options as u32;
        let choice = self.next(|| Choice { taken: 0, options, may_postpone: false });
        let (taken, is_same) = (choice.taken, choice.options == options);
        self.has_diverged |= !is_same;
        (taken < options).then_some(taken as usize)
    }

    /// Returns what `find` returned in the first run that came here. Use it for an answer that might
    /// differ between runs, although both answers are right.
    pub fn recall(&mut self, find: impl FnOnce() -> Option<usize>) -> Option<usize> {
        let taken = || find().map_or(0, |found| found as u32 + 1);
        let choice = self.next(|| Choice { taken: taken(), options: 0, may_postpone: false });
        let (taken, is_same) = (choice.taken as usize, choice.options == 0);
        self.has_diverged |= !is_same;
        taken.checked_sub(1).filter(|_| is_same)
    }

    pub fn allow_postponing(&mut self, depth: usize) {
        let choice = &mut self.choices[depth];
        choice.may_postpone = choice.options > 0;
    }

    fn next(&mut self, new: impl FnOnce() -> Choice) -> &Choice {
        if self.depth == self.choices.len() {
            self.choices.push(new());
        }
        self.depth += 1;
        &self.choices[self.depth - 1]
    }

    /// Moves on to the next run, and returns whether there is one.
    fn advance(&mut self) -> bool {
        (self.depth, self.is_redundant) = (0, false);
        while let Some(Choice { taken, options, may_postpone }) = self.choices.last_mut() {
            *taken += 1;
            if *taken < *options + u32::from(*may_postpone) {
                return true;
            }
            self.choices.pop();
        }
        false
    }
}

/// A path that the search shares with each launch's scheduler, which may be on another OS thread.
#[derive(Clone, Default)]
pub(super) struct SharedPath(Arc<Mutex<Path>>);

impl SharedPath {
    pub fn get(&self) -> MutexGuard<'_, Path> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A search of all the executions of a test, which may make several launches.
#[derive(Default)]
pub struct Search {
    path: SharedPath,
    /// The runs so far.
    pub runs: u64,
    /// Those of them that were not redundant.
    pub executions: u64,
}

impl Search {
    /// Begins the run's next launch. Each scheduler that the result makes starts from this point.
    pub fn launch(&self) -> impl Fn() -> Box<dyn Scheduler> + use<> {
        let path = self.path.clone();
        let (depth, is_redundant) = (self.depth(), self.is_redundant());
        move || {
            let mut start = path.get();
            (start.depth, start.is_redundant) = (depth, is_redundant);
            Box::new(Exhaustive::new(path.clone(), is_redundant))
        }
    }

    /// Whether the current run has turned out to add nothing. It is still one that the model allows.
    pub fn is_redundant(&self) -> bool {
        self.path.get().is_redundant
    }

    /// Starts the current run again.
    pub fn rewind(&self) {
        let mut path = self.path.get();
        (path.depth, path.is_redundant) = (0, false);
    }

    /// Ends a run that had no fault, and returns whether another is needed.
    ///
    /// # Errors
    ///
    /// If the test did not do the same as before.
    pub fn advance(&mut self) -> Result<bool, Report> {
        let mut path = self.path.get();
        if path.has_diverged || path.depth < path.choices.len() {
            let title = "cannot search every execution: the runs of this test differ";
            return Err(Report::new(FaultKind::Refused, title)
                .note("a run repeated the choices of an earlier one, and its kernels did something else")
                .help("make the data afresh in each run, with no random seed, clock or other OS thread"));
        }
        self.runs += 1;
        self.executions += u64::from(!path.is_redundant);
        Ok(path.advance())
    }

    /// The report of a search that is given up before its end.
    pub fn over_budget(&self, settings: &Settings) -> Report {
        let Self { runs, executions, .. } = self;
        let more = (settings.spell)("schedules", runs.saturating_mul(10));
        Report::new(FaultKind::OverBudget, "over budget: the launch has too many executions to try")
            .note(format!(
                "{runs} runs tried {executions} of them and found no fault, which proves nothing"
            ))
            .help("use two or three threads that each make a few atomic accesses")
            .help(format!("or allow more runs, as with {more}"))
    }

    fn depth(&self) -> usize {
        self.path.get().depth
    }
}
