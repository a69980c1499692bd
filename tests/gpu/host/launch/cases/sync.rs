//! Locks, queues and the grid's barrier.

use super::{Case, Outcome, assert_refused, is_card, table};
use crate::kernels::sync::*;
use device_atomic::executor::ErrorKind;
use device_atomic::prelude::*;
use device_atomic::sync::{Mutex, Semaphore};

pub const CASES: &[Case] = table![
    a_mutex_loses_no_update,
    a_semaphore_admits_no_more_than_its_permits,
    a_queue_delivers_each_value_once,
    a_queue_refuses_only_when_full_or_empty,
    each_works_in_shared_memory,
    the_grid_waits_at_its_barrier,
    a_grid_that_does_not_fit_is_refused_with_one_that_does,
];

/// A number of steps, and threads to take them.
fn work(executor: &Executor) -> (usize, NdRange) {
    let (steps, threads, block) =
        if is_card(executor) { (40_000, 15_000, 250) } else { (90, 72, 36) };
    (steps, NdRange::covering(threads, block).unwrap())
}

fn a_mutex_loses_no_update(executor: &Executor) -> Outcome {
    let (len, range) = work(executor);
    for count in [1, 3, 40] {
        let (mut all, mut nested) = (executor.zeros(count)?, executor.zeros(1)?);
        locks::launch(executor, range, len, &mut all, &mut nested)?;
        let total = |locks: Vec<Mutex<[u32; 2]>>| {
            locks.into_iter().map(|it| it.into_inner()[1] as usize).sum::<usize>()
        };
        assert_eq!([total(all.to_vec()?), total(nested.to_vec()?)], [3 * len, len / 5]);
    }
    Ok(())
}

fn a_semaphore_admits_no_more_than_its_permits(executor: &Executor) -> Outcome {
    let (len, range) = work(executor);
    for count in [1, 5] {
        let (mut semaphore, mut inside) =
            (executor.upload_owned([Semaphore::new(count)])?, executor.zeros(2)?);
        permits::launch(executor, range, len, &mut semaphore, &mut inside)?;
        assert!((1..=count).contains(&inside.to_vec()?[1]));
        assert_eq!(semaphore.to_vec()?[0].available(), count);
    }
    Ok(())
}

fn a_queue_delivers_each_value_once(executor: &Executor) -> Outcome {
    let (len, range) = work(executor);
    for capacity in [1, 7, len / 3, len] {
        let (mut queue, mut seen) = (executor.queue(capacity, &[])?, executor.zeros(len)?);
        exchange::launch(executor, range, &mut queue, &mut seen)?;
        let mut seen = seen.to_vec()?;
        queue.to_vec()?.into_iter().for_each(|value| seen[value as usize] += 1);
        assert!(seen.iter().all(|&times| times == 1), "with room for {capacity}");
    }
    assert_refused(executor.queue(1, &[1_u8, 2]), ErrorKind::Length, &["2 values", "from 2 to"]);
    assert_refused(executor.queue::<u8>(usize::MAX, &[]), ErrorKind::Length, &["268435456"]);
    Ok(())
}

fn a_queue_refuses_only_when_full_or_empty(executor: &Executor) -> Outcome {
    let mut queue = executor.zeros(1)?;
    for range in [NdRange::covering(30, 15)?, work(executor).1] {
        let mut counts = executor.zeros(2)?;
        fill_and_drain::launch(executor, range, &mut queue, &mut counts)?;
        assert_eq!(counts.to_vec()?, [range.len().min(50) as u32; 2]);
    }
    Ok(())
}

fn each_works_in_shared_memory(executor: &Executor) -> Outcome {
    for range in [NdRange::covering(2, 1)?, work(executor).1] {
        let mut right = executor.zeros(1)?;
        in_shared_memory::launch(executor, range.shared_bytes(16), &mut right)?;
        assert_eq!(right.to_vec()?, [range.len() as u32]);
    }
    Ok(())
}

fn the_grid_waits_at_its_barrier(executor: &Executor) -> Outcome {
    let (len, count) = if is_card(executor) { (1 << 20, 500) } else { (200, 3) };
    let mut expected = Vec::from_iter(0..len as u32);
    let (mut values, mut spare) = (executor.upload(&expected)?, executor.zeros(len)?);
    rounds::launch(executor, Strided(len), count, &mut values, &mut spare)?;
    rounds::launch(
        executor,
        NdRange::from_grid([2, 3, 2], [3, 1, 1])?,
        1,
        &mut values,
        &mut spare,
    )?;
    expected.rotate_left(count as usize + 1);
    assert!(values.to_vec()? == expected);
    Ok(())
}

fn a_grid_that_does_not_fit_is_refused_with_one_that_does(executor: &Executor) -> Outcome {
    let blocks = |count: u32| NdRange::from_grid([count, 1, 1], [256, 1, 1]).unwrap();
    let error = rounds::range(executor, blocks(1 << 16)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Shape);
    let message = error.to_string();
    let most =
        message.split("at most ").nth(1).and_then(|rest| rest.split(' ').next()?.parse().ok());
    let most: u32 = most.unwrap_or_else(|| panic!("{message}"));
    assert_eq!(rounds::range(executor, blocks(most))?, blocks(most));
    let (mut values, mut spare) = (executor.upload(&[1, 2])?, executor.zeros(2)?);
    let launched = rounds::launch(executor, blocks(most + 1), 1, &mut values, &mut spare);
    assert_refused(launched, ErrorKind::Shape, &["`Grid`", "`Strided`"]);
    if is_card(executor) {
        rounds::launch(executor, blocks(most), 1, &mut values, &mut spare)?;
        assert_eq!(values.to_vec()?, [2, 1]);
    }
    Ok(())
}
