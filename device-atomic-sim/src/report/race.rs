//! Reports of races.

use super::advice::Advice;
use super::{Clues, FaultKind, Report, Scene};
use crate::grid::{Grid, Slot};
use crate::model::{Access, Rules};
use crate::{Language, Scope};

/// The report of a race that the thread in `slot` has just made with its `later` access.
pub fn race(grid: &Grid, slot: Slot, earlier: &Access, later: &Access) -> Report {
    Diagnosis::new(grid, slot, earlier, later).report(grid.scene(), earlier, later)
}

/// Why two accesses are not ordered, as far as that can be told when the later one is made.
#[derive(Clone, Default)]
pub struct Diagnosis {
    advice: Option<Advice>,
    stale: Clues,
    /// Whether only SeqCst fences lie between them.
    is_fenced: bool,
}

impl Diagnosis {
    /// `slot` has just made the `later` access.
    pub fn new(grid: &Grid, slot: Slot, earlier: &Access, later: &Access) -> Self {
        let (topology, task) = (grid.topology(), &grid.tasks[slot]);
        let distance = topology.distance(earlier.thread(), later.thread());
        // One thread often acquires for its whole block, so ask them all. The last best wins.
        let slots = grid.block_of(slot).1.filter(|_| distance > Scope::Block).chain([slot]);
        let advice = slots
            .map(|slot| &grid.tasks[slot])
            .filter_map(|task| task.trail.advice(&task.thread, [earlier, later], topology));
        let advice = advice.max_by_key(|(rank, _)| *rank).map(|(_, advice)| advice);
        // With no flag between them, the thread may have come here because of a stale load.
        let mut stale = Clues::default();
        stale.extend(task.trail.stale_reads(&task.thread, grid.scene()));
        let is_fenced = grid.plan.rules == Rules::Cxx && task.thread.sees(earlier.epoch);
        Self { advice, stale, is_fenced }
    }

    /// The report, for these accesses or for others at the same two places.
    pub fn report(&self, scene: &Scene, earlier: &Access, later: &Access) -> Report {
        let (distance, language) =
            (scene.topology.distance(earlier.thread(), later.thread()), scene.language());
        let is_plain = earlier.kind.is_plain() || later.kind.is_plain();
        let report = match is_plain {
            true => Report::new(FaultKind::DataRace, "data race"),
            false => Report::new(FaultKind::NarrowScope, "the scope of an atomic is too narrow"),
        };
        let apart = match distance {
            Scope::Thread | Scope::Warp => "one warp",
            Scope::Block => "different warps of one block",
            Scope::Cluster => "different blocks of one cluster",
            Scope::Device | Scope::System => "different blocks",
        };
        let report = scene.label(report, later, ["this", ""]);
        let mut report = scene.label(report, earlier, ["races with this", ""]).note(format!(
            "the threads are in {apart}, and neither access happens before the other"
        ));
        if self.is_fenced {
            report = report.note(
                "two SeqCst fences lie between them. That is enough in CUDA, so a port differs \
                 here:\nby C++'s rules a fence releases only through its own thread's later write",
            );
        }

        if !is_plain {
            let named =
                |it: &Access| format!("the {}-scoped {}", scene.term(it.scope), scene.noun(it));
            let which = match [later, earlier].map(|access| access.scope < distance) {
                [true, true] => "both accesses".into(),
                [true, false] => named(later),
                [false, _] => named(earlier),
            };
            return report.help(format!("give {which} {}", language.scope(distance)));
        }
        if let Some(advice) = self.advice {
            return advice.explain(report, scene);
        }
        if distance > Scope::Block && !self.stale.is_empty() {
            return self.stale.explain(report);
        }
        let warp =
            language.pick("a barrier or `lanes.sync()`", "`__syncwarp()` or `__syncthreads()`");
        let report = report.help(match distance {
            Scope::Thread | Scope::Warp => format!("put {warp} between them"),
            Scope::Block => format!("put {} between them", language.barrier()),
            _ if language == Language::Rust => format!(
                "order them with Release and Acquire at {distance:?} scope, or put them in two launches"
            ),
            _ => "order them with a flag and `__threadfence()` on both sides, or put them in two \
                  launches"
                .into(),
        });
        match language == Language::Cuda && scene.place(earlier.site) == scene.place(later.site) {
            true => report
                .help("if several threads update one value, use an atomic such as `atomicAdd`"),
            false => report,
        }
    }
}
