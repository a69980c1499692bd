//! What a check that found no fault has tried.

use core::fmt;
use device_atomic_sim::model::{MAX_HEADS, MAX_WRITES};

/// How much a check that found no fault has tried. `Display` says it in a sentence or two.
///
/// ```
/// # use device_atomic::sim::Checker;
/// let summary = Checker::new().schedules(3).run(|_| {})?;
/// assert_eq!(summary.to_string(), "no fault in 3 schedules, of 0 steps in all");
/// # Ok::<(), device_atomic::sim::Fault>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The number of schedules that ran. In an exhaustive check, it is the number of executions.
    pub schedules: u32,
    /// The number that was meant to run. A check of a large launch with default settings stops early.
    pub planned: u32,
    /// The accesses, fences, collectives and ends of threads, in all the schedules.
    pub steps: u64,
    /// The number of schedules that reached a limit of the memory model, and so may have missed a
    /// fault. One cell keeps 65,536 writes, or fewer if [memory](super::Checker::memory) is short,
    /// and one release sequence tells 4,096 releases apart.
    pub limited: u32,
    /// The launches that also ran as PTX, in all the schedules.
    pub compiled: u64,
    /// Whether the check was [exhaustive](super::Checker::exhaustive), and so tried every execution.
    pub is_proof: bool,
}

impl Summary {
    pub(super) const EMPTY: Self =
        Self { schedules: 0, planned: 0, steps: 0, limited: 0, compiled: 0, is_proof: false };

    /// Whether every planned schedule ran, and none reached a limit of the memory model. If not, the
    /// check has printed this summary to standard error, where `cargo test` shows it.
    ///
    /// ```
    /// # use device_atomic::sim::Checker;
    /// assert!(Checker::new().run(|_| {})?.is_complete());
    /// # Ok::<(), device_atomic::sim::Fault>(())
    /// ```
    pub fn is_complete(&self) -> bool {
        self.schedules == self.planned && self.limited == 0
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { schedules, planned, steps, limited, compiled, is_proof } = *self;
        let plural = if schedules == 1 { "" } else { "s" };
        if is_proof {
            let forms = if compiled > 0 { ", from source and as PTX" } else { "" };
            return match schedules {
                1 => write!(f, "proved for this launch: no fault in its one execution"),
                _ => write!(
                    f,
                    "proved for this launch: no fault in any of its {schedules} executions{forms}"
                ),
            };
        }
        write!(f, "no fault in {schedules} schedule{plural}, of {steps} steps in all")?;
        if compiled > 0 {
            write!(f, ", with {compiled} of the launches also run as PTX")?;
        }
        if schedules < planned {
            write!(
                f,
                "; it stopped short of {planned} to save time, so use a smaller launch, or ask for \
                 more with `Checker::schedules`"
            )?;
        }
        if limited > 0 {
            write!(
                f,
                "; {limited} of the schedules may have missed a fault, because a cell had more \
                 writes than are kept (at most {MAX_WRITES}), or more than {MAX_HEADS} releases of \
                 mixed scopes in a row, so check a smaller input too"
            )?;
        }
        Ok(())
    }
}
