//! What has been run, and what it showed.

use crate::options::Options;
use device_atomic_sim::ptx::Outcome;
use device_atomic_sim::{Place, Report};
use std::collections::{BTreeMap, BTreeSet};

/// A report's kind and places. Reports that differ only in their threads and values share it.
type Identity = (&'static str, BTreeSet<(String, u32)>);

/// Of one process, one schedule, or the whole check.
#[derive(Default)]
pub struct Tally {
    pub launches: u64,
    /// The processes that launched a kernel.
    pub processes: u64,
    pub steps: u64,
    pub instructions: u64,
    /// The launches in which a limit of the model may have hidden a fault.
    pub limited: u64,
    pub kernels: BTreeSet<String>,
    pub warnings: BTreeMap<Identity, Report>,
    pub suppressed: BTreeMap<Identity, Report>,
    /// The report that ended it.
    pub report: Option<Report>,

    /// For each process, the labels and footers that may explain the program's own failure.
    pub clues: Vec<Report>,
    /// The last error that a call returned.
    pub last_error: Option<String>,
    /// The call during which a process ended.
    pub unfinished_call: Option<String>,
}

impl Tally {
    /// Counts a launch.
    pub fn count(&mut self, options: &Options, kernel: &str, outcome: &Outcome) {
        (self.launches, self.processes) = (self.launches + 1, 1);
        self.steps += outcome.steps;
        self.instructions += outcome.instructions;
        self.limited += u64::from(outcome.is_limited);
        self.kernels.insert(kernel.into());
        for warning in &outcome.warnings {
            if !self.suppress(options, warning) {
                self.warnings.entry(identity(warning)).or_insert_with(|| warning.clone());
            }
        }
    }

    /// Whether `report` is suppressed. If so, it is kept as that.
    pub fn suppress(&mut self, options: &Options, report: &Report) -> bool {
        let is_suppressed = options.suppresses(report);
        if is_suppressed {
            self.suppressed.entry(identity(report)).or_insert_with(|| report.clone());
        }
        is_suppressed
    }

    /// Adds a `later` one. The earlier of two like reports is kept.
    pub fn append(&mut self, later: Self) {
        self.launches += later.launches;
        self.processes += later.processes;
        self.steps += later.steps;
        self.instructions += later.instructions;
        self.limited += later.limited;
        self.kernels.extend(later.kernels);
        let maps = [(&mut self.warnings, later.warnings), (&mut self.suppressed, later.suppressed)];
        for (ours, theirs) in maps {
            for (identity, report) in theirs {
                ours.entry(identity).or_insert(report);
            }
        }
        self.report = self.report.take().or(later.report);
        self.clues.extend(later.clues);
        self.last_error = later.last_error.or(self.last_error.take());
        self.unfinished_call = later.unfinished_call.or(self.unfinished_call.take());
    }
}

fn identity(report: &Report) -> Identity {
    let line = |(place, _): &(Place, String)| (place.file.to_string(), place.line);
    (crate::verdict::kind_name(report.kind()), report.labels().iter().map(line).collect())
}
