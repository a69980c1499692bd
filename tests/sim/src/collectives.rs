//! Collectives that do not match, and shared cells that are set up but never written.

use crate::{fault_of, grid};
use device_atomic::launch::Lanes;
use device_atomic::prelude::*;
use device_atomic::sim::{Checker, FaultKind, Gpu};
use std::mem::MaybeUninit;

#[track_caller]
fn passes(test: impl FnMut(&Gpu)) {
    Checker::new().schedules(20).run(test).unwrap();
}

#[test]
fn lanes_must_call_the_same_collective_with_the_same_type() {
    let calls: [fn(Lanes); 9] = [
        |lanes| _ = lanes.max(1.0_f32),
        |lanes| _ = lanes.min(1.0_f32),
        |lanes| _ = lanes.sum(1.0_f32),
        |lanes| _ = lanes.sum(1_u32),
        |lanes| _ = lanes.sum(1_u64),
        |lanes| _ = lanes.inclusive_sum(1_u32),
        |lanes| _ = lanes.shuffle(1_u32, 0),
        |lanes| _ = lanes.ballot(true),
        |lanes| lanes.sync(),
    ];
    for (first, second) in (0..9).flat_map(|first| (0..9).map(move |second| (first, second))) {
        let result = Checker::new().schedules(2).run(|gpu| {
            gpu.launch(grid(1, 32), |item| {
                calls[if item.index() < 16 { first } else { second }](item.warp());
            });
        });
        let expected = (first != second).then_some(FaultKind::Hang);
        assert_eq!(result.err().map(|fault| fault.kind()), expected, "{first} and {second}");
    }
}

#[test]
fn threads_must_call_the_same_kind_of_barrier() {
    let fault = fault_of(|gpu| {
        gpu.launch(grid(1, 2), |item| match item.index() {
            0 => _ = item.barrier_any(true),
            _ => _ = item.barrier_all(true),
        });
    });
    assert!(fault.to_string().contains("`barrier_any`, and the other `barrier_all`"), "{fault}");
}

#[test]
fn threads_must_make_as_many_calls_as_each_other() {
    // Each closure is one place in the source.
    let kinds: [[fn(Item); 2]; 3] = [
        [|item| item.barrier(), |item| item.barrier()],
        [|item| _ = item.barrier_count(true), |item| _ = item.barrier_count(true)],
        [|item| item.warp().sync(), |item| item.warp().sync()],
    ];
    for [in_loop, after] in kinds {
        let run = |gpu: &Gpu, len| {
            gpu.launch(grid(1, 40), |item| {
                item.block_stride(len).for_each(|_| in_loop(item));
                after(item);
            });
        };
        assert_eq!(fault_of(|gpu| run(gpu, 50)).kind(), FaultKind::Hang);
        assert_eq!(fault_of(|gpu| run(gpu, 10)).kind(), FaultKind::Hang);
        passes(|gpu| run(gpu, 80));
    }
}

#[test]
fn threads_may_take_different_branches_or_end_early() {
    passes(|gpu| {
        gpu.launch(grid(1, 40), |item| {
            match item.index() % 2 {
                0 => _ = (item.barrier(), item.warp().sum(1)),
                _ => _ = (item.barrier(), item.warp().sum(2)),
            }
            item.barrier();
            // These barriers have fewer threads each time, but all are at one place.
            (0..item.index() / 8).for_each(|_| item.barrier());
        });
    });
}

/// Each of the first `written` threads calls `write` on its cell, and then all read the fourth.
fn read_the_fourth<T: Copy + Send>(gpu: &Gpu, uninit: T, written: u64, write: fn(&DeviceCell<T>)) {
    gpu.launch(grid(2, 4), |item| {
        item.with_shared_cells(uninit, |cells: &[DeviceCell<T>; 4]| {
            if u64::from(item.local_index()) < written {
                write(&cells[item.local_index() as usize]);
            }
            item.barrier();
            // SAFETY: the barrier orders the read after the write.
            unsafe { cells[3].read() };
        });
    });
}

#[test]
fn a_cell_that_is_set_up_as_uninit_must_be_written_before_it_is_read() {
    fn check<T: Copy + Send>(uninit: T, write: fn(&DeviceCell<T>)) {
        let fault = fault_of(|gpu| read_the_fourth(gpu, uninit, 3, write));
        assert_eq!(fault.kind(), FaultKind::MisusedMemory, "{fault}");
        passes(|gpu| read_the_fourth(gpu, uninit, 4, write));
    }
    // SAFETY: each thread writes a cell of its own.
    unsafe {
        check(MaybeUninit::<u32>::uninit(), |cell| cell.write(MaybeUninit::new(0)));
        check(MaybeUninit::<u8>::uninit(), |cell| cell.write(MaybeUninit::new(0)));
        check([MaybeUninit::<u64>::uninit(); 3], |cell| cell.write([MaybeUninit::new(0); 3]));
        // A write through a pointer counts, even if the cell happens to hold those bytes already.
        check(MaybeUninit::<u32>::zeroed(), |cell| cell.as_ptr().write(MaybeUninit::new(0)));
    }
}
