//! One report of each kind, against the snapshots in `reports/`. `UPDATE_EXPECT=1` rewrites them.

use crate::grid;
use device_atomic::prelude::*;
use device_atomic::sim::{Checker, FaultKind, FaultKind::*, Gpu};
use expect_test::expect_file;
use std::cell::Cell;
use std::hint::black_box;
use std::ptr;

fn check_with(checker: Checker, name: &str, kind: FaultKind, test: impl Fn(&Gpu)) {
    let fault = checker.run(&test).unwrap_err();
    let path = format!("{}/reports/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    expect_file![path].assert_eq(&format!("{fault}\n").replace('\\', "/"));
    assert_eq!(fault.kind(), kind);
    assert_eq!(checker.seed(fault.seed()).schedules(1).run(&test), Err(fault), "it must replay");
}

fn check(name: &str, kind: FaultKind, test: impl Fn(&Gpu)) {
    check_with(Checker::new().steps(100_000), name, kind, test);
}

/// Block 0 writes plain data and calls `send`. Block 1 calls `receive` and reads the data.
fn hand_over(gpu: &Gpu, send: fn(&DeviceAtomic<u32>), receive: fn(&DeviceAtomic<u32>)) {
    let (data, flag) = (DeviceCell::new(0), DeviceAtomic::new(0));
    gpu.launch(grid(2, 1), |item| {
        if item.block_index() == 0 {
            // SAFETY: the simulator stops at a race.
            unsafe { data.write(42) };
            send(&flag);
        } else {
            receive(&flag);
            // SAFETY: as above.
            unsafe { data.read() };
        }
    });
}

#[test]
fn narrow_scope() {
    check("narrow-scope", NarrowScope, |gpu| {
        let total = DeviceAtomic::new(0_u16);
        // SAFETY: the simulator stops at a race.
        let narrow = unsafe { total.assume::<Block, Global>() };
        gpu.launch(NdRange::from_grid([1, 2, 1], [1; 3]).unwrap(), |item| match item.index() {
            0 => narrow.store_add(1, Relaxed),
            _ => _ = total.load(Acquire),
        });
    });
}

#[test]
fn data_races() {
    let release = |flag: &DeviceAtomic<u32>| flag.store(1, Release);
    check("relaxed-flag", DataRace, |gpu| {
        hand_over(gpu, |flag| flag.store(1, Relaxed), |flag| _ = flag.wait(0, Relaxed));
    });
    check("narrow-fence", DataRace, |gpu| {
        hand_over(gpu, release, |flag| {
            flag.wait(0, Relaxed);
            fence::<Block>(Acquire);
        });
    });
    check("store-does-not-acquire", DataRace, |gpu| {
        let (data, flag, sent) = (DeviceCell::new(0), DeviceAtomic::new(0.0_f32), Cell::new(false));
        // SAFETY: the simulator stops at a race.
        gpu.launch(grid(2, 1), |item| unsafe {
            if item.index() == 0 {
                data.write(42);
                flag.store(1.0, Release);
                sent.set(true);
            } else if sent.get() {
                flag.store_max(2.0, SeqCst);
                fence::<Device>(Acquire);
                data.read();
            }
        });
    });
    check("missing-barrier", DataRace, |gpu| {
        gpu.launch(grid(1, 64), |item| {
            let me = item.local_index() as usize;
            // SAFETY: the simulator stops at a race.
            item.with_shared_cells(0, |cells: &[DeviceCell<usize>; 64]| unsafe {
                cells[me].write(me);
                cells[63 - me].read();
            });
        });
    });
}

#[test]
fn missing_ordering() {
    check("missing-ordering", Panic, |gpu| {
        let (data, ready) = (DeviceAtomic::new(0), DeviceAtomic::new(false));
        gpu.launch(grid(2, 1), |item| {
            if item.index() == 0 {
                data.store(42, Relaxed);
                ready.store(true, Relaxed);
            } else if ready.load(Acquire) {
                assert_eq!(data.load(Relaxed), 42);
            }
        });
    });
    check("missing-seq-cst", Panic, |gpu| {
        let (wants, entered) = ([false; 2].map(DeviceAtomic::new), DeviceAtomic::new(0));
        gpu.launch(grid(2, 1), |item| {
            let me = item.index() as usize;
            wants[me].store(true, Release);
            entered.store_add(u32::from(!wants[1 - me].load(Acquire)), Relaxed);
        });
        assert!(entered.into_inner() < 2, "both threads entered");
    });
}

#[test]
fn hangs() {
    check_with(Checker::new().resident_blocks(2), "block-cannot-start", Hang, |gpu| {
        let arrived = DeviceAtomic::new(0);
        gpu.launch(grid(3, 32), |item| {
            if item.local_index() == 0 {
                arrived.store_add(1, Release);
                arrived.wait_until(Acquire, |count| count == 3);
            }
            item.barrier();
        });
    });
    check("endless-spin", Hang, |gpu| {
        let flag = DeviceAtomic::new(false);
        gpu.launch(grid(1, 3), |_| while !flag.load(Acquire) {});
    });
    check("deadlock", Hang, |gpu| {
        gpu.launch(grid(1, 32), |item| match item.local_index() {
            0..8 => item.barrier(),
            _ => item.warp().sync(),
        });
    });
    check("mismatched-lanes", Hang, |gpu| {
        gpu.launch(grid(1, 4), |item| match item.local_index() {
            0 => _ = item.warp().ballot(true),
            _ => _ = item.warp().sum(1),
        });
    });
    check("ended-lane", Hang, |gpu| {
        gpu.launch(grid(1, 4), |item| {
            if item.local_index() < 3 {
                item.warp().sum(1);
            }
        });
    });
}

#[test]
fn misused_memory() {
    check("unwritten", MisusedMemory, |gpu| {
        gpu.shared_bytes(4).launch(grid(1, 2), |_| {
            // SAFETY: the simulator stops at the read.
            let cells = unsafe { launch::shared::<u8>() };
            cells[1].store_add(1, Relaxed);
        });
    });
    check("other-block", MisusedMemory, |gpu| {
        let first = Cell::new(None);
        gpu.launch(grid(2, 1), |item| {
            item.with_shared(0_u32, |[cell]| {
                first.set(first.get().or(Some(ptr::from_ref(cell))));
                // SAFETY: the simulator keeps the memory, and stops at the access.
                unsafe { &*first.get().unwrap() }.load(Relaxed);
            });
        });
    });
    check("wrong-space", MisusedMemory, |gpu| {
        let cell = DeviceAtomic::new(0);
        // SAFETY: the simulator stops at the access.
        let cell = unsafe { cell.assume::<Block, Shared>() };
        gpu.launch(grid(1, 1), |_| cell.store(1, Relaxed));
    });
    check("other-stack", MisusedMemory, |gpu| {
        let lent = DeviceAtomic::new(ptr::null());
        gpu.launch(grid(1, 2), |item| {
            let own = DeviceAtomic::new(0);
            if item.index() == 0 {
                lent.store(&raw const own, Relaxed);
            }
            item.barrier();
            // SAFETY: the cell lives until the next barrier.
            unsafe { &*lent.load(Relaxed) }.store(1, Relaxed);
            item.barrier();
        });
    });
}

#[test]
fn limits() {
    check("over-budget", OverBudget, |gpu| {
        let count = DeviceAtomic::new(0_u64);
        gpu.launch(grid(1, 2), |_| while count.fetch_add(1, Relaxed) < u64::MAX {});
    });
    check("stack-overflow", StackOverflow, |gpu| {
        fn descend(item: Item) -> u8 {
            let frame = black_box([0; 4096]);
            item.barrier();
            if black_box(true) { descend(item) + frame[0] } else { 0 }
        }
        gpu.launch(grid(1, 1), |item| _ = descend(item));
    });
    check("too-many-threads", Refused, |gpu| gpu.launch(grid(1 << 20, 1024), |_| {}));
}

#[test]
fn collectives_that_differ() {
    check("different-sums", Hang, |gpu| {
        gpu.launch(grid(1, 4), |item| match item.local_index() {
            0 | 1 => _ = item.warp().max(1.0_f32),
            _ => _ = item.warp().sum(1_u32),
        });
    });
    check("a-barrier-short", Hang, |gpu| {
        gpu.launch(grid(1, 40), |item| {
            item.block_stride(50).for_each(|_| item.barrier());
            item.barrier();
        });
    });
}
