//! Launches through `Gpu::executor`.

use crate::cases::{self, assert_refused, shapes};
use crate::kernels::failures::literal;
use crate::kernels::parameters::{nothing, permute};
use device_atomic::executor::ErrorKind;
use device_atomic::prelude::*;
use device_atomic::sim::{Checker, Fault, FaultKind};
use std::cell::RefCell;
use std::thread;

fn check(test: impl Fn(&Executor) -> cases::Outcome) -> Result<(), Fault> {
    Checker::new().schedules(3).run(|gpu| test(&gpu.executor()).unwrap()).map(drop)
}

#[test]
fn every_case_passes() -> Result<(), Fault> {
    for (name, case) in cases::all() {
        println!("{name}");
        check(case)?;
    }
    check(shapes::the_blocks_of_a_cluster_run_at_once)
}

#[test]
fn strided_has_several_blocks_and_a_partial_warp() -> Result<(), Fault> {
    check(|executor| {
        assert_eq!(nothing::range(executor, Strided(1))?, NdRange::covering(120, 40)?);
        Ok(())
    })
}

#[test]
fn a_race_and_a_panic_are_faults() {
    let permute = |order: [u32; 2]| {
        check(|executor| {
            let (out, len) = (&mut executor.zeros(2)?, &mut executor.zeros(1)?);
            // SAFETY: the simulator runs one thread at a time, and stops at the race.
            unsafe { permute::launch(executor, Strided(2), &executor.upload(&order)?, out, len) }
        })
    };
    permute([1, 0]).unwrap();
    assert_eq!(permute([1, 1]).unwrap_err().kind(), FaultKind::DataRace);

    let fault = check(|executor| literal::launch(executor, Strided(2), 1)).unwrap_err();
    assert!(fault.to_string().contains("this thread is one too many"), "{fault}");
}

#[test]
fn the_executor_launches_only_on_its_thread_and_in_its_schedule() -> Result<(), Fault> {
    let kept = RefCell::new(None);
    check(|executor| {
        let launch = || nothing::launch(executor, Strided(1));
        let elsewhere = thread::scope(|threads| threads.spawn(launch).join().unwrap());
        assert_refused(elsewhere, ErrorKind::WrongExecutor, &["another thread"]);
        kept.replace(Some((executor.clone(), executor.upload(&[1])?)));
        launch()
    })?;
    let (executor, buffer) = kept.take().unwrap();
    assert_refused(nothing::launch(&executor, Strided(1)), ErrorKind::WrongExecutor, &["outlived"]);
    assert_eq!(buffer.to_vec().unwrap(), [1]);
    Ok(())
}
