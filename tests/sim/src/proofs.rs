//! What an exhaustive check counts, finds and refuses to claim.

use crate::grid;
use device_atomic::prelude::*;
use device_atomic::sim::{Checker, Fault, FaultKind, Gpu};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

fn search(test: impl FnMut(&Gpu)) -> Result<u32, Fault> {
    Checker::new().exhaustive().run(test).map(|summary| summary.schedules)
}

#[track_caller]
fn assert_fault(result: Result<u32, Fault>, kind: FaultKind, words: &str) {
    let fault = result.expect_err("it passed");
    assert!(fault.kind() == kind && fault.to_string().contains(words), "{fault:?}");
}

#[test]
fn the_rest_of_a_test_runs_once_for_each_order_of_updates() {
    for (threads, orders) in [(1, 1), (2, 2), (3, 6), (4, 24), (5, 120)] {
        let mut seen = Vec::new();
        let executions = search(|gpu| {
            let (next, order) = (DeviceAtomic::new(0), RefCell::new([0; 5]));
            gpu.launch(grid(threads, 1), |item| {
                let place = next.fetch_add(1, Relaxed);
                order.borrow_mut()[place] = item.index();
            });
            seen.push(order.into_inner());
        });
        assert_eq!((executions, seen.len()), (Ok(orders as u32), orders));
        assert_eq!(BTreeSet::from_iter(seen).len(), orders);
    }
}

#[test]
fn threads_that_share_nothing_have_one_execution_and_launches_multiply() {
    let launch = |gpu: &Gpu, cells: usize| {
        let all = [const { DeviceAtomic::new(0) }; 120];
        gpu.launch(grid(3, cells as u32 / 3 + 1), |item| {
            all[item.index() as usize % cells].fetch_add(1, AcqRel);
            item.barrier();
        });
    };
    assert_eq!(search(|gpu| gpu.launch(grid(3, 40), |item| item.barrier())), Ok(1));
    assert_eq!(search(|gpu| launch(gpu, 1)), Ok(6));
    assert_eq!(search(|gpu| (0..2).for_each(|_| launch(gpu, 1))), Ok(36));
}

/// Two threads hand a value over, and the second waits in this way.
fn hand_over(order: Ordering, wait: impl Fn(&DeviceAtomic<u32>)) -> Result<u32, Fault> {
    search(|gpu| {
        let (data, flag) = (DeviceCell::new(0), DeviceAtomic::new(0));
        // SAFETY: the simulator stops at a race.
        gpu.launch(grid(2, 1), |item| unsafe {
            if item.index() == 0 {
                wait(&flag);
                assert_eq!(data.read(), 42);
            } else {
                data.write(42);
                flag.store(1, order);
            }
        });
    })
}

#[test]
fn a_spin_loop_counts_as_one_wait() {
    assert_eq!(hand_over(Release, |flag| _ = flag.wait(0, Acquire)), Ok(1));
    // A loop of the user's has one more execution, as its first round may differ from the later ones.
    assert!(hand_over(Release, |flag| while flag.load(Acquire) == 0 {}).unwrap() <= 3);
    assert!(
        hand_over(Release, |flag| while flag.compare_exchange(1, 2, Acquire, Relaxed).is_err() {})
            .is_ok()
    );
    assert!(hand_over(Release, |flag| while flag.swap(0, Acquire) == 0 {}).is_ok());
    assert_fault(
        hand_over(Relaxed, |flag| _ = flag.wait(0, Acquire)),
        FaultKind::DataRace,
        "exhaustive",
    );
}

#[test]
fn a_loop_that_is_no_wait_keeps_all_its_rounds() {
    let gives_up = |flag: &DeviceAtomic<u32>| _ = flag.try_wait(0, Acquire, u32::MAX);
    assert_fault(hand_over(Release, gives_up), FaultKind::Panic, "42");
    let notices_third_poll = |flag: &DeviceAtomic<u32>| {
        assert_ne!([(); 3].map(|()| flag.load(Relaxed)), [0, 0, 1], "the change came last");
        flag.wait(0, Acquire);
    };
    assert_fault(hand_over(Release, notices_third_poll), FaultKind::Panic, "the change came last");
    let notices_waiting = |flag: &DeviceAtomic<u32>| {
        let mut has_waited = false;
        while flag.load(Acquire) == 0 {
            has_waited = true;
        }
        assert!(!has_waited, "it had to wait");
    };
    assert_fault(hand_over(Release, notices_waiting), FaultKind::Panic, "it had to wait");
}

#[test]
fn a_spurious_failure_is_tried() {
    let once = |gpu: &Gpu| {
        let cell = DeviceAtomic::new(0);
        gpu.launch(grid(1, 1), |_| {
            assert!(cell.compare_exchange_weak(0, 1, Relaxed, Relaxed).is_ok())
        });
    };
    assert_fault(search(once), FaultKind::Panic, "is_ok");
}

#[test]
fn an_update_whose_result_is_not_used_may_take_effect_late() {
    let last_takes_total = |gpu: &Gpu| {
        let (sum, done) = (DeviceAtomic::new(0), DeviceAtomic::new(0));
        gpu.launch(grid(2, 1), |_| {
            sum.store_add(1, Relaxed);
            if done.fetch_add(1, Relaxed) == 1 {
                assert_eq!(sum.swap(0, Relaxed), 2, "an add is missing");
            }
        });
    };
    assert_fault(search(last_takes_total), FaultKind::Panic, "an add is missing");
}

#[test]
fn each_way_for_lanes_to_converge_is_tried() {
    // Three lanes go alone in 6 orders, as a pair and one more in 3 * 2, or all together.
    let merged = |gpu: &Gpu| {
        let total = DeviceAtomic::new(0.0);
        gpu.launch(grid(1, 3), |_| total.contended().store_add(1.0));
        assert_eq!(total.into_inner(), 3.0);
    };
    assert_eq!(search(merged), Ok(13));
}

#[test]
fn a_hang_that_needs_one_order_is_found() {
    let loses_the_signal = |gpu: &Gpu| {
        let (flag, quit) = (DeviceAtomic::new(false), DeviceAtomic::new(false));
        gpu.launch(grid(3, 1), |item| match item.index() {
            0 => _ = flag.wait(false, Relaxed),
            1 if !quit.load(Relaxed) => flag.store(true, Relaxed),
            1 => {}
            _ => quit.store(true, Relaxed),
        });
    };
    assert_fault(search(loses_the_signal), FaultKind::Hang, "a write that never comes");
}

#[test]
fn each_order_in_which_blocks_start_is_tried() {
    let waits_for_first = |gpu: &Gpu| {
        let flag = DeviceAtomic::new(false);
        gpu.launch(grid(2, 1), |item| match item.index() {
            0 => flag.store(true, Relaxed),
            _ => _ = flag.wait(false, Relaxed),
        });
    };
    let checker = Checker::new().exhaustive().steps(10_000);
    assert!(checker.run(waits_for_first).is_ok());
    let fault = checker.resident_blocks(1).run(waits_for_first).unwrap_err();
    assert_eq!(fault.kind(), FaultKind::Hang);
}

#[test]
fn what_is_not_all_tried_is_never_a_pass() {
    let count = |gpu: &Gpu, threads, order| {
        let total = DeviceAtomic::new(0);
        gpu.launch(grid(threads, 1), |_| _ = total.fetch_add(1, order));
    };
    let few_runs = Checker::new().exhaustive().schedules(10).run(|gpu| count(gpu, 5, Relaxed));
    assert_fault(few_runs.map(|_| 0), FaultKind::OverBudget, "`Checker::schedules(100)`");
    assert_fault(search(|gpu| count(gpu, 70, SeqCst)), FaultKind::OverBudget, "64 SeqCst");

    let counts_its_polls = |flag: &DeviceAtomic<u32>| {
        let polls = (0_u64..).take_while(|_| flag.load(Acquire) == 0).count();
        std::hint::black_box(polls);
    };
    assert_fault(hand_over(Release, counts_its_polls), FaultKind::OverBudget, "counts its polls");

    let ends_by_itself = |gpu: &Gpu| {
        let (flag, polls) = (DeviceAtomic::new(false), Cell::new(0));
        gpu.launch(grid(1, 1), |_| {
            _ = flag.wait_until(Relaxed, |_| polls.replace(polls.get() + 1) > 9)
        });
    };
    assert_fault(search(ends_by_itself), FaultKind::OverBudget, "ended by itself");

    let mut threads = 4;
    let shrinks = |gpu: &Gpu| count(gpu, std::mem::replace(&mut threads, 1), Relaxed);
    assert_fault(search(shrinks), FaultKind::Refused, "the runs of this test differ");
}
