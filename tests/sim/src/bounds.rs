//! Faults that a simulator would miss if it forgot too much, or guessed that a thread was spinning.

use crate::{fault_of, grid};
use device_atomic::prelude::*;
use device_atomic::sim::{Checker, FaultKind, Gpu};

/// Checks `test` with a hand-over that is Relaxed, which must fail, and one that is right.
#[track_caller]
fn needs_a_release(kind: FaultKind, test: impl Fn(&Gpu, Ordering)) {
    assert_eq!(fault_of(|gpu| test(gpu, Relaxed)).kind(), kind);
    Checker::new().schedules(20).run(|gpu| test(gpu, Release)).unwrap();
}

#[test]
fn a_stale_read_is_found_however_many_threads_have_read_the_write() {
    for threads in [17, 18, 256] {
        needs_a_release(FaultKind::Panic, |gpu, order| {
            let (data, ready) = (DeviceAtomic::new(0), DeviceAtomic::new(false));
            gpu.launch(grid(2, threads), |item| {
                let is_first = item.local_index() == 0;
                if item.block_index() == 0 {
                    is_first.then(|| data.store(42, Relaxed));
                    item.barrier();
                    data.load(Relaxed);
                    item.barrier();
                    is_first.then(|| ready.store(true, order));
                } else if is_first {
                    ready.wait(false, Acquire);
                    assert_eq!(data.load(Relaxed), 42);
                }
            });
        });
    }
}

/// The writer never synchronizes. Only the last of many readers does, and passes on what it saw.
#[test]
fn each_of_many_readers_passes_on_the_write_that_it_read() {
    needs_a_release(FaultKind::Panic, |gpu, order| {
        let (data, ready) = (DeviceAtomic::new(0), DeviceAtomic::new(false));
        let readers = DeviceAtomic::new(0);
        gpu.launch(grid(42, 1), |item| match item.index() {
            0 => data.store(42, Relaxed),
            1 => {
                ready.wait(false, Acquire);
                assert_eq!(data.load(Relaxed), 42);
            }
            _ => {
                data.wait(0, Relaxed);
                (readers.fetch_add(1, Relaxed) == 39).then(|| ready.store(true, order));
            }
        });
    });
}

#[test]
fn a_race_with_an_old_read_is_found_however_many_reads_follow() {
    for threads in [31, 32, 256] {
        needs_a_release(FaultKind::DataRace, |gpu, order| {
            let (data, done) = (DeviceCell::new(0), DeviceAtomic::new(false));
            // SAFETY: the simulator stops at a race.
            gpu.launch(grid(2, threads), |item| unsafe {
                if item.index() == 0 {
                    data.read();
                    done.store(true, order);
                } else if item.block_index() == 1 {
                    done.wait(false, Acquire);
                    data.read();
                    item.barrier();
                    (item.local_index() == 0).then(|| data.write(1));
                }
            });
        });
    }
}

#[test]
fn a_race_with_an_old_write_is_found_however_many_writes_follow() {
    needs_a_release(FaultKind::NarrowScope, |gpu, order| {
        let (count, done) = (DeviceAtomic::new(0), DeviceAtomic::new(false));
        // SAFETY: the simulator stops at a race.
        let narrow = unsafe { count.assume::<Block, Global>() };
        gpu.launch(grid(2, 200), |item| {
            if item.index() == 0 {
                count.store_add(1, Relaxed);
                done.store(true, order);
            } else if item.block_index() == 1 {
                done.wait(false, Acquire);
                count.store_add(1, Relaxed);
                item.barrier();
                narrow.load(Relaxed);
            }
        });
    });
}

#[test]
fn a_stale_read_is_found_however_many_writes_follow() {
    needs_a_release(FaultKind::Panic, |gpu, order| {
        let (data, ready) = (DeviceAtomic::new(0), DeviceAtomic::new(false));
        gpu.launch(grid(2, 1), |item| {
            if item.index() == 0 {
                (1..2000).for_each(|value| data.store(value, Relaxed));
                ready.store(true, order);
            } else {
                ready.wait(false, Acquire);
                assert_ne!(data.load(Relaxed), 0);
            }
        });
    });
}

#[test]
fn a_stale_read_is_found_after_reads_that_look_like_a_spin() {
    for (reads, polls_the_data) in [(4, false), (5, false), (1000, false), (5, true), (100, true)] {
        needs_a_release(FaultKind::Panic, |gpu, order| {
            let [data, other, ready] = [0; 3].map(DeviceAtomic::new);
            gpu.launch(grid(2, 1), |item| {
                if item.index() == 0 {
                    data.store(42, Relaxed);
                    ready.store(1, order);
                } else {
                    ready.wait(0, Acquire);
                    let polled = if polls_the_data { &data } else { &other };
                    (0..reads).for_each(|_| _ = polled.load(Relaxed));
                    assert_eq!(data.load(Relaxed), 42);
                }
            });
        });
    }
}

#[test]
fn a_pass_says_when_a_cell_had_more_writes_than_are_kept() {
    let summary = |writes: u32, barrier: bool| {
        let test = |gpu: &Gpu| {
            let (count, done) = (DeviceAtomic::new(0), DeviceAtomic::new(false));
            gpu.launch(grid(1, 2), |item| {
                if item.index() == 0 {
                    (0..writes).for_each(|_| count.store_add(1, Relaxed));
                    done.store(true, Relaxed);
                }
                done.wait(false, Relaxed);
                barrier.then(|| item.barrier());
                count.load(Relaxed);
            });
        };
        Checker::new().schedules(1).run(test).unwrap()
    };
    let limited = summary(70_000, false);
    assert!(limited.limited == 1 && limited.to_string().contains("may have missed a fault"));
    // After a barrier, no load could have used a write that was dropped.
    assert!(!limited.is_complete() && summary(70_000, true).is_complete());
    assert!(summary(60_000, false).is_complete());
}

#[test]
fn a_pass_says_when_a_release_sequence_was_too_long_to_tell_apart() {
    let is_complete = |releases: u32| {
        let test = |gpu: &Gpu| {
            let count = DeviceAtomic::new(0);
            gpu.launch(grid(2, 1), |item| {
                if item.index() == 0 {
                    fence::<Block>(Release);
                    (0..releases).for_each(|_| count.store_add(1, Relaxed));
                } else {
                    count.wait_until(Acquire, |count| count == releases);
                }
            });
        };
        Checker::new().schedules(1).run(test).unwrap().is_complete()
    };
    assert!(is_complete(4000) && !is_complete(4200));
}

#[test]
fn a_pass_says_when_it_stopped_short_of_its_schedules() {
    let test = |gpu: &Gpu| {
        let count = DeviceAtomic::new(0);
        gpu.launch(grid(1, 1), |_| (0..100_000).for_each(|_| _ = count.load(Relaxed)));
    };
    let summary = Checker::new().run(test).unwrap();
    assert!(summary.schedules < summary.planned && !summary.is_complete());
    let said = format!("no fault in {} schedules", summary.schedules);
    assert!(summary.to_string().starts_with(&said), "{summary}");
    assert!(summary.to_string().contains("stopped short of 1000"), "{summary}");
}

#[test]
fn a_long_search_that_polls_a_flag_is_not_a_hang() {
    let search = |gpu: &Gpu, votes: bool| {
        let found = DeviceAtomic::new(false);
        gpu.launch(grid(1, 2), |item| {
            let share = |seen| if votes { item.barrier_any(seen) } else { seen };
            assert!(!(0..2_000_000).any(|_| share(found.load(Relaxed))));
        });
    };
    let once = Checker::new().schedules(1);
    once.run(|gpu| search(gpu, false)).unwrap();
    for votes in [false, true] {
        let fault = once.clone().steps(100_000).run(|gpu| search(gpu, votes)).unwrap_err();
        assert_eq!(fault.kind(), FaultKind::OverBudget, "{fault}");
    }
}

/// Each thread stores to this many cells of its own.
fn fill(gpu: &Gpu, blocks: u32, cells_for_a_thread: usize) {
    let mut values = vec![0_u32; 256 * blocks as usize * cells_for_a_thread];
    let cells = DeviceAtomic::from_mut_slice(&mut values);
    gpu.launch(grid(blocks, 256), |item| {
        item.grid_stride(cells.len()).for_each(|at| cells[at].store(1, Relaxed));
    });
    assert!(values.iter().all(|&value| value == 1));
}

#[test]
fn a_launch_that_needs_too_much_memory_is_over_budget() {
    let small = Checker::new().schedules(1).memory(48 << 20);
    // These cells fit only because their records are packed.
    small.run(|gpu| fill(gpu, 1, 1100)).unwrap();
    let fault = small.run(|gpu| fill(gpu, 1, 4000)).unwrap_err();
    assert!(fault.kind() == FaultKind::OverBudget, "{fault}");
    assert!(fault.to_string().contains("`Checker::memory("), "{fault}");
}

#[test]
fn long_histories_are_cut_short_before_memory_runs_out() {
    let summary = Checker::new().schedules(1).memory(8 << 20).run(|gpu| {
        let counts = [0; 8].map(DeviceAtomic::new);
        gpu.launch(grid(1, 2), |item| match item.index() {
            0 => (0..300_000).for_each(|at| counts[at % 8].store_add(1, Relaxed)),
            _ => {
                counts[7].wait_until(Relaxed, |count| count == 300_000 / 8);
                counts[0].load(Relaxed);
            }
        });
    });
    assert_eq!(summary.unwrap().limited, 1);
}

#[test]
fn a_packed_cell_keeps_its_race_and_its_old_value() {
    for (kind, is_plain) in [(FaultKind::DataRace, true), (FaultKind::Panic, false)] {
        let test = |gpu: &Gpu, order| {
            let mut values = vec![0_u32; 300_000];
            let (cells, ready) = (DeviceAtomic::from_mut_slice(&mut values), DeviceAtomic::new(0));
            gpu.launch(grid(2, 1), |item| {
                if item.index() == 0 {
                    cells.iter().for_each(|cell| cell.store(1, Relaxed));
                    return ready.store(1, order);
                }
                ready.wait(0, Acquire);
                assert!(cells[..100].iter().all(|cell| match is_plain {
                    // SAFETY: the simulator stops at a race.
                    true => unsafe { DeviceCell::from_raw_parts(cell.as_ptr(), 1)[0].read() == 1 },
                    false => cell.load(Relaxed) == 1,
                }));
            });
        };
        assert_eq!(fault_of(|gpu| test(gpu, Relaxed)).kind(), kind);
        Checker::new().schedules(1).run(|gpu| test(gpu, Release)).unwrap();
    }
}

#[test]
#[ignore = "it takes half a minute, and 2.5 GB"]
fn the_largest_launch_fits_in_the_default_memory() {
    Checker::new().schedules(1).run(|gpu| fill(gpu, 1 << 16, 1)).unwrap();
}
