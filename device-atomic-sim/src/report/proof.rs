//! Reports of launches whose executions cannot all be tried.

use super::{FaultKind, Report};
use crate::schedule::{MAX_CHOICES, MAX_SEQ_CST, Obstacle};
use crate::{Grid, Site};

pub(crate) fn unprovable(grid: &Grid, (obstacle, site): (Obstacle, Site)) -> Report {
    let plain_wait = grid.scene.language().pick(
        "wait with `wait_until` or `try_wait_until`, which each count as one wait",
        "in the build that is checked, have a spin loop neither count its rounds nor give up",
    );
    let report = |why: String, label| {
        let report = Report::new(FaultKind::OverBudget, format!("over budget: {why}"));
        report.at(grid.scene.place(site), label)
    };
    match obstacle {
        Obstacle::TooManyChoices => {
            report(format!("one run has {MAX_CHOICES} choices"), "the last was here")
                .note(
                    "each atomic read is a choice, and a loop that counts its polls never repeats",
                )
                .help("use two or three threads that each make a few atomic accesses")
                .help(plain_wait)
        }
        Obstacle::TooManySeqCst => {
            report(format!("a launch has {MAX_SEQ_CST} SeqCst operations"), "it had come this far")
                .help("use two or three threads that each make a few atomic accesses")
        }
        Obstacle::NotAWait => report(
            "a loop was taken for a wait, and ended by itself".into(),
            "this read the same value again",
        )
        .note("the executions that follow from such an end were not tried")
        .help(plain_wait),
    }
}

/// A run of an exhaustive search has reached a limit of the memory model.
pub fn limited() -> Report {
    Report::new(FaultKind::OverBudget, "over budget: a cell has more writes than the model keeps")
        .help("use two or three threads that each make a few atomic accesses")
}
