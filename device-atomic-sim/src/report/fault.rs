//! What a report of a fault holds.

use crate::Place;
use core::fmt::{self, Formatter};

/// What kind of fault was found.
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
    /// Memory was used before it was written, or a cell is not where its user may have it.
    MisusedMemory,
    /// A compiled kernel made an access that is out of bounds, misaligned, or after a free.
    InvalidAccess,
    /// A launch took more steps or memory than its settings allow.
    OverBudget,
    /// A thread took more stack than its settings allow.
    StackOverflow,
    /// A launch or a setting is past one of the simulator's limits, or a kernel reached an
    /// instruction that it does not know.
    Refused,
}

/// What the simulator found wrong. `Display` and `Debug` both print the whole report.
#[derive(Clone, PartialEq, Eq)]
pub struct Report(Box<Parts>);

#[derive(Clone, PartialEq, Eq)]
struct Parts {
    kind: FaultKind,
    is_warning: bool,
    title: String,
    labels: Vec<(Place, String)>,
    footers: Vec<(&'static str, String)>,
}

impl Report {
    /// An error with only a title.
    pub fn new(kind: FaultKind, title: impl Into<String>) -> Self {
        let (is_warning, labels, footers) = Default::default();
        Self(Box::new(Parts { kind, is_warning, title: title.into(), labels, footers }))
    }

    /// The same report, of something that breaks the model's rules but does no harm.
    #[must_use]
    pub fn warning(mut self) -> Self {
        self.0.is_warning = true;
        self
    }

    /// Adds a `label` that points at `place`.
    #[must_use]
    pub fn at(mut self, place: impl Into<Place>, label: impl Into<String>) -> Self {
        self.0.labels.push((place.into(), label.into()));
        self
    }

    /// Adds a fact.
    #[must_use]
    pub fn note(self, text: impl Into<String>) -> Self {
        self.footer("note", text.into())
    }

    /// Adds a fix.
    #[must_use]
    pub fn help(self, text: impl Into<String>) -> Self {
        self.footer("help", text.into())
    }

    /// What kind of fault it is.
    pub fn kind(&self) -> FaultKind {
        self.0.kind
    }

    /// Whether it is only a warning.
    pub fn is_warning(&self) -> bool {
        self.0.is_warning
    }

    /// The first line.
    pub fn title(&self) -> &str {
        &self.0.title
    }

    /// The places that it points at, the most important first.
    pub fn labels(&self) -> &[(Place, String)] {
        &self.0.labels
    }

    /// Each is "note" or "help", and its text.
    pub fn footers(&self) -> &[(&'static str, String)] {
        &self.0.footers
    }

    fn footer(mut self, level: &'static str, text: String) -> Self {
        if !self.0.footers.iter().any(|footer| footer.1 == text) {
            self.0.footers.push((level, text));
        }
        self
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}\n")
    }
}

impl core::error::Error for Report {}
