//! Settings and launches past the limits, and the replay of a seed.

use crate::{Guard, grid, run_apart};
use device_atomic::prelude::*;
use device_atomic::sim::{self, Checker, FaultKind, Gpu};
use std::cell::Cell;
use std::hint::black_box;

#[test]
fn what_is_past_a_limit_is_refused_before_any_thread_runs() {
    let never = |_| unreachable!();
    let new = Checker::new;
    type Test<'a> = &'a dyn Fn(&Gpu);
    let cases: [(Checker, Test, &str); 12] = [
        (new().warp_width(0), &|_| {}, "choose 32 or 64"),
        (new().schedules(0), &|_| {}, "`Checker::schedules` is 0"),
        (new().resident_blocks(0), &|_| {}, "`Checker::resident_blocks` is 0"),
        (new().stack_size(usize::MAX), &|_| {}, "at most 1 GiB"),
        (new(), &|gpu| gpu.launch(grid(i32::MAX as u32, 1024), never), "at most 16777216"),
        (new(), &|gpu| gpu.shared_bytes(usize::MAX).launch(grid(1, 1), never), "at most 232448"),
        (new(), &|gpu| gpu.cluster([0, 1, 1]).launch(grid(4, 1), never), "divides the grid"),
        (new(), &|gpu| gpu.cluster([3, 1, 1]).launch(grid(4, 1), never), "divides the grid"),
        (new(), &|gpu| gpu.cluster([32, 1, 1]).launch(grid(32, 1), never), "at most 16 blocks"),
        (new(), &|gpu| gpu.cluster([u32::MAX; 3]).launch(grid(0, 1), never), "at most 16 blocks"),
        (new().resident_blocks(1), &|gpu| gpu.cluster([2, 1, 1]).launch(grid(2, 1), never), "to 2"),
        (new().resident_blocks(u32::MAX), &|gpu| gpu.launch(grid(17, 1024), never), "to 16"),
    ];
    for (checker, test, advice) in cases {
        let fault = checker.run(test).unwrap_err();
        assert!(
            fault.kind() == FaultKind::Refused && fault.to_string().contains(advice),
            "{fault}"
        );
    }
    sim::check(|gpu| gpu.launch(grid(0, 32), never));
}

#[test]
fn static_shared_memory_has_a_gpus_limit() {
    let fault = Checker::new().run(|gpu| {
        gpu.launch(grid(1, 1), |item| {
            item.with_shared(0_u64, |_: &[_; 4000]| item.with_shared(0_u64, |_: &[_; 4000]| {}));
        });
    });
    assert!(fault.unwrap_err().to_string().contains("there is room for 49152"));
}

#[test]
fn arrays_in_branches_that_different_blocks_take_add_up() {
    fn branches<const N: usize>(gpu: &Gpu) {
        gpu.launch(grid(2, 1), |item| match item.block_index() {
            0 => item.with_shared(0_u64, |_: &[_; N]| {}),
            _ => item.with_shared(1_u64, |_: &[_; N]| {}),
        });
    }
    let once = Checker::new().resident_blocks(1).schedules(1);
    assert_eq!(once.run(branches::<5000>).unwrap_err().kind(), FaultKind::Refused);
    once.run(branches::<3000>).unwrap();
}

#[test]
fn a_kernel_can_start_neither_a_launch_nor_a_check() {
    let run = |kernel: &dyn Fn(&Gpu)| {
        Checker::new().run(|gpu| gpu.launch(grid(1, 1), |_| kernel(gpu))).unwrap_err().to_string()
    };
    assert!(run(&|gpu| gpu.launch(grid(1, 1), |_| {})).contains("cannot launch another"));
    assert!(run(&|_| sim::check(|_| {})).contains("cannot run a check"));
}

#[test]
fn the_budget_and_the_stack_can_be_raised() {
    let long = |gpu: &Gpu| {
        let count = DeviceAtomic::new(0);
        gpu.launch(grid(1, 1), |_| (0..2000).for_each(|_| count.store_add(1, Relaxed)));
    };
    let deep = |gpu: &Gpu| {
        gpu.launch(grid(1, 2), |item| {
            let mut array = [0_u8; 1600 << 10];
            black_box(&mut array);
            item.barrier();
            black_box(&mut array);
        });
    };
    let once = Checker::new().schedules(1);
    assert_eq!(once.clone().steps(1000).run(long).unwrap_err().kind(), FaultKind::OverBudget);
    assert_eq!(once.run(deep).unwrap_err().kind(), FaultKind::StackOverflow);
    once.clone().steps(10_000).run(long).unwrap();
    once.stack_size(4 << 20).run(deep).unwrap();
}

#[test]
#[ignore = "another test runs it"]
fn lose_an_update() {
    let schedules = Cell::new(0);
    let _guard = Guard(|| eprintln!("runs: {}.", schedules.get()));
    sim::check(|gpu| {
        schedules.set(schedules.get() + 1);
        let count = DeviceAtomic::new(0);
        gpu.launch(grid(2, 1), |_| count.store(count.load(SeqCst) + 1, SeqCst));
        assert_eq!(count.into_inner(), 2);
    });
}

#[test]
fn the_environment_replays_a_seed() {
    let errors =
        |seed| String::from_utf8(run_apart("bad_input::lose_an_update", seed).stderr).unwrap();
    let report = |text: &str| {
        let report = text.split_once("error: ").unwrap().1;
        report[..report.find("\n\n").unwrap()].to_owned()
    };
    let first = report(&errors(""));
    let replay = errors(first.split_once("DEVICE_ATOMIC_SEED=").unwrap().1);
    assert!(report(&replay) == first && replay.contains("runs: 1."), "{replay}");
    assert!(errors("soon").contains("DEVICE_ATOMIC_SEED is \"soon\", which is not a seed"));
}

#[cfg(unix)]
#[test]
fn a_large_overflow_between_two_steps_is_a_fault() {
    fn descend(depth: u32) -> u8 {
        let frame = black_box([0; 10_000]);
        if depth > 0 { descend(depth - 1) + black_box(&frame)[0] } else { 0 }
    }
    let run = |depth| {
        Checker::new()
            .schedules(2)
            .run(|gpu| gpu.launch(grid(1, 2), |_| _ = descend(black_box(depth))))
    };
    assert_eq!(run(400).unwrap_err().kind(), FaultKind::StackOverflow);
    run(20).unwrap();
}

#[test]
#[ignore = "another test runs it"]
fn recurse_with_no_step() {
    fn descend() -> u8 {
        let frame = black_box([0; 10_000]);
        if black_box(true) { descend() + frame[0] } else { 0 }
    }
    let _ = Checker::new().run(|gpu| gpu.launch(grid(1, 2), |_| _ = descend()));
}

#[test]
fn endless_recursion_between_steps_stops_at_the_guard_page() {
    let status = run_apart("bad_input::recurse_with_no_step", "").status;
    assert!(!matches!(status.code(), Some(0 | 101)), "{status}");
}
