//! Each kernel is launched once with its fault, and once without.
use device_atomic::prelude::*;
use device_atomic::sim::{Checker, Fault, FaultKind, Summary};

fn check(test: impl Fn(&Executor) -> Result<(), executor::Error>) -> Result<Summary, Fault> {
    Checker::new().schedules(8).run(|gpu| test(&gpu.executor()).unwrap())
}

#[track_caller]
fn assert_reports(fault: &Fault, kind: FaultKind, words: &[&str]) {
    let report = fault.to_string();
    assert!(fault.kind() == kind && words.iter().all(|words| report.contains(words)), "{report}");
}

#[test]
fn a_read_past_a_buffer() {
    let run = |past| {
        check(|executor| {
            let (values, mut out) = (executor.upload(&[1; 5])?, executor.zeros(5)?);
            adder::next_values::launch(executor, Strided(5), &values, past, &mut out)
        })
    };
    assert_eq!(run(0).unwrap().compiled, 8);
    let words = ["// overrun", "index 5 of `values`, which has 5 elements"];
    assert_reports(&run(1).unwrap_err(), FaultKind::InvalidAccess, &words);
}

#[test]
fn a_race_through_raw_pointers() {
    let test = |executor: &Executor, sharers| {
        let range = NdRange::covering(4, 2)?;
        adder::write_through_pointers::launch(executor, range, sharers, &mut executor.zeros(4)?)
    };
    check(|executor| test(executor, 1)).unwrap();
    let fault = check(|executor| test(executor, 2)).unwrap_err();
    assert_reports(&fault, FaultKind::DataRace, &["// race", "of `cells`"]);
    // The control: the source alone does not show it.
    Checker::new().ptx(false).run(|gpu| test(&gpu.executor(), 2).unwrap()).unwrap();
}

#[test]
fn narrow_cells_in_a_part_of_a_buffer() {
    let result = check(|executor| {
        let (mut bytes, range) = (executor.zeros::<u8>(6)?, NdRange::covering(60, 30)?);
        adder::count_bytes::launch(executor, range, [1, 2, 3], &mut bytes.slice_mut(2..5)?)?;
        assert_eq!(bytes.to_vec()?, [0, 0, 20, 40, 60, 0]);
        Ok(())
    });
    result.unwrap();
}

#[test]
fn the_test_sees_the_results_of_the_ptx() {
    let result = check(|executor| {
        let mut out = executor.zeros(1)?;
        adder::is_on_a_gpu::launch(executor, Strided(1), &mut out)?;
        assert_eq!(out.to_vec()?, [false]);
        Ok(())
    });
    assert_reports(&result.unwrap_err(), FaultKind::Panic, &["the results of the kernels' PTX"]);
}

#[test]
fn endless_recursion() {
    let run = |depth| check(|it| adder::recurse::launch(it, NdRange::covering(1, 1)?, depth));
    run(10).unwrap();
    assert_reports(&run(u32::MAX).unwrap_err(), FaultKind::StackOverflow, &[]);
}
