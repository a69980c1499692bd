//! Correct programs that a simulator could easily report.

use crate::grid;
use device_atomic::prelude::*;
use device_atomic::sim::{Checker, FaultKind};
use std::cell::RefCell;
use std::hint::black_box;
use std::thread;

/// Each cell ends with the value that the next starts with, so that only its history differs.
fn use_private_cells(atomic: &DeviceAtomic<u32>, plain: &DeviceCell<u32>) {
    // SAFETY: only this thread uses the cells.
    unsafe {
        assert_eq!((atomic.load(Relaxed), plain.read()), (0, 0));
        for value in [1, 0] {
            atomic.assume::<scope::Thread, space::Generic>().store(value, Relaxed);
            plain.write(value);
        }
    }
}

#[test]
fn stacks_shared_memory_and_cells_start_afresh() {
    let result = Checker::new().resident_blocks(2).schedules(50).run(|gpu| {
        for _ in 0..3 {
            let (atomic, plain) = <(Box<_>, Box<_>)>::default();
            gpu.launch(grid(8, 2), |item| {
                use_private_cells(black_box(&Default::default()), black_box(&Default::default()));
                item.with_shared(0, |[count]| {
                    assert!(count.fetch_add(1, Relaxed) < 2);
                });
                if item.index() == 5 {
                    use_private_cells(&atomic, &plain);
                }
            });
        }
    });
    result.unwrap();
}

#[test]
fn shared_memory_may_be_written_through_pointers_and_change_its_type() {
    let result = Checker::new().schedules(10).run(|gpu| {
        // SAFETY: a barrier follows each write, and each use as one type.
        gpu.shared_bytes(2048).launch(grid(2, 8), |item| unsafe {
            let bytes = launch::shared::<u8>();
            // Every byte is put at every alignment, so some equal the simulator's poison.
            item.block_stride(2048).for_each(|at| bytes[at].as_ptr().write((at / 8) as u8));
            launch::barrier();
            assert!((0..2048).all(|at| bytes[at].load(Relaxed) == (at / 8) as u8));
            launch::barrier();
            let words = launch::shared::<u64>();
            words[Item::current().local_index() as usize].store(0, Relaxed);
            launch::barrier();
            assert!(bytes[..64].iter().all(|byte| byte.load(Relaxed) == 0));
        });
    });
    result.unwrap();
}

#[test]
fn hand_written_spins_end() {
    let result = Checker::new().schedules(40).run(|gpu| {
        let (turn, tries) = (DeviceAtomic::new(63), DeviceAtomic::new(0_u64));
        let flags = [false; 64].map(DeviceAtomic::new);
        gpu.launch(grid(2, 32), |item| {
            // A spin that writes, a spin over many cells, and a spin with a vote in it.
            while turn.load(Relaxed) != item.index() {
                tries.store_add(item.index() % 8 / 7, Relaxed);
            }
            turn.store_sub(1, Relaxed);
            flags[item.index() as usize].store(true, Relaxed);
            while !flags.iter().all(|flag| flag.load(Relaxed)) {}
            while item.warp().ballot(turn.load(Relaxed) != u64::MAX) != 0 {}
        });
    });
    result.unwrap();
}

#[test]
fn a_long_wait_that_gives_up_is_not_a_hang() {
    let result = Checker::new().schedules(1).run(|gpu| {
        let never = DeviceAtomic::new(false);
        gpu.launch(grid(1, 2), |item| match item.index() {
            0 => assert!(never.try_wait(false, Acquire, 2_000_000).is_err()),
            _ => assert!((0..1 << 20).all(|_| !never.load(Acquire))),
        });
    });
    result.unwrap();
}

#[test]
fn thousands_of_threads_can_share_a_lock_and_a_loop() {
    let result = Checker::new().schedules(8).run(|gpu| {
        let (lock, count) = (DeviceAtomic::new(0), DeviceCell::new(0));
        let narrow = DeviceAtomic::new(0_u16);
        gpu.launch(grid(24, 256), |_| {
            while lock.compare_exchange(0, 1, Acquire, Relaxed).is_err() {}
            // SAFETY: the lock is held.
            unsafe { count.write(count.read() + 1) };
            lock.store(0, Release);
            narrow.store_add(1, Relaxed);
        });
        assert_eq!((count.into_inner(), narrow.into_inner()), (6144, 6144));
    });
    result.unwrap();
}

#[test]
fn every_item_of_three_dimensions_runs_once_in_its_cluster() {
    let range = NdRange::from_grid([4, 2, 3], [3, 2, 2]).unwrap();
    let count_by = |cluster_of: fn([u32; 3]) -> u32| {
        Checker::new().resident_blocks(9).schedules(20).run(|gpu| {
            let (seen, counts) = (RefCell::new(Vec::new()), [0; 6].map(DeviceAtomic::new));
            gpu.cluster([2, 2, 1]).launch(range, |item| {
                assert_eq!(item, Item::current());
                let count = &counts[cluster_of(item.block_id()) as usize];
                // SAFETY: only one cluster uses the cell, or the simulator stops here.
                let count = unsafe { count.assume::<scope::Cluster, Global>() };
                count.store_add(1, Relaxed);
                count.wait_until(Relaxed, |count| count >= 48);
                seen.borrow_mut().push(item);
            });
            seen.borrow_mut().sort_by_key(|item| item.index());
            assert!(range.items().eq(seen.into_inner()));
        })
    };
    count_by(|[x, _, z]| z * 2 + x / 2).unwrap();
    assert_eq!(count_by(|[_, _, z]| z).unwrap_err().kind(), FaultKind::NarrowScope);
}

#[test]
fn checks_and_plain_threads_do_not_interfere() {
    let total = DeviceAtomic::new(0_u32);
    thread::scope(|threads| {
        threads.spawn(|| (0..100_000).for_each(|_| total.store_add(1, Relaxed)));
        // Together they would have more stacks than a process can map.
        for _ in 0..3 {
            threads.spawn(|| {
                let result = Checker::new().resident_blocks(12).schedules(1).run(|gpu| {
                    let arrived = DeviceAtomic::new(0);
                    gpu.launch(grid(12, 1024), |_| {
                        total.store_add(1, Relaxed);
                        arrived.store_add(1, Relaxed);
                        arrived.wait_until(Relaxed, |count| count == 12 * 1024);
                    });
                });
                result.unwrap();
            });
        }
    });
    assert_eq!(total.into_inner(), 100_000 + 3 * 12 * 1024);
}

#[test]
fn a_seed_gives_the_same_schedules_each_time() {
    let trace = |seed| {
        let order = RefCell::new(Vec::new());
        let result = Checker::new().seed(seed).schedules(20).run(|gpu| {
            let count = Box::new(DeviceAtomic::new(0));
            gpu.launch(grid(3, 5), |item| {
                let seen = (count.load(Relaxed), count.contended().fetch_add(1));
                order.borrow_mut().push((item.index(), seen));
            });
        });
        (result.unwrap(), order.into_inner())
    };
    assert!(trace(7) == trace(7) && trace(7) != trace(8));
}
