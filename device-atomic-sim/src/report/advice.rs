//! The likely fix for two accesses that are not ordered.
//!
//! The later thread has mostly read a flag that was meant to order them. The advice names the part
//! of that link that falls short.

use super::{Report, Scene};
use crate::Scope;
use crate::model::{Access, Kind, Releases, Thread};
use crate::topology::Topology;

/// One thread's read of another's write.
pub(crate) struct Link {
    pub write: Access,
    pub read: Access,
    pub releases: Releases,
}

#[derive(Clone, Copy)]
pub(crate) enum Advice {
    /// A write that should release, a read that should acquire, or both.
    Strengthen { write: Option<Access>, read: Option<Access> },
    /// A release or an acquire whose scope leaves out the other's thread.
    Widen { access: Access, needed: Scope },
    /// A release that does not wait for the other threads of its block.
    BarrierBefore(Access),
    /// An acquire that the other threads of its block do not wait for.
    BarrierAfter(Access),
}

impl Link {
    /// Why this link, which `reader` followed with `fence`, does not order `earlier` before `later`.
    /// The higher the rank, the more likely it was meant to.
    pub fn advice(
        &self,
        reader: &Thread,
        fence: Option<Access>,
        [earlier, later]: [&Access; 2],
        topology: &Topology,
    ) -> Option<(u8, Advice)> {
        let Self { write, read, releases } = self;
        let fence = fence.filter(|fence| fence.epoch.time > read.epoch.time);
        let acquire = fence.or(read.acquires().then_some(*read)).filter(|_| !read.discards);
        let weak_read = acquire.is_none().then_some(*read);

        let mut heads = releases.heads().filter(|head| head.view.before.covers(earlier.epoch));
        if let Some(release) = heads.next().map(|head| head.release) {
            let needed = topology.distance(release.thread(), read.thread());
            let advice = match acquire {
                _ if reader.follows(earlier.epoch) && reader.id != later.thread() => {
                    Advice::BarrierAfter(acquire?)
                }
                _ if release.scope < needed => Advice::Widen { access: release, needed },
                Some(access) if access.scope < needed => Advice::Widen { access, needed },
                _ => Advice::Strengthen { write: None, read: Some(weak_read?) },
            };
            return Some((4, advice));
        }
        let is_own = write.thread() == earlier.thread();
        let is_mate = write.thread().block() == earlier.thread().block();
        let has_released = releases.heads().any(|head| head.release.thread() == write.thread());
        match (is_own, is_mate) {
            (false, true) if has_released => Some((2, Advice::BarrierBefore(*write))),
            _ if write.releases() => None,
            // Other threads may have gone on from the write that `earlier`'s thread made.
            (_, false) if write.kind != Kind::Update => None,
            _ => {
                let advice = Advice::Strengthen { write: Some(*write), read: weak_read };
                Some((2 * u8::from(is_own) + u8::from(is_mate), advice))
            }
        }
    }
}

impl Advice {
    pub fn explain(self, mut report: Report, scene: &Scene) -> Report {
        let language = scene.language();
        let mut label = |access: &Access, flaw: &str| {
            report = scene.label(report.clone(), access, ["this", &format!(", {flaw}")]);
        };
        let help = match self {
            Self::Strengthen { write, read } => {
                write.inspect(|write| label(write, "does not release"));
                read.inspect(|read| label(read, "does not acquire"));
                let release = language.pick(
                    "make the write Release, or put a Release fence before it",
                    "put `__threadfence()` before the write, or make it a release",
                );
                let acquire = match read {
                    Some(read) if read.discards => language.pick(
                        "a `store_*` never acquires, so use `fetch_*`",
                        "a `red` never acquires, so use `atom`",
                    ),
                    _ => language.pick(
                        "make the read Acquire, or put an Acquire fence after it",
                        "put `__threadfence()` after the read, or make it an acquire",
                    ),
                };
                match (write, read) {
                    (Some(_), Some(_)) => format!("{release};\nand {acquire}"),
                    (Some(_), None) => release.into(),
                    (None, _) => acquire.into(),
                }
            }
            Self::Widen { access, needed } => {
                label(&access, "leaves out the other thread");
                format!("give the {} {}", scene.noun(&access), language.scope(needed))
            }
            Self::BarrierBefore(write) => {
                label(&write, "does not wait for the rest of its block");
                format!("put {} before the release", language.barrier())
            }
            Self::BarrierAfter(acquire) => {
                label(&acquire, "acquires only for its own thread");
                format!("put {} after the acquire", language.barrier())
            }
        };
        report.help(help)
    }
}
