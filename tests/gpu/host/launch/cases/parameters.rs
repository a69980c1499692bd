//! Each kind of parameter reaches the kernel, and a wrong argument does not.

use super::{Case, Outcome, assert_refused, table};
use crate::kernels::types::{Aligned, Rgb};
use crate::kernels::{names, parameters::*};
use device_atomic::executor::ErrorKind;
use device_atomic::prelude::*;

pub const CASES: &[Case] = table![
    values_cross_unchanged,
    an_output_visits_each_slot_once,
    buffers_hold_structs_and_bools,
    atomics_lose_no_update,
    narrow_cells_leave_their_neighbours,
    plain_cells_are_written,
    sums_are_exact,
    a_list_goes_on_and_reports_overflow,
    a_library_adds_a_type,
    names_do_not_collide,
    a_wrong_length_or_executor_runs_nothing,
];

fn numbers(len: u32) -> Vec<u32> {
    (0..len).map(|at| at * at % 251).collect()
}

fn values_cross_unchanged(executor: &Executor) -> Outcome {
    nothing::launch(executor, Strided(1))?;
    let (mut out, long, wide) = (executor.zeros(2)?, u64::MAX - 1, 5 << 64 | 4);
    let (colour, aligned) = (Rgb([6, 7, 8]), Aligned([12, 0, 0, 13]));
    #[rustfmt::skip]
    values::launch(
        executor, Strided(2), 200, long, true, -3, (), wide, colour, 1.5, [9, 10, 11], aligned, 'é',
        -0.25, &mut out,
    )?;
    let (short, float, double) = (-3_i64 as u64, 1.5_f32.to_bits().into(), (-0.25_f64).to_bits());
    let row = |at| [200, long, 1, short, 4, 5, 6, 7, 8, float, 9, 10, 11, 12, 13, 0xe9, double, at];
    assert_eq!(out.to_vec()?, [row(0), row(1)]);
    Ok(())
}

fn an_output_visits_each_slot_once(executor: &Executor) -> Outcome {
    let host = numbers(300);
    let (values, mut out) = (executor.upload(&host)?, executor.filled(300, 1)?);
    add_twice::launch(executor, Strided(300), &values, &mut out)?;
    // The shape need not match the buffer.
    add_twice::launch(executor, Strided(7), &values, &mut out)?;
    add_twice::launch(executor, NdRange::from_grid([2, 3, 2], [5, 3, 2])?, &values, &mut out)?;
    assert_eq!(out.to_vec()?, Vec::from_iter(host.iter().map(|value| 1 + 6 * value)));
    Ok(())
}

fn buffers_hold_structs_and_bools(executor: &Executor) -> Outcome {
    let keep = executor.upload(&[true, false, true])?;
    let colours = executor.upload(&[Rgb([1, 2, 3]), Rgb([4, 5, 6]), Rgb([7, 8, 9])])?;
    let mut out = executor.zeros(3)?;
    select::launch(executor, Strided(3), &keep, &colours, &mut out)?;
    assert_eq!(out.to_vec()?, [[1, 2, 3, 1], [0; 4], [7, 8, 9, 1]].map(Aligned));
    Ok(())
}

fn atomics_lose_no_update(executor: &Executor) -> Outcome {
    let host = numbers(200);
    let count = |bin, bins| host.iter().filter(|&value| value % bins == bin).count() as u32;
    let values = executor.upload(&host)?;

    let (mut total, mut halves, mut bins) =
        (executor.zeros(1)?, executor.zeros(1)?, executor.zeros(3)?);
    summarize::launch(executor, Strided(200), &values, &mut total, &mut halves, &mut bins)?;
    assert_eq!(total.to_vec()?, [u64::from(host.iter().sum::<u32>())]);
    assert_eq!(halves.to_vec()?, [100.0]);
    assert_eq!(bins.to_vec()?, [0, 1, 2].map(|bin| count(bin, 3)));

    let (weights, mut bins) = (executor.upload(&[1, 2, 3, 4])?, executor.zeros(4)?);
    weigh::launch(executor, Strided(200), &values, &weights, &mut bins)?;
    assert_eq!(bins.to_vec()?, [0, 1, 2, 3].map(|bin| (bin + 1) * count(bin, 4)));
    Ok(())
}

fn narrow_cells_leave_their_neighbours(executor: &Executor) -> Outcome {
    let (mut bytes, mut seen) = (executor.zeros(5)?, executor.zeros(1)?);
    narrow::launch(executor, Strided(100), 20, &mut bytes, &mut seen)?;
    narrow::launch(executor, Strided(20), 10, &mut bytes.slice_mut(1..3)?, &mut seen)?;
    assert_eq!((bytes.to_vec()?, seen.to_vec()?), (vec![20, 30, 30, 20, 20], vec![true]));
    Ok(())
}

fn plain_cells_are_written(executor: &Executor) -> Outcome {
    let order = executor.upload(&[2, 0, 3, 1])?;
    let (mut out, mut len) = (executor.zeros(4)?, executor.zeros(1)?);
    // SAFETY: the places differ.
    unsafe { permute::launch(executor, Strided(4), &order, &mut out, &mut len) }?;
    assert_eq!((out.to_vec()?, len.to_vec()?), (vec![1, 3, 0, 2], vec![4]));
    Ok(())
}

fn sums_are_exact(executor: &Executor) -> Outcome {
    // A float sum in this order would lose every value between the two large ones.
    let values = executor.upload(&[1e30, 1.5, 0.25, 3.0, -1e30, 0.5])?;
    let (mut all, mut by_parity) = (executor.zeros(1)?, executor.zeros(2)?);
    sums::launch(executor, Strided(6), &values, &mut all, &mut by_parity)?;
    assert_eq!(all.to_vec()?[0].value(), 5.25);
    let parts = Vec::from_iter(by_parity.to_vec()?.iter().map(FixedSum::value));
    assert_eq!(parts, [Ok(0.25), Ok(5.0)]);
    all.zero()?;
    assert_eq!(all.to_vec()?[0].value(), 0.0);
    Ok(())
}

fn a_list_goes_on_and_reports_overflow(executor: &Executor) -> Outcome {
    let (values, mut found) = (executor.upload(&[1, 2, 3, 4, 5])?, executor.appended(7)?);
    for _ in 0..2 {
        odd::launch(executor, Strided(5), &values, &mut found)?;
    }
    let mut sorted = found.to_vec()?;
    sorted.sort();
    assert_eq!(sorted, [1, 1, 3, 3, 5, 5]);

    odd::launch(executor, Strided(5), &values, &mut found)?;
    assert_refused(found.to_vec(), ErrorKind::Overflow, &["room for 7", "appended(9)"]);
    assert!(found.accepted()?.to_vec()?.iter().all(|value| value % 2 == 1));
    found.clear()?;
    assert_eq!(found.to_vec()?, []);
    Ok(())
}

fn a_library_adds_a_type(executor: &Executor) -> Outcome {
    let mut table =
        [[1, 5], [2, 6], [3, 7], [4, 8]].map(|column| executor.upload(&column).unwrap());
    let mut out = executor.zeros(2)?;
    join_digits::launch(executor, Strided(2), &table, 10, &mut out)?;
    assert_eq!(out.to_vec()?, [1234, 5678]);
    table[3] = executor.zeros(1)?;
    let launched = join_digits::launch(executor, Strided(2), &table, 10, &mut out);
    assert_refused(launched, ErrorKind::Length, &["join_digits`", "`table`", "the columns differ"]);
    Ok(())
}

fn names_do_not_collide(executor: &Executor) -> Outcome {
    let (mut out, mut row) = (executor.zeros(3)?, executor.zeros(1)?);
    names::first::mark::launch(executor, Strided(1), &mut out.slice_mut(0..1)?)?;
    names::second::mark::launch(executor, Strided(1), &mut out.slice_mut(1..2)?)?;
    names::exported::launch(executor, Strided(1), 3, &mut out.slice_mut(2..)?)?;
    names::r#move::launch(executor, Strided(1), 4, 5, 6, 7, &mut row)?;
    assert_eq!((out.to_vec()?, row.to_vec()?), (vec![1, 2, 3], vec![[4, 5, 6, 7]]));
    Ok(())
}

fn a_wrong_length_or_executor_runs_nothing(executor: &Executor) -> Outcome {
    let (values, mut bins) = (executor.upload(&[1, 2, 3])?, executor.zeros(4)?);
    let mut halves = executor.zeros(1)?;
    for len in [0, 2] {
        let total = &mut executor.zeros(len)?;
        let launched =
            summarize::launch(executor, Strided(3), &values, total, &mut halves, &mut bins);
        assert_refused(
            launched,
            ErrorKind::Length,
            &["`total`", "length 1", &format!("length {len}")],
        );
    }
    let launched = weigh::launch(executor, Strided(3), &values, &values, &mut bins);
    assert_refused(launched, ErrorKind::Length, &["`weights`", "length 4", "length 3"]);

    let foreign = Executor::cpu().upload(&[1, 2, 3, 4])?;
    let launched = weigh::launch(executor, Strided(3), &values, &foreign, &mut bins);
    assert_refused(launched, ErrorKind::WrongExecutor, &["`weights`", "`to_vec` and `upload`"]);
    assert_eq!((halves.to_vec()?, bins.to_vec()?), (vec![0.0], vec![0; 4]));
    Ok(())
}
