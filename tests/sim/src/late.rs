//! Faults that come of something taking effect late: an update, or a block.

use crate::{fault_of, grid};
use device_atomic::Ordering;
use device_atomic::prelude::*;
use device_atomic::sim::{self, Checker, FaultKind, Gpu};

/// Each block adds to a sum and counts itself in. The last one takes the total with a swap.
fn take_total(gpu: &Gpu, order: Ordering) {
    let (sum, done) = (DeviceAtomic::new(0), DeviceAtomic::new(0));
    gpu.launch(grid(2, 1), |_| {
        sum.store_add(1, Relaxed);
        if done.fetch_add(1, order) == 1 {
            assert_eq!(sum.swap(0, Relaxed), 2);
        }
    });
    assert_eq!(sum.into_inner(), 0);
}

#[test]
fn an_update_whose_result_is_unused_can_take_effect_late() {
    let fault = fault_of(|gpu| take_total(gpu, Relaxed));
    assert!(fault.to_string().contains("took effect later"), "{fault}");
    sim::check(|gpu| take_total(gpu, AcqRel));
}

#[test]
fn a_bounded_wait_for_a_block_that_cannot_start_says_so() {
    let run = |room| {
        Checker::new().resident_blocks(room).run(|gpu| {
            let arrived = DeviceAtomic::new(0);
            gpu.launch(grid(2, 1), |_| {
                arrived.store_add(1, Relaxed);
                arrived.try_wait_until(Relaxed, 100_000, |count| count == 2).unwrap();
            });
        })
    };
    let fault = run(1).unwrap_err();
    assert!(fault.to_string().contains("1 block cannot start"), "{fault}");
    run(2).unwrap();
}

#[test]
fn a_last_block_sum_ported_from_cuda_is_told_how_it_differs() {
    let fault = fault_of(|gpu| {
        let (parts, tickets) = ([const { DeviceCell::new(0) }; 4], DeviceAtomic::new(0));
        gpu.launch(grid(2, 2), |item| {
            // SAFETY: the simulator stops at a race.
            unsafe { parts[item.index() as usize].write(1) };
            fence::<Device>(SeqCst);
            item.barrier();
            if item.barrier_any(item.local_index() == 0 && tickets.fetch_add(1, Relaxed) == 1) {
                fence::<Device>(SeqCst);
                // SAFETY: as above.
                parts.iter().for_each(|part| _ = unsafe { part.read() });
            }
        });
    });
    assert_eq!(fault.kind(), FaultKind::DataRace);
    assert!(fault.to_string().contains("That is enough in CUDA"), "{fault}");
}
