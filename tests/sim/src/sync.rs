//! What the simulator says of locks and queues that are misused.

use crate::{fault_of, grid};
use device_atomic::prelude::*;
use device_atomic::sim::{Checker, FaultKind, Gpu};
use device_atomic::sync::{ArrayQueue, Latch, Mutex, Semaphore};

#[test]
fn a_scope_that_is_too_narrow_is_reported() {
    fn in_two_blocks<P: Sync>(new: fn() -> P, kernel: fn(&P)) {
        let test = |gpu: &Gpu| {
            let primitive = new();
            gpu.launch(grid(2, 1), |_| kernel(&primitive));
        };
        assert_eq!(fault_of(test).kind(), FaultKind::NarrowScope);
    }
    // SAFETY: none; two blocks use each, and the simulator stops them.
    unsafe {
        in_two_blocks(
            || Mutex::new(0),
            |it| it.assume::<Block, Global>().with(|count| *count += 1),
        );
        in_two_blocks(|| Semaphore::new(1), |it| it.assume::<Block, Global>().with(|| ()));
        in_two_blocks(|| Latch::new(2), |it| it.assume::<Block, Global>().count_down());
        in_two_blocks(ArrayQueue::<u8, 2>::new, |it| _ = it.assume::<Block, Global>().push(1));
    }
}

#[test]
fn an_access_that_goes_round_a_mutex_races_with_its_holder() {
    let fault = fault_of(|gpu| {
        let mut count = Mutex::new(0_u32);
        let address = &raw mut *count.get_mut();
        gpu.launch(grid(2, 1), |item| match item.index() {
            0 => *count.lock() += 1,
            // SAFETY: none, and the simulator says so.
            _ => _ = unsafe { DeviceCell::from_raw_parts(address, 1)[0].read() },
        });
    });
    assert_eq!(fault.kind(), FaultKind::DataRace);
}

#[test]
fn a_deadlock_names_the_holders() {
    let in_two_orders = |gpu: &Gpu| {
        let locks = [Mutex::new(()), Mutex::new(())];
        gpu.launch(grid(2, 1), |item| {
            let _first = locks[item.index() as usize].lock();
            locks[1 - item.index() as usize].with(|()| ());
        });
    };
    let at_a_barrier = |gpu: &Gpu| {
        let permit = Semaphore::new(1);
        gpu.launch(grid(1, 2), |item| permit.with(|| item.barrier()));
    };
    let forgotten = |gpu: &Gpu| {
        let lock = Mutex::new(());
        gpu.launch(grid(2, 1), |_| std::mem::forget(lock.lock()));
    };
    for checker in [Checker::new(), Checker::new().exhaustive()].map(|it| it.steps(10_000)) {
        let report = |test: &dyn Fn(&Gpu)| {
            let fault = checker.run(test).unwrap_err();
            assert_eq!(fault.kind(), FaultKind::Hang, "{fault:?}");
            fault.to_string()
        };
        let both = report(&in_two_orders);
        for block in 0..2 {
            let label = format!("thread 0 of block {block} took the lock here, and still holds it");
            assert!(both.contains(&label), "{both}");
        }
        assert!(
            report(&at_a_barrier).contains("of block 0 took the lock here, and still holds it")
        );
        assert!(report(&forgotten).contains("took the lock here, and has ended"));
    }
}

/// A lock that is not fair would let the second waiter overtake the first in some execution.
#[test]
fn waiters_are_served_in_order_of_arrival() {
    let test = |gpu: &Gpu| {
        let order = Mutex::new(Vec::new());
        let word = (&raw const order).cast::<u64>().cast_mut();
        let in_line = |count| {
            // SAFETY: a mutex starts with a 64-bit cell, whose low half counts the threads in line.
            unsafe { DeviceAtomic::from_ptr(word) }.wait_until(Relaxed, |it| it as u32 == count)
        };
        gpu.launch(grid(3, 1), |item| {
            let thread = item.index() as u32;
            in_line(thread);
            order.with(|order| {
                order.push(thread);
                (thread == 0).then(|| in_line(3))
            });
        });
        assert_eq!(order.into_inner(), [0, 1, 2]);
    };
    Checker::new().exhaustive().run(test).unwrap();
}
