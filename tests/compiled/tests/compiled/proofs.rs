//! Proves each lock, queue and barrier for three threads in two blocks, from source and as PTX.

use compiled_tests::proofs::*;
use device_atomic::executor::Error;
use device_atomic::prelude::*;
use device_atomic::sim::Checker;
use device_atomic::sync::{ArrayQueue, Latch, Semaphore};

fn range() -> NdRange {
    NdRange::covering(4, 2).unwrap()
}

/// `test` must pass in every execution, in both forms.
#[track_caller]
fn prove(test: impl Fn(&Executor) -> Result<(), Error>) {
    let summary = Checker::new().exhaustive().run(|gpu| test(&gpu.executor()).unwrap()).unwrap();
    println!("{summary}, in {} steps", summary.steps);
    assert!(summary.is_proof && summary.compiled > 0);
}

#[test]
fn a_mutex_is_proved() {
    let count = |count: Buffer<sync::Mutex<u32>>| count.to_vec().map(|mut it| *it[0].get_mut());
    prove(|executor| {
        let mut mutex = executor.zeros(1)?;
        mutex_with::launch(executor, range(), &mut mutex)?;
        count(mutex).map(|count| assert_eq!(count, 3))
    });
    prove(|executor| {
        let mut mutex = executor.zeros(1)?;
        mutex_lock::launch(executor, range(), &mut mutex)?;
        count(mutex).map(|count| assert_eq!(count, 3))
    });
    prove(|executor| {
        let mut mutex = executor.zeros(1)?;
        mutex_try::launch(executor, range(), &mut mutex)?;
        count(mutex).map(|count| assert!(count > 0))
    });
}

#[test]
fn a_semaphore_is_proved() {
    prove(|executor| {
        let (mut permits, mut count) =
            (executor.upload_owned([Semaphore::new(1)])?, executor.zeros(1)?);
        semaphore::launch(executor, range(), &mut permits, &mut count)?;
        assert_eq!((permits.to_vec()?[0].available(), count.to_vec()?[0]), (1, 3));
        Ok(())
    });
}

#[test]
fn a_latch_is_proved() {
    prove(|executor| {
        latch::launch(
            executor,
            range(),
            &mut executor.upload_owned([Latch::new(3)])?,
            &mut executor.zeros(3)?,
        )
    });
}

#[test]
fn the_grid_barrier_is_proved() {
    prove(|executor| grid_barrier::launch(executor, range(), &mut executor.zeros(3)?));
}

/// Each choice of pushers and poppers, on a queue with one slot that starts empty or full.
#[test]
fn a_queue_is_proved() {
    for (pushers, first) in (0..8).flat_map(|pushers| [(pushers, 0), (pushers, 8)]) {
        prove(|executor| {
            let start = ArrayQueue::new();
            (first != 0).then(|| start.push(first));
            let (mut ring, mut left) = (executor.upload_owned([start])?, executor.zeros(3)?);
            queue::launch(executor, range(), pushers.into(), &mut ring, &mut left)?;

            let (ring, left) = (&ring.to_vec()?[0], left.to_vec()?);
            let last = ring.pop();
            assert_eq!(
                left.iter().chain(&last).sum::<u32>(),
                pushers + first,
                "each value is in one place"
            );
            assert_eq!([ring.push(1), ring.push(2)], [Ok(()), Err(2)]);
            // A push is refused only if the queue was full, and a pop only if it was empty.
            let refusals = |pushes: u32| {
                (0..3)
                    .filter(|&it| pushers >> it & 1 == pushes && u32::from(left[it] != 0) == pushes)
                    .count()
            };
            let has_popped = refusals(0) + (pushers.count_ones() as usize) < 3;
            assert!(has_popped || refusals(1) == 0 || last.is_some());
            assert!(has_popped || refusals(0) == 0 || first == 0);
            Ok(())
        });
    }
}
