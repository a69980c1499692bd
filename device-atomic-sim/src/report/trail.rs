//! What a thread did lately, kept only to explain a fault.

use super::advice::{Advice, Link};
use super::{Report, Scene, Unstarted, bits};
use crate::grid::{Grid, Slot};
use crate::model::{Access, History, Thread};
use crate::topology::Topology;

/// The most links, and the most stale reads, that a thread keeps.
const MAX_KEPT: usize = 4;

/// The most stale reads that a report shows.
const MAX_SHOWN: usize = 3;

/// An access that did not use the latest write.
#[derive(Clone, Copy)]
struct Stale {
    address: u64,
    access: Access,
    found: u128,
    missed: Access,
    latest: u128,
    /// Whether the missed write is an update that took effect after this access.
    is_overtaken: bool,
}

#[derive(Default)]
pub(crate) struct Trail {
    /// The last read at each place in the source of another thread's write, latest last.
    links: Vec<Link>,
    /// The stale accesses that no later one to the same cell has made up for.
    stale: Vec<Stale>,
    acquire_fence: Option<Access>,
}

impl Trail {
    /// Notes an `access` to the write at `index` of the cell at `address`.
    pub fn note_access(&mut self, address: u64, access: &Access, history: &History, index: usize) {
        let (write, latest) = (&history.writes[index], history.writes.back());
        self.stale.retain(|stale| stale.address != address);
        if let Some(latest) = latest.filter(|_| index + 1 < history.writes.len()) {
            let missed = latest.by.expect("only the oldest write has no writer");
            let (found, is_overtaken, latest) =
                (write.value, latest.pending.is_some(), latest.value);
            if found != latest || access.kind.writes() {
                push(
                    &mut self.stale,
                    Stale { address, access: *access, found, missed, latest, is_overtaken },
                );
            }
        }
        if let Some(by) =
            write.by.filter(|by| access.kind.reads() && by.thread() != access.thread())
        {
            self.links.retain(|link| link.read.site != access.site);
            push(
                &mut self.links,
                Link { write: by, read: *access, releases: write.releases.clone() },
            );
        }
    }

    pub fn note_fence(&mut self, fence: Access) {
        if fence.acquires() {
            self.acquire_fence = Some(fence);
        }
    }

    /// What this trail's `thread` could change, so that `earlier` would happen before `later`.
    pub fn advice(
        &self,
        thread: &Thread,
        [earlier, later]: [&Access; 2],
        topology: &Topology,
    ) -> Option<(u8, Advice)> {
        let between = |link: &&Link| {
            earlier.epoch.time < link.write.epoch.time && link.read.epoch.time < later.epoch.time
        };
        let fence = self.acquire_fence.filter(|fence| fence.epoch.time < later.epoch.time);
        let advise = |link: &Link| link.advice(thread, fence, [earlier, later], topology);
        self.links.iter().filter(between).filter_map(advise).max_by_key(|(rank, _)| *rank)
    }

    /// The stale accesses of this trail's `thread`, latest first.
    pub fn stale_reads(&self, thread: &Thread, scene: &Scene) -> impl Iterator<Item = StaleRead> {
        self.stale.iter().rev().map(move |&stale| {
            let advice = self.advice(thread, [&stale.missed, &stale.access], &scene.topology);
            StaleRead { stale, advice: advice.map(|(_, advice)| advice), scene: scene.clone() }
        })
    }
}

fn push<T>(list: &mut Vec<T>, item: T) {
    if list.len() == MAX_KEPT {
        list.remove(0);
    }
    list.push(item);
}

/// A stale access, with all that a report says of it.
#[derive(Clone)]
pub(crate) struct StaleRead {
    stale: Stale,
    advice: Option<Advice>,
    scene: Scene,
}

/// What happened in a launch that may explain a later panic or a wrong result.
#[derive(Clone, Default)]
pub struct Clues {
    /// A few stale accesses, from different places in the source. Those with advice come first.
    stale: Vec<StaleRead>,
    /// Set if a thread polled in a wait with a limit, while some blocks could not start.
    pub(crate) unstarted: Option<Unstarted>,
}

impl Clues {
    /// The clues to a panic of the thread in `slot`.
    pub fn of_thread(grid: &Grid, slot: Slot) -> Self {
        let mut clues = Self { stale: Vec::new(), unstarted: grid.clues.unstarted };
        let task = &grid.tasks[slot];
        clues.extend(task.trail.stale_reads(&task.thread, grid.scene()));
        if clues.is_empty() {
            // The thread may have been given a value that another one read.
            clues.append(&grid.clues);
            let tasks = grid.tasks.iter();
            clues.extend(tasks.flat_map(|task| task.trail.stale_reads(&task.thread, grid.scene())));
        }
        clues
    }

    /// Drops the stale accesses that no flag links to the write that they missed.
    #[cfg(feature = "ptx")]
    pub(crate) fn only_with_advice(mut self) -> Self {
        self.stale.retain(|read| read.advice.is_some());
        self
    }

    /// Adds the clues of another launch.
    pub fn append(&mut self, other: &Self) {
        self.extend(other.stale.iter().cloned());
        self.unstarted = self.unstarted.or(other.unstarted);
    }

    /// Adds them to the `report` of a fault that they may have caused.
    pub fn explain(&self, mut report: Report) -> Report {
        if let Some(unstarted) = self.unstarted {
            report = unstarted.explain(report.note("a thread polled in a wait that has a limit"));
        }
        for StaleRead { stale, scene, .. } in &self.stale {
            let (access, missed) = (&stale.access, &stale.missed);
            let (found, latest) = (bits(stale.found), bits(stale.latest));
            let [did, other] = match access.kind.writes() {
                true if stale.is_overtaken => {
                    [format!(", found {found}"), ", ran first, but took effect later".into()]
                }
                true => {
                    [", took effect too early", ", ran first, but overwrote it"].map(String::from)
                }
                false => [
                    format!(", read the stale value {found}"),
                    format!(", had already written {latest}"),
                ],
            };
            report = scene.label(report, access, ["this", &did]);
            report = scene.label(report, missed, ["this", &other]);
        }
        let Some(StaleRead { stale, advice, scene }) = self.stale.first() else { return report };
        report = report.note("an access need not see a write that does not happen before it");
        if let Some(advice) = advice {
            return advice.explain(report, scene);
        }
        let distance = scene.topology.distance(stale.access.thread(), stale.missed.thread());
        let rust = format!(
            "if it must, order the two with a barrier, or with Release and Acquire at \
             {distance:?} scope;\nthreads that each store and then load need SeqCst"
        );
        let cuda = "if it must, order the two with `__syncwarp()` or `__syncthreads()`, or with a \
                    flag and `__threadfence()` on both sides";
        report.help(scene.language().pick(&*rust, cuda))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.stale.is_empty()
    }

    pub(crate) fn extend(&mut self, reads: impl IntoIterator<Item = StaleRead>) {
        for read in reads {
            let is_same = |old: &StaleRead| old.stale.access.site == read.stale.access.site;
            match self.stale.iter().position(is_same) {
                Some(old) if self.stale[old].advice.is_none() => self.stale[old] = read,
                Some(_) => {}
                None => self.stale.push(read),
            }
            self.stale.sort_by_key(|read| read.advice.is_none());
            self.stale.truncate(MAX_SHOWN);
        }
    }
}
