//! The wording of every fault.

mod advice;
mod fault;
mod hang;
mod proof;
mod race;
mod render;
mod trail;

pub use fault::{FaultKind, Report};
pub use hang::{absent_lane, endless_wait, long_poll};
pub use proof::limited;
pub use race::{Diagnosis, race};
pub use trail::Clues;

pub(crate) use hang::{
    Unstarted, deadlock, divergent_barrier, ended_short, mismatched_calls, misused_cluster_barrier,
    out_of_memory, out_of_time, outside_own_mask, over_budget,
};
pub(crate) use proof::unprovable;
pub(crate) use trail::Trail;

use crate::model::{Access, Kind};
use crate::{Language, Place, Site, Sources, Topology};
use std::rc::Rc;

/// What a report needs to name the threads and the places of one launch.
#[derive(Clone)]
pub struct Scene {
    /// How the threads are grouped.
    pub topology: Topology,
    pub(crate) sources: Rc<dyn Sources>,
}

impl Scene {
    /// The place in the user's source.
    pub fn place(&self, site: Site) -> Place {
        self.sources.place(site)
    }

    /// The language to give fixes in.
    pub fn language(&self) -> Language {
        self.sources.language()
    }

    /// As "Acquire load at Block scope, by thread 0 of block 1".
    pub fn describe(&self, access: &Access) -> String {
        let (noun, thread) = (self.noun(access), self.topology.thread_name(access.thread()));
        match access.kind.is_plain() {
            true => format!("{noun}, by {thread}"),
            false => format!("{noun} at {} scope, by {thread}", self.term(access.scope)),
        }
    }

    /// Adds a label for `access` to `report`, with the words `before` and `after` its description.
    pub fn label(&self, report: Report, access: &Access, [before, after]: [&str; 2]) -> Report {
        report.at(self.place(access.site), format!("{before} {}{after}", self.describe(access)))
    }

    /// As "Acquire load".
    fn noun(&self, access: &Access) -> String {
        let (kind, order) =
            access.within.map_or((access.kind, access.order), |order| (Kind::Update, order));
        let name = match kind {
            Kind::PlainRead => return "plain read".into(),
            Kind::PlainWrite => return "plain write".into(),
            Kind::Load => "load",
            Kind::Store => "store",
            Kind::Update => "read-modify-write",
            Kind::FailedExchange => "failed compare-exchange",
            Kind::Fence => "fence",
        };
        format!("{} {name}", self.term(order))
    }

    /// An ordering or a scope, as the language spells it.
    fn term(&self, term: impl core::fmt::Debug) -> String {
        let rust = format!("{term:?}");
        let cuda = rust.replace("Rel", "_rel").replace("Cst", "_cst").to_lowercase();
        self.language().pick(rust, cuda.trim_start_matches('_').into())
    }
}

/// A cell's bits. Large ones are seldom counts, so they are shown in hexadecimal.
pub fn bits(value: u128) -> String {
    if value < 1 << 24 { format!("{value}") } else { format!("{value:#x}") }
}

/// As "1 thread" or "2 threads".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
