//! The paths on which one lane acts for others, whichever lanes are converged.

use crate::{check_both_widths, grid};
use device_atomic::prelude::*;
use device_atomic::sim::Checker;
use device_atomic::{AppendBuffer, AppendState, ContendedSlice, ExactSum};
use std::cell::RefCell;
use std::collections::BTreeSet;

#[test]
fn lanes_converge_all_together_in_part_and_not_at_all() {
    for width in [32, 64] {
        // An observer sees the cell change once for each group.
        let mut changes = BTreeSet::new();
        let result = Checker::new().warp_width(width).schedules(100).run(|gpu| {
            let (count, seen) = (DeviceAtomic::new(0_u32), RefCell::new(BTreeSet::new()));
            gpu.launch(grid(1, width), |_| {
                count.contended().store_add(1);
                // SAFETY: all the threads are on this OS thread, and none is running an atomic.
                seen.borrow_mut().insert(unsafe { count.as_ptr().read() });
            });
            assert_eq!(count.into_inner(), width);
            changes.insert(seen.into_inner().len() as u32);
        });
        result.unwrap();
        assert!(
            changes.contains(&1) && changes.contains(&width) && changes.len() > 5,
            "{changes:?}"
        );
    }
}

#[test]
fn each_lane_gets_a_ticket_of_its_own() {
    check_both_widths(30, |gpu| {
        let (added, updated) =
            ([0_u8; 3].map(DeviceAtomic::new), [0_u64; 3].map(DeviceAtomic::new));
        let tickets = RefCell::new(BTreeSet::new());
        gpu.launch(grid(2, 69), |item| {
            let cell = item.index() as usize % 3;
            let first = added[cell].contended().fetch_add(1);
            let second = updated[cell].contended().update(|old| old + 1);
            tickets.borrow_mut().extend([(0, cell, first.into()), (1, cell, second)]);
        });
        let tickets = tickets.into_inner();
        assert!(tickets.len() == 2 * 138 && tickets.iter().all(|ticket| ticket.2 < 46));
    });
}

#[test]
fn a_lane_sees_its_own_update() {
    check_both_widths(30, |gpu| {
        let (count, largest) = (DeviceAtomic::new(0_u16), DeviceAtomic::new(0));
        let sums = [0.0_f32; 3].map(DeviceAtomic::new);
        gpu.launch(grid(1, 70), |item| {
            let before = count.load(Relaxed);
            count.contended().store_add(1);
            assert!(count.load(Relaxed) > before);
            largest.contended().store_max(item.index());
            assert!(largest.load(Relaxed) >= item.index());
            let before = sums[2].load(Relaxed);
            ContendedSlice::new(&sums).store_add_array(0, [1.0; 3]);
            assert!(sums[2].load(Relaxed) > before);
        });
    });
}

#[test]
fn a_lanes_stores_stay_on_their_side_of_its_update() {
    check_both_widths(100, |gpu| {
        let (after, before) = (DeviceAtomic::new(0_u16), DeviceAtomic::new(0_u32));
        gpu.launch(grid(1, 32), |item| {
            after.contended().store_add(1);
            if item.index() < 31 {
                after.store(0, Relaxed);
            }
            if item.index() == 0 {
                before.store(0, Relaxed);
            }
            before.contended().store_add(if item.index() == 0 { 100 } else { 1 });
        });
        assert!(after.into_inner() <= 1 && before.into_inner() >= 100);
    });
}

#[test]
fn an_update_may_write_its_neighbour() {
    check_both_widths(30, |gpu| {
        let bytes = [0_u8; 4].map(DeviceAtomic::new);
        gpu.launch(grid(1, 5), |_| {
            bytes[0].contended().update(|old| {
                bytes[1].contended().store_or(1);
                old + 1
            });
        });
        assert_eq!(bytes.map(DeviceAtomic::into_inner), [5, 1, 0, 0]);
    });
}

#[test]
fn appends_and_exact_sums_lose_nothing() {
    check_both_widths(20, |gpu| {
        let (mut slots, mut state, sum) = ([0; 280], AppendState::new(), ExactSum::<f32>::new());
        let buffer = AppendBuffer::new(&mut slots, &mut state);
        gpu.launch(grid(2, 70), |item| {
            let index = item.index() as usize;
            buffer.extend_from_slice(&[index; 3][..1 + 2 * (index % 2)]).unwrap();
            sum.add([1e30, 1.0, -1e30, 1.0][index % 4]);
        });
        let (values, _) = buffer.finish();
        values.sort();
        assert!(values.iter().copied().eq((0..140).flat_map(|n| vec![n; 1 + 2 * (n % 2)])));
        assert_eq!(sum.value(), 70.0);
    });
}
