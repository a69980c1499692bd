//! Launches on the CPU.

use crate::cases::{self, Outcome, assert_refused, panics, shapes};
use crate::kernels::parameters::add_twice;
use device_atomic::executor::ErrorKind;
use device_atomic::prelude::*;
use std::sync::atomic::AtomicBool;
use std::time::Duration;
use std::{mem, thread};

#[test]
fn every_case_passes() -> Outcome {
    for (name, case) in cases::all().chain(panics::CASES.iter().copied()) {
        println!("{name}");
        case(&Executor::cpu())?;
    }
    shapes::the_blocks_of_a_cluster_run_at_once(&Executor::cpu())
}

#[test]
fn a_kernel_is_still_a_function() {
    let (second, mut out) = (NdRange::covering(2, 1).unwrap().item(1).unwrap(), [1; 4]);
    add_twice(&[1, 2, 3, 4], Output::new(second, &mut out));
    assert_eq!(out, [1, 5, 1, 9]);
}

#[test]
fn a_buffer_outlives_its_executor_and_goes_to_other_threads() -> Outcome {
    let executor = Executor::cpu();
    let (values, mut out) = (executor.upload(&[1, 2])?, executor.zeros(2)?);
    mem::forget(out.slice_mut(..1)?);
    let launch = move || add_twice::launch(&executor, Strided(2), &values, &mut out).map(|()| out);
    assert_eq!(thread::spawn(launch).join().unwrap()?.to_vec()?, [2, 4]);
    Ok(())
}

#[test]
fn a_thread_that_cannot_be_stopped_keeps_its_buffer() -> Outcome {
    static STARTED: AtomicBool = AtomicBool::new(false);
    static RELEASED: AtomicBool = AtomicBool::new(false);
    static INTACT: DeviceAtomic<u32> = DeviceAtomic::new(0);

    #[kernel]
    fn straggle(item: Item, values: &[u32]) {
        let sleep_until = |flag: &AtomicBool| {
            while !flag.load(Acquire) {
                thread::sleep(Duration::from_millis(1));
            }
        };
        if item.index() == 0 {
            sleep_until(&STARTED);
            panic!("the first gives up");
        }
        STARTED.store(true, Release);
        sleep_until(&RELEASED);
        INTACT.store(1 + u32::from(values == [7; 64]), Release);
    }

    let executor = Executor::cpu();
    let mut values = executor.filled(64, 7)?;
    let words = ["the first gives up", "make a new executor"];
    assert_refused(
        straggle::launch(&executor, NdRange::covering(2, 2)?, &values),
        ErrorKind::Panic,
        &words,
    );
    assert_refused(values.fill(0), ErrorKind::Panic, &words);
    drop((values, executor));
    // If the buffer had been freed, this would most likely take its place.
    let _other = Executor::cpu().filled(64, 9_u32)?;
    RELEASED.store(true, Release);
    assert_eq!(INTACT.wait(0, Acquire), 2);
    Ok(())
}
