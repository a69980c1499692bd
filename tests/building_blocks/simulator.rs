//! Tests the parts of the simulator that depend on the host: coroutines, their stacks and their
//! unwinding. `cargo xtask cross` runs this on other hosts. The simulator's main suite is
//! `tests/sim`.
#![cfg(device_atomic_platform = "sim")]

use device_atomic::prelude::*;
use device_atomic::scatter;
use device_atomic::sim::{Checker, Fault, FaultKind};
use std::hint::black_box;
use std::rc::Rc;

fn launch(kernel: impl Fn(Item)) -> Result<(), Fault> {
    let range = NdRange::covering(8, 4).unwrap();
    Checker::new().schedules(10).run(|gpu| gpu.launch(range, &kernel)).map(drop)
}

#[test]
fn a_lock_passes_and_its_relaxed_control_does_not() {
    let count = |acquire| {
        let (lock, count) = (DeviceAtomic::new(false), DeviceCell::new(0));
        let result = launch(|_| {
            while lock.swap(true, acquire) {}
            // SAFETY: the lock is held, or the simulator stops here.
            unsafe { count.write(count.read() + 1) };
            lock.store(false, Release);
        });
        result.map(|()| count.into_inner()).map_err(|fault| fault.kind())
    };
    assert_eq!([count(Acquire), count(Relaxed)], [Ok(80), Err(FaultKind::DataRace)]);
}

#[test]
fn a_panic_unwinds_every_thread() {
    let owned = Rc::new(());
    let result = launch(|item| {
        let _owned = owned.clone();
        item.barrier();
        assert!(item.index() != 5, "no luck");
        item.barrier();
    });
    assert!(result.unwrap_err().to_string().contains("thread 1 of block 1 panicked: no luck"));
    assert_eq!(Rc::strong_count(&owned), 1);
}

#[test]
fn a_stack_grows_to_its_limit() {
    fn descend(item: Item, depth: u32) {
        let frame = black_box([0_u8; 4096]);
        item.barrier();
        if depth > 0 {
            descend(item, depth - 1);
        }
        black_box(&frame);
    }
    launch(|item| descend(item, 8)).unwrap();
    assert_eq!(launch(|item| descend(item, 999)).unwrap_err().kind(), FaultKind::StackOverflow);
}

/// Without optimization, a scatter keeps many copies of a row on its stack.
#[test]
fn wide_rows_fit_the_default_stack() {
    let result = Checker::new().schedules(1).run(|gpu| {
        let mut sums = vec![0.0_f32; 2 * 768];
        let rows = scatter::rows::<768, _>(DeviceAtomic::from_mut_slice(&mut sums));
        gpu.launch(NdRange::covering(2, 2).unwrap(), |item| {
            scatter::add(item, rows, |bins| bins.put(1, [1.0; 768]));
        });
        assert!(sums[..768] == [0.0; 768] && sums[768..] == [2.0; 768]);
    });
    result.unwrap();
}
