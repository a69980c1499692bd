//! Four kernels, each run as written and then with one needed piece of synchronization weakened.

mod lock;
mod queue;
mod reduction;
mod scan;

use crate::bystanders::{Bystanders, Extra};
use crate::scoped::{self, Scope};
use device_atomic::Ordering::{self, AcqRel, Relaxed, SeqCst};
use device_atomic::launch::{Item, NdRange};
use device_atomic::sim::{Checker, FaultKind, Gpu};
use std::cell::RefCell;
use std::collections::BTreeSet;

/// A place in a kernel, and the part of it that can be weakened.
type Point = (&'static str, &'static str);

/// A kernel asks this for each ordering, scope, fence and barrier.
struct Strength {
    weakened: Option<Point>,
    bystanders: Bystanders,
    asked: RefCell<BTreeSet<Point>>,
}

impl Strength {
    fn new(weakened: Option<Point>, extra: Extra) -> Self {
        Self { weakened, bystanders: Bystanders::new(extra), asked: RefCell::default() }
    }

    /// Launches `kernel`, with bystanders that `watch` its atomic cells.
    fn launch(&self, gpu: &Gpu, range: NdRange, watch: impl Fn(), kernel: impl Fn(Item)) {
        // They would race with an access whose scope is too narrow, and so give the fault away.
        let may_watch = self.weakened.is_none_or(|(_, part)| part != "scope");
        self.bystanders.launch(gpu, range, 1, &|| _ = may_watch.then(&watch), &kernel);
    }

    fn keeps(&self, place: &'static str, part: &'static str) -> bool {
        self.bystanders.unrelated_work();
        self.asked.borrow_mut().insert((place, part));
        self.weakened != Some((place, part))
    }

    fn order(&self, place: &'static str, order: Ordering) -> Ordering {
        match order {
            _ if self.keeps(place, "ordering") => order,
            SeqCst => AcqRel,
            _ => Relaxed,
        }
    }

    fn scope(&self, place: &'static str, scope: Scope) -> Scope {
        match scope {
            _ if self.keeps(place, "scope") => scope,
            Scope::Block => Scope::Warp,
            _ => Scope::Block,
        }
    }

    #[track_caller]
    fn fence(&self, place: &'static str, order: Ordering) {
        let scope = if self.keeps(place, "fence's scope") { Scope::Device } else { Scope::Block };
        if self.keeps(place, "fence") {
            scoped::fence(scope, order);
        }
    }

    fn barrier(&self, place: &'static str, barrier: impl FnOnce()) {
        if self.keeps(place, "barrier") {
            barrier();
        }
    }
}

type Kernel = fn(&Gpu, &Strength);

/// Each kernel, and the number of its points.
const KERNELS: [(Kernel, usize); 7] = [
    (scan::test, 10),
    (lock::across_blocks, 4),
    (lock::within_a_block, 4),
    (lock::with_fences, 4),
    (lock::dekker, 3),
    (queue::test, 10),
    (reduction::test, 9),
];

/// Each kernel must pass the check of `correct`. With any one point weakened, it must fail a check
/// with default settings.
fn each_weakening_is_reported(extra: Extra, correct: &Checker) {
    let mut missed = Vec::new();
    for (test, points) in KERNELS {
        let whole = Strength::new(None, extra);
        correct.run(|gpu| test(gpu, &whole)).unwrap();
        assert_eq!(whole.asked.borrow().len(), points);
        for point in whole.asked.take() {
            let strength = Strength::new(Some(point), extra);
            let expected = [FaultKind::NarrowScope, FaultKind::DataRace, FaultKind::Panic];
            match Checker::new().run(|gpu| test(gpu, &strength)) {
                Ok(_) => missed.push(point),
                Err(fault) => assert!(expected.contains(&fault.kind()), "{point:?}{fault:?}"),
            }
        }
    }
    assert!(missed.is_empty(), "with {extra:?}, no fault was found with a weaker {missed:?}");
}

#[test]
fn each_is_reported_alone() {
    each_weakening_is_reported(Extra::NONE, &Checker::new().schedules(200));
}

#[test]
fn each_is_reported_among_bystanders() {
    each_weakening_is_reported(Extra::ALL[2], &Checker::new().schedules(8));
}

#[test]
#[ignore = "it takes minutes"]
fn each_is_reported_among_bystanders_of_every_kind() {
    for extra in [Extra::NONE].into_iter().chain(Extra::ALL) {
        each_weakening_is_reported(extra, &Checker::new());
    }
}
