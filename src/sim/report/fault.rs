//! A fault, and how it is printed.

use crate::sim::checker::SEED_VARIABLE;
use core::fmt::{self, Formatter};
use core::panic::Location;
use std::borrow::ToOwned;
use std::boxed::Box;
use std::string::{String, ToString};
use std::vec::Vec;
use std::{env, fs};

/// What kind of [`Fault`] was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FaultKind {
    /// Two atomics conflict, neither happens before the other, and one's scope leaves out the
    /// other's thread.
    NarrowScope,
    /// Two accesses conflict, neither happens before the other, and one is not atomic.
    DataRace,
    /// A kernel or the test panicked. A missing ordering shows as this: a load returns an old value,
    /// and an assertion fails.
    Panic,
    /// Threads wait for something that cannot happen, or are at collectives that do not match.
    Hang,
    /// Shared memory was read before it was written, or a cell is not where its user may have it.
    MisusedMemory,
    /// A launch took more [steps](crate::sim::Checker::steps) or
    /// [memory](crate::sim::Checker::memory) than it may.
    OverBudget,
    /// A thread took more [stack](crate::sim::Checker::stack_size) than it may.
    StackOverflow,
    /// A launch or a setting is past one of the simulator's limits.
    Refused,
}

/// What the simulator found wrong. `Display` and `Debug` both print the whole report.
///
/// ```
/// use device_atomic::sim::{Checker, FaultKind};
///
/// let fault = Checker::new().run(|_| panic!("out of cheese")).unwrap_err();
/// assert_eq!(fault.kind(), FaultKind::Panic);
/// assert!(fault.to_string().contains("out of cheese"));
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Fault(Box<Report>);

#[derive(Clone, PartialEq, Eq)]
struct Report {
    kind: FaultKind,
    title: String,
    labels: Vec<(Place, String)>,
    /// Each is a "note" or a "help", and its text.
    footers: Vec<(&'static str, String)>,
    seed: u64,
}

/// A place in the user's source.
#[derive(Clone, PartialEq, Eq)]
pub struct Place {
    file: String,
    line: u32,
    column: u32,
}

impl From<&Location<'_>> for Place {
    fn from(location: &Location<'_>) -> Self {
        Self { file: location.file().to_owned(), line: location.line(), column: location.column() }
    }
}

impl Place {
    /// The text of the line. Paths start at the workspace, and tests run in a package within it.
    fn source(&self) -> Option<String> {
        let here = env::current_dir().ok()?;
        let text = here.ancestors().find_map(|root| fs::read_to_string(root.join(&self.file)).ok());
        Some(text?.lines().nth(self.line.checked_sub(1)? as usize)?.replace('\t', " "))
    }
}

impl Fault {
    /// What kind of fault it is.
    ///
    /// ```
    /// # use device_atomic::sim::{Checker, FaultKind};
    /// let fault = Checker::new().warp_width(48).run(|_| {}).unwrap_err();
    /// assert_eq!(fault.kind(), FaultKind::Refused);
    /// ```
    pub fn kind(&self) -> FaultKind {
        self.0.kind
    }

    /// The seed of the schedule that showed the fault. A checker with this seed runs it first.
    ///
    /// ```
    /// # use device_atomic::sim::Checker;
    /// let fault = Checker::new().seed(7).run(|_| panic!()).unwrap_err();
    /// assert_eq!(fault.seed(), 7);
    /// ```
    pub fn seed(&self) -> u64 {
        self.0.seed
    }

    pub(in crate::sim) fn new(kind: FaultKind, title: impl Into<String>) -> Self {
        let (labels, footers, seed) = Default::default();
        Self(Box::new(Report { kind, title: title.into(), labels, footers, seed }))
    }

    pub(in crate::sim) fn at(mut self, place: impl Into<Place>, label: impl Into<String>) -> Self {
        self.0.labels.push((place.into(), label.into()));
        self
    }

    pub(in crate::sim) fn note(self, text: impl Into<String>) -> Self {
        self.footer("note", text.into())
    }

    pub(in crate::sim) fn help(self, text: impl Into<String>) -> Self {
        self.footer("help", text.into())
    }

    pub(in crate::sim) fn with_seed(mut self, seed: u64) -> Self {
        self.0.seed = seed;
        self
    }

    fn footer(mut self, level: &'static str, text: String) -> Self {
        if !self.0.footers.iter().any(|footer| footer.1 == text) {
            self.0.footers.push((level, text));
        }
        self
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Report { kind, title, labels, footers, seed } = &*self.0;
        let width = labels.iter().map(|label| label.0.line.to_string().len()).max().unwrap_or(1);
        let margin = " ".repeat(width);
        write!(f, "error: {title}")?;
        let mut last = None;
        for (place, label) in labels {
            let Place { file, line, column } = place;
            let source = place.source();
            if last != Some(place) {
                let arrow = if last.is_none() { "-->" } else { ":::" };
                write!(f, "\n{margin}{arrow} {file}:{line}:{column}\n{margin} |")?;
                if let Some(source) = &source {
                    write!(f, "\n{line:>width$} | {source}")?;
                }
            }
            let (indent, marks) = source.map_or((0, 1), |source| underline(&source, *column));
            write!(f, "\n{margin} | {:indent$}{} {label}", "", "^".repeat(marks))?;
            last = Some(place);
        }
        if last.is_some() {
            write!(f, "\n{margin} |")?;
        }
        for (level, text) in footers {
            let text = text.replace('\n', &std::format!("\n{margin}         "));
            write!(f, "\n{margin} = {level}: {text}")?;
        }
        if *kind != FaultKind::Refused {
            write!(f, "\n{margin} = note: to replay this schedule, set {SEED_VARIABLE}={seed}")?;
        }
        Ok(())
    }
}

/// Where the name at `column` of `source` starts, and its length.
fn underline(source: &str, column: u32) -> (usize, usize) {
    let start = column.saturating_sub(1) as usize;
    let name = source.chars().skip(start).take_while(|&c| c.is_alphanumeric() || "_:!".contains(c));
    (start, name.collect::<String>().trim_end_matches(':').chars().count().max(1))
}

impl fmt::Debug for Fault {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}\n")
    }
}

impl core::error::Error for Fault {}
