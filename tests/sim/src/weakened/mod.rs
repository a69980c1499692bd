//! Four kernels, each run as written and then with one needed piece of synchronization weakened.

mod lock;
mod queue;
mod reduction;
mod scan;

use crate::scoped::{self, Scope};
use device_atomic::Ordering::{self, AcqRel, Relaxed, SeqCst};
use device_atomic::sim::{Checker, FaultKind, Gpu};
use std::cell::RefCell;
use std::collections::BTreeSet;

/// A place in a kernel, and the part of it that can be weakened.
type Point = (&'static str, &'static str);

/// A kernel asks this for each ordering, scope, fence and barrier.
#[derive(Default)]
struct Strength {
    weakened: Option<Point>,
    asked: RefCell<BTreeSet<Point>>,
}

impl Strength {
    fn keeps(&self, place: &'static str, part: &'static str) -> bool {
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
        let scope = self.scope(place, Scope::Device);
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

/// With default settings, `test` passes, and fails with any one of its `points` weakened.
fn each_weakening_is_reported(points: usize, test: fn(&Gpu, &Strength)) {
    let whole = Strength::default();
    Checker::new().run(|gpu| test(gpu, &whole)).unwrap();
    assert_eq!(whole.asked.borrow().len(), points);
    for point in whole.asked.take() {
        let strength = Strength { weakened: Some(point), ..Strength::default() };
        let Err(fault) = Checker::new().run(|gpu| test(gpu, &strength)) else {
            panic!("no fault was found with a weaker {point:?}");
        };
        println!("{point:?}{fault:?}");
        let expected = [FaultKind::NarrowScope, FaultKind::DataRace, FaultKind::Panic];
        assert!(expected.contains(&fault.kind()));
    }
}

#[test]
fn scan() {
    each_weakening_is_reported(10, scan::test);
}

#[test]
fn spin_lock() {
    each_weakening_is_reported(4, lock::across_blocks);
    each_weakening_is_reported(4, lock::within_a_block);
    each_weakening_is_reported(4, lock::with_fences);
    each_weakening_is_reported(3, lock::dekker);
}

#[test]
fn queue() {
    each_weakening_is_reported(10, queue::test);
}

#[test]
fn tree_reduction() {
    each_weakening_is_reported(9, reduction::test);
}
