//! The result of a whole check, as an exit code, as text and as JSON.

use crate::options::Options;
use crate::run::Run;
use crate::tally::Tally;
use device_atomic_sim::{FaultKind, Report};
use indicatif::HumanCount;
use serde_json::{Value, json};
use std::env;
use std::io::{self, IsTerminal, Write};

/// The exit code.
#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Pass = 0,
    Fault = 1,
    Unchecked = 2,
}

impl Verdict {
    pub fn of(report: &Report) -> Self {
        match report.kind() {
            FaultKind::OverBudget | FaultKind::StackOverflow | FaultKind::Refused => {
                Self::Unchecked
            }
            _ => Self::Fault,
        }
    }
}

/// A kind as suppressions and JSON name it.
pub fn kind_name(kind: FaultKind) -> &'static str {
    match kind {
        FaultKind::DataRace => "data-race",
        FaultKind::NarrowScope => "narrow-scope",
        FaultKind::Hang => "hang",
        FaultKind::InvalidAccess => "invalid-access",
        FaultKind::MisusedMemory => "misused-memory",
        FaultKind::Panic => "failure",
        FaultKind::OverBudget => "over-budget",
        FaultKind::StackOverflow => "stack-overflow",
        _ => "refused",
    }
}

#[derive(Default)]
pub struct Summary {
    pub schedules: u64,
    /// The number of executions, if an exhaustive search has tried them all.
    pub executions: Option<u64>,
    pub tally: Tally,
    /// The last run's seed, and its output if that was not shown.
    seed: u64,
    output: Vec<u8>,
}

impl Summary {
    pub fn refused(report: Report) -> Self {
        Self { tally: Tally { report: Some(report), ..Tally::default() }, ..Self::default() }
    }

    pub fn add(&mut self, run: Run) {
        self.schedules += 1;
        self.tally.append(run.tally);
        (self.seed, self.output) = (run.seed, run.output);
    }

    pub fn is_over(&self) -> bool {
        self.tally.report.is_some()
    }

    pub fn verdict(&self) -> Verdict {
        self.tally.report.as_ref().map_or(Verdict::Pass, Verdict::of)
    }

    /// The report that ended the check, with the way to see it again if the schedule may matter.
    fn report(&self, options: &Options) -> Option<Report> {
        let report = self.tally.report.clone()?;
        if report.kind() == FaultKind::Refused && self.schedules <= 1 {
            return Some(report);
        }
        Some(report.note(format!("replay it with `{}`", options.replay(self.seed))))
    }

    /// Everything goes to the standard error, so that the standard output is the program's alone.
    pub fn print(&self, options: &Options) -> io::Result<()> {
        let mut out = io::stderr().lock();
        let color = out.is_terminal() && env::var_os("NO_COLOR").is_none_or(|it| it.is_empty());
        let run =
            format!("{} {}", if options.exhaustive { "in run" } else { "with seed" }, self.seed);
        if !self.output.is_empty() {
            writeln!(out, "device-atomic-check: {run}, the program printed:")?;
            out.write_all(self.output.trim_ascii_end())?;
            writeln!(out, "\n")?;
        }
        for report in self.tally.warnings.values().chain(&self.report(options)) {
            writeln!(out, "{}\n", report.render(color).trim_end())?;
        }
        let Tally { launches, instructions, .. } = self.tally;
        let mut tried = format!(
            "{}, with {} of {} and {}",
            count(self.schedules, "schedule", "s"),
            count(launches, "launch", "es"),
            count(self.tally.kernels.len() as u64, "kernel", "s"),
            count(instructions, "instruction", "s"),
        );
        let extras =
            [(&self.tally.warnings, "warning"), (&self.tally.suppressed, "suppressed report")];
        for (reports, noun) in extras.into_iter().filter(|(reports, _)| !reports.is_empty()) {
            tried += &format!("; {}", count(reports.len() as u64, noun, "s"));
        }
        if self.tally.limited > 0 {
            tried += &format!(
                "; {} met a limit of the model",
                count(self.tally.limited, "launch", "es")
            );
        }
        match self.verdict() {
            Verdict::Pass if launches == 0 => {
                writeln!(out, "device-atomic-check: no kernel was launched")
            }
            Verdict::Pass => match self.executions.map(|all| count(all, "execution", "s")) {
                Some(all) => writeln!(
                    out,
                    "device-atomic-check: proved for this launch: no fault in its {all}"
                ),
                None => writeln!(out, "device-atomic-check: no fault in {tried}"),
            },
            Verdict::Fault => {
                writeln!(out, "device-atomic-check: a fault, {run}")
            }
            Verdict::Unchecked => {
                writeln!(out, "device-atomic-check: the program could not be checked")
            }
        }
    }

    pub fn json(&self, options: &Options) -> Value {
        let tally = &self.tally;
        json!({
            "verdict": (["pass", "fault", "unchecked"][self.verdict() as usize]),
            "command": options.words().collect::<Vec<_>>(),
            "schedules": self.schedules,
            "proved_executions": self.executions,
            "launches": tally.launches,
            "instructions": tally.instructions,
            "steps": tally.steps,
            "limited_launches": tally.limited,
            "kernels": tally.kernels,
            "seed": (self.is_over() && !options.exhaustive).then_some(self.seed),
            "report": self.report(options).as_ref().map(json),
            "warnings": tally.warnings.values().map(json).collect::<Vec<_>>(),
            "suppressed": tally.suppressed.values().map(json).collect::<Vec<_>>(),
        })
    }
}

fn json(report: &Report) -> Value {
    let labels = report.labels().iter().map(|(place, text)| {
        json!({ "file": &*place.file, "line": place.line, "column": place.column, "text": text })
    });
    let footers =
        report.footers().iter().map(|(level, text)| json!({ "level": level, "text": text }));
    json!({
        "kind": kind_name(report.kind()),
        "title": report.title(),
        "labels": labels.collect::<Vec<_>>(),
        "footers": footers.collect::<Vec<_>>(),
        "rendered": report.render(false),
    })
}

fn count(number: u64, noun: &str, plural: &str) -> String {
    format!("{} {noun}{}", HumanCount(number), if number == 1 { "" } else { plural })
}
