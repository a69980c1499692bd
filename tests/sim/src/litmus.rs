//! The shapes that the GPU suite runs, with their controls, and what SeqCst forbids.

use crate::grid;
use crate::scoped::{Scope, fence};
use device_atomic::Ordering::{self, *};
use device_atomic::{DeviceAtomic, sim::Checker};
use std::cell::Cell;

type Cells = [DeviceAtomic<u32>; 2];

/// Whether any schedule has the threads, each in a block of its own, return the `weak` values.
fn shows<const N: usize>(cluster: u32, weak: [u32; N], run: impl Fn(usize, &Cells) -> u32) -> bool {
    let mut seen = false;
    let result = Checker::new().run(|gpu| {
        let (cells, returned) = (Cells::default(), [0; N].map(Cell::new));
        gpu.cluster([cluster, 1, 1]).launch(grid(N as u32, 1), |item| {
            let me = item.index() as usize;
            returned[me].set(run(me, &cells));
        });
        seen |= returned.map(Cell::into_inner) == weak;
    });
    result.unwrap();
    seen
}

/// Whether `shape` shows with no fence, with fences at Block scope, and with fences at Device scope.
fn with_fences(order: Ordering, shape: impl Fn(&dyn Fn()) -> bool) -> [bool; 3] {
    [Scope::Thread, Scope::Block, Scope::Device].map(|scope| shape(&|| fence(scope, order)))
}

#[test]
fn message_passing() {
    let shape = |fence: &dyn Fn()| {
        shows(1, [0, 0b10], |me, [data, flag]| match me {
            0 => {
                data.store(1, Relaxed);
                fence();
                flag.store(0b10, Relaxed);
                0
            }
            _ => {
                let flag = flag.load(Relaxed);
                fence();
                flag | data.load(Relaxed)
            }
        })
    };
    assert_eq!(with_fences(AcqRel, shape), [true, true, false]);
}

#[test]
fn store_buffering() {
    let shape = |cluster, fence: &dyn Fn()| {
        shows(cluster, [0, 0], |me, cells| {
            cells[me].store(1, Relaxed);
            fence();
            cells[1 - me].load(Relaxed)
        })
    };
    assert_eq!(with_fences(SeqCst, |fence| shape(1, fence)), [true, true, false]);
    assert_eq!(with_fences(AcqRel, |fence| shape(1, fence)), [true; 3]);
    assert!(shape(2, &|| {}) && !shape(2, &|| fence(Scope::Cluster, SeqCst)));
}

/// A GPU shows it under Relaxed. The manual lists it as unseen.
#[test]
fn load_buffering_is_not_seen() {
    let run = |me: usize, cells: &Cells| {
        let value = cells[me].load(Relaxed);
        cells[1 - me].store(1, Relaxed);
        value
    };
    assert!(shows(1, [0, 1], run) && !shows(1, [1, 1], run));
}

#[test]
fn only_seq_cst_makes_readers_agree_on_the_order_of_independent_writes() {
    let disagree = |store, load| {
        shows(1, [0, 0, 0b10, 0b10], |me, cells| match me {
            0 | 1 => {
                cells[me].store(1, store);
                0
            }
            _ => cells[me - 2].load(load) << 1 | cells[3 - me].load(load),
        })
    };
    assert!(disagree(Release, Acquire) && !disagree(SeqCst, SeqCst));
}

#[test]
fn a_relaxed_lock_loses_updates() {
    let count = |acquire, release| {
        shows(1, [0, 0], |_, [lock, counter]| {
            while lock.swap(1, acquire) == 1 {}
            let count = counter.load(Relaxed);
            counter.store(count + 1, Relaxed);
            lock.store(0, release);
            count
        })
    };
    assert!(count(Relaxed, Relaxed) && !count(Acquire, Release));
}

/// Releases of mixed scopes head one sequence, which is longer than the simulator keeps apart.
#[test]
fn a_long_release_sequence_synchronizes_at_the_right_scope() {
    let last_block_sums = |release, acquire| {
        Checker::new().schedules(30).run(|gpu| {
            let (count, parts) = (DeviceAtomic::new(0), [0; 200].map(DeviceAtomic::new));
            gpu.launch(grid(100, 2), |item| {
                parts[item.index() as usize].store(1, Relaxed);
                fence(release, Release);
                fence(Scope::Warp, Release);
                if count.fetch_add(1, Relaxed) == 199 {
                    fence(acquire, Acquire);
                    assert!(parts.iter().all(|part| part.load(Relaxed) == 1));
                }
            });
        })
    };
    last_block_sums(Scope::Device, Scope::Device).unwrap();
    last_block_sums(Scope::Block, Scope::Device).unwrap_err();
    last_block_sums(Scope::Device, Scope::Block).unwrap_err();
}
