//! A fault, as a test gets it.

use super::FaultKind;
use super::checker::SEED_VARIABLE;
use core::fmt::{self, Formatter};
use device_atomic_sim::Report;
use std::format;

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
pub struct Fault {
    report: Report,
    seed: u64,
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
        self.report.kind()
    }

    /// The seed of the schedule that showed the fault. A checker with this seed runs it first.
    ///
    /// An [exhaustive](super::Checker::exhaustive) check has no seed, so this is 0. It finds the same
    /// fault each time.
    ///
    /// ```
    /// # use device_atomic::sim::Checker;
    /// let fault = Checker::new().seed(7).run(|_| panic!()).unwrap_err();
    /// assert_eq!(fault.seed(), 7);
    /// ```
    pub fn seed(&self) -> u64 {
        self.seed
    }

    pub(super) fn new(mut report: Report, seed: Option<u64>) -> Self {
        if let Some(seed) = seed.filter(|_| report.kind() != FaultKind::Refused) {
            report = report.note(format!("to replay this schedule, set {SEED_VARIABLE}={seed}"));
        }
        Self { report, seed: seed.unwrap_or(0) }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.report, f)
    }
}

impl fmt::Debug for Fault {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.report, f)
    }
}

impl core::error::Error for Fault {}
