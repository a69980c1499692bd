//! Stopping a launch at a fault must be sound, wherever its threads are.

use crate::{Guard, fault_of, grid, run_apart};
use device_atomic::prelude::*;
use device_atomic::sim::{self, Checker, FaultKind};
use device_atomic::{AppendBuffer, AppendState};
use std::mem::MaybeUninit;
use std::rc::Rc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;
use std::{panic, thread};

#[test]
fn a_panic_unwinds_every_thread_and_later_checks_go_on() {
    let (owned, cell) = (Rc::new(()), DeviceAtomic::new(0));
    let result = Checker::new().run(|gpu| {
        gpu.launch(grid(2, 33), |item| {
            let _owned = owned.clone();
            let _guard = Guard(|| {
                cell.contended().store_add(item.warp().sum(1));
                item.barrier();
            });
            item.barrier();
            assert!(item.index() != 40, "no luck");
            item.barrier();
        });
        unreachable!("the launch does not return");
    });
    let report = result.unwrap_err().to_string();
    assert!(report.starts_with("error: thread 7 of block 1 panicked: no luck"), "{report}");
    assert_eq!((Rc::strong_count(&owned), thread::panicking()), (1, false));
    sim::check(|gpu| gpu.launch(grid(1, 2), |item| item.barrier()));
}

#[test]
fn a_fault_stands_even_if_the_test_catches_the_unwinding() {
    let result = Checker::new().run(|gpu| {
        let launch = || gpu.launch(grid(1, 1), |_| panic!("no luck"));
        panic::catch_unwind(panic::AssertUnwindSafe(launch)).unwrap_err();
    });
    assert_eq!(result.unwrap_err().kind(), FaultKind::Panic);
}

#[test]
fn an_append_buffer_returns_only_values_that_were_written() {
    let mut abandoned = 0;
    for seed in 0..200 {
        let (mut slots, mut state) = ([MaybeUninit::new("never"); 40], AppendState::new());
        let buffer = AppendBuffer::from_uninit(&mut slots, &mut state);
        let result = Checker::new().seed(seed).schedules(1).run(|gpu| {
            gpu.launch(grid(1, 40), |_| {
                _ = buffer.push("ok");
                panic!("no luck");
            });
        });
        assert_eq!(result.unwrap_err().kind(), FaultKind::Panic);
        let (values, state) = buffer.finish();
        assert!(values.iter().all(|&value| value == "ok"), "seed {seed}: {values:?}");
        abandoned += u32::from(state.overflowed());
    }
    assert!(abandoned > 0, "no schedule stopped a lane in the middle of an append");
}

/// Thread 0 lends data to an OS thread and hangs. As it unwinds, a destructor waits for `released`.
/// If `releases` is set, a destructor in thread 1 sets that. The check must outlast the loan.
fn hang_while_lending(releases: bool) {
    let is_lent = AtomicBool::new(false);
    let result = Checker::new().steps(10_000).run(|gpu| {
        let (never, released) = (DeviceAtomic::new(false), DeviceAtomic::new(false));
        let data = vec![7; 100];
        let _owner = Guard(|| assert!(!is_lent.load(SeqCst), "the data is freed while it is lent"));
        gpu.launch(grid(1, 2), |item| {
            if item.index() == 1 {
                let _guard = Guard(|| released.store(releases, Release));
                never.wait(false, Acquire);
            }
            thread::scope(|threads| {
                is_lent.store(true, SeqCst);
                threads.spawn(|| {
                    thread::sleep(Duration::from_millis(50));
                    assert!(data.iter().all(|&value| value == 7));
                    is_lent.store(false, SeqCst);
                });
                let _guard = Guard(|| _ = released.wait(false, Acquire));
                never.wait(false, Acquire);
            });
        });
    });
    assert_eq!(result.unwrap_err().kind(), FaultKind::Hang);
    assert!(!is_lent.load(SeqCst) && !thread::panicking());
}

#[test]
fn a_destructor_may_wait_for_another_threads_destructor() {
    hang_while_lending(true);
}

#[test]
#[ignore = "another test runs it"]
fn wait_for_ever_in_a_destructor() {
    hang_while_lending(false);
}

#[test]
fn a_destructor_that_never_ends_aborts_after_the_report() {
    let output = run_apart("unwinding::wait_for_ever_in_a_destructor", "");
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(!matches!(output.status.code(), Some(0 | 101)), "{errors}");
    assert!(errors.contains("error: hang") && errors.contains("never ends"), "{errors}");
}

#[test]
fn a_panic_is_reported_although_its_destructor_waits_for_another_thread() {
    let fault = fault_of(|gpu| {
        let (never, released) = (DeviceAtomic::new(false), DeviceAtomic::new(false));
        gpu.launch(grid(1, 2), |item| {
            let _guard = Guard(|| match item.index() {
                0 => _ = released.wait(false, Acquire),
                _ => released.store(true, Release),
            });
            item.barrier();
            assert!(item.index() != 0, "no luck");
            never.wait(false, Acquire);
        });
    });
    assert!(fault.to_string().contains("panicked: no luck") && !thread::panicking(), "{fault}");
}
