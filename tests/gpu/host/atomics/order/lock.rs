//! Spin locks round plain counters.

use super::{DISTANCES, Distance, THREADS};
use crate::device::{Device, Shape};
use crate::suite::{Suite, Verdict};
use anyhow::{Result, ensure};
use gpu_tests::atomics::order::Seating;
use gpu_tests::atomics::order::lock::{Form, Guarded, Job};

/// One launch.
#[derive(Clone, Copy)]
struct Contest {
    scope: &'static str,
    shape: Shape,
    seating: Seating,
    /// The increments of each thread.
    rounds: u32,
}

pub fn add(suite: &mut Suite) {
    for distance in DISTANCES {
        suite.on_gpu(
            &format!("litmus::lock::{}", distance.scope),
            |device| distance.suits(device),
            move |device| Contest::many(distance).check(device, distance.too_narrow()),
        );
    }
    // Core's atomics have System scope, so these two differ in nothing but the library.
    let four_blocks = Contest {
        scope: "system",
        shape: Shape::new(4, 1),
        seating: Seating { team: 4, seats: 1 },
        rounds: 1000,
    };
    let one_warp = Contest {
        scope: "block",
        shape: Shape::new(1, 32),
        seating: Seating { team: 32, seats: 1 },
        rounds: 100,
    };
    for (name, contest) in [("lock::four_blocks", four_blocks), ("lock::one_warp", one_warp)] {
        suite.on_gpu(name, |device| !device.is_debug(), move |device| contest.check(device, None));
    }
}

impl Contest {
    /// Four threads to a lock, and over 10^7 increments in all.
    fn many(distance: Distance) -> Self {
        let (scope, shape, seating) = (distance.scope, distance.shape(), distance.seating(4));
        Self { scope, shape, seating, rounds: 10_485_760 / THREADS }
    }

    fn threads(self) -> u32 {
        self.shape.blocks * self.shape.block[0]
    }

    fn check(self, device: &Device, narrow: Option<Distance>) -> Result<Verdict> {
        let total = self.threads() * self.rounds;
        let mut report = format!("counted of {total}:");
        for form in [Form::Swap, Form::Exchange, Form::Fence] {
            let count = self.count(device, form)?;
            ensure!(count == total, "a lock by {form:?} counted {count} of {total}");
            report += &format!(" {form:?} {count},");
        }
        let relaxed = self.count(device, Form::Relaxed)?;
        report += &format!(" controls: Relaxed {relaxed},");
        // Threads of one block share their cache, so there the control may well count them all.
        let shares_cache = self.seating.team <= self.shape.block[0];
        ensure!(
            shares_cache || relaxed < total,
            "a Relaxed lock lost nothing, so this shows nothing"
        );
        if device.build.sm >= 70 {
            report += &format!(" core's atomics {},", self.count(device, Form::Core)?);
        }
        if let Some(narrow) = narrow {
            report += &format!(" Block scope {}", Self::many(narrow).count(device, Form::Swap)?);
        }
        Ok(Verdict::Counted(report))
    }

    fn count(self, device: &Device, form: Form) -> Result<u32> {
        let Self { scope, shape, seating, rounds } = self;
        let seats = self.threads() / seating.team * seating.seats;
        let locks = device.upload(&vec![Guarded::default(); seats as usize])?;
        let job = device.upload(&[Job { locks: locks.address(), seating, form, rounds }])?;
        // SAFETY: there is a lock for each seat.
        unsafe { device.run(&format!("lock_{scope}"), shape, &[job.address()])? };
        let locks = locks.download()?;
        ensure!(locks.iter().all(|lock| lock.abandoned == 0), "a lock by {form:?} got stuck");
        Ok(locks.iter().map(|lock| lock.count).sum())
    }
}
