//! What a thread did lately, kept only to explain a fault.

use super::advice::{Advice, Link};
use super::{Fault, bits, describe};
use crate::sim::model::{Access, History, Thread};
use crate::sim::topology::Topology;
use std::format;
use std::vec::Vec;

/// The most links, and the most stale reads, that a thread keeps.
const MAX_KEPT: usize = 4;

/// The most stale reads that a report shows.
const MAX_SHOWN: usize = 3;

/// An access that did not use the latest write.
#[derive(Clone, Copy)]
struct Stale {
    address: usize,
    access: Access,
    found: u128,
    missed: Access,
    latest: u128,
}

#[derive(Default)]
pub struct Trail {
    /// The last read at each place in the source of another thread's write, latest last.
    links: Vec<Link>,
    /// The stale accesses that no later one to the same cell has made up for.
    stale: Vec<Stale>,
    acquire_fence: Option<Access>,
}

impl Trail {
    /// Notes an `access` to the write at `index` of the cell at `address`.
    pub fn note_access(
        &mut self,
        address: usize,
        access: &Access,
        history: &History,
        index: usize,
    ) {
        let (write, latest) = (&history.writes[index], history.writes.back());
        self.stale.retain(|stale| stale.address != address);
        if let Some(latest) = latest.filter(|_| index + 1 < history.writes.len()) {
            let missed = latest.by.expect("only the oldest write has no writer");
            let (found, latest) = (write.value, latest.value);
            if found != latest || access.kind.writes() {
                push(&mut self.stale, Stale { address, access: *access, found, missed, latest });
            }
        }
        if let Some(by) =
            write.by.filter(|by| access.kind.reads() && by.thread() != access.thread())
        {
            self.links.retain(|link| !core::ptr::eq(link.read.site, access.site));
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
    pub fn stale_reads(
        &self,
        thread: &Thread,
        topology: &Topology,
    ) -> impl Iterator<Item = StaleRead> {
        self.stale.iter().rev().map(move |&stale| {
            let advice = self.advice(thread, [&stale.missed, &stale.access], topology);
            StaleRead { stale, advice: advice.map(|(_, advice)| advice), topology: *topology }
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
#[derive(Clone, Copy)]
pub struct StaleRead {
    stale: Stale,
    advice: Option<Advice>,
    topology: Topology,
}

/// A few stale accesses, from different places in the source. Those with advice come first.
#[derive(Clone, Default)]
pub struct StaleReads(Vec<StaleRead>);

impl StaleReads {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn extend(&mut self, reads: impl IntoIterator<Item = StaleRead>) {
        for read in reads {
            let is_same = |old: &StaleRead| old.stale.access.site == read.stale.access.site;
            match self.0.iter().position(is_same) {
                Some(old) if self.0[old].advice.is_none() => self.0[old] = read,
                Some(_) => {}
                None => self.0.push(read),
            }
            self.0.sort_by_key(|read| read.advice.is_none());
            self.0.truncate(MAX_SHOWN);
        }
    }

    pub fn append(&mut self, other: &Self) {
        self.extend(other.0.iter().copied());
    }

    /// Adds them to a `fault` that they may have caused.
    pub fn explain(&self, mut fault: Fault) -> Fault {
        for StaleRead { stale, topology, .. } in &self.0 {
            let (access, missed) = (&stale.access, &stale.missed);
            let (did, latest) = match access.kind.writes() {
                true => ("took effect too early".into(), "ran first, but overwrote it".into()),
                false => (
                    format!("read the stale value {}", bits(stale.found)),
                    format!("had already written {}", bits(stale.latest)),
                ),
            };
            fault = fault
                .at(access.site, format!("this {}, {did}", describe(access, topology)))
                .at(missed.site, format!("this {}, {latest}", describe(missed, topology)));
        }
        let Some(StaleRead { stale, advice, topology }) = self.0.first() else { return fault };
        fault = fault.note("an access need not see a write that does not happen before it");
        match advice {
            Some(advice) => advice.explain(fault, topology),
            None => {
                let distance = topology.distance(stale.access.thread(), stale.missed.thread());
                fault.help(format!(
                    "if it must, order the two with a barrier, or with Release and Acquire at \
                     {distance:?} scope;\nthreads that each store and then load need SeqCst"
                ))
            }
        }
    }
}
