//! Spin locks that guard plain counters.

use super::{DISTANCES, Distance, THREADS};
use crate::device::{Device, Shape};
use crate::suite::{Suite, Verdict};
use anyhow::{Result, ensure};
use gpu_tests::atomics::order::Grouping;
use gpu_tests::atomics::order::lock::{Form, Guarded, Job};

/// One launch of a lock kernel.
#[derive(Clone, Copy)]
struct LockTest {
    scope: &'static str,
    shape: Shape,
    grouping: Grouping,
    /// How many times each thread increments its counter.
    rounds: u32,
}

pub fn add(suite: &mut Suite) {
    for distance in DISTANCES {
        suite.on_gpu(
            &format!("litmus::lock::{}", distance.scope),
            |device| distance.suits(device),
            move |device| LockTest::many(distance).check(device, distance.too_narrow()),
        );
    }
    // This uses System scope, as core's atomics do, so that only the library differs between the
    // two.
    let four_blocks = LockTest {
        scope: "system",
        shape: Shape::new(4, 1),
        grouping: Grouping { team: 4, groups: 1 },
        rounds: 1000,
    };
    let one_warp = LockTest {
        scope: "block",
        shape: Shape::new(1, 32),
        grouping: Grouping { team: 32, groups: 1 },
        rounds: 100,
    };
    for (name, test) in [("lock::four_blocks", four_blocks), ("lock::one_warp", one_warp)] {
        suite.on_gpu(name, |device| !device.is_debug(), move |device| test.check(device, None));
    }
}

impl LockTest {
    /// Four threads share each lock, and there are over 10^7 increments in all.
    fn many(distance: Distance) -> Self {
        let (scope, shape, grouping) = (distance.scope, distance.shape(), distance.grouping(4));
        Self { scope, shape, grouping, rounds: 10_485_760 / THREADS }
    }

    fn threads(self) -> u32 {
        self.shape.blocks * self.shape.block[0]
    }

    fn check(self, device: &Device, narrow: Option<Distance>) -> Result<Verdict> {
        let total = self.threads() * self.rounds;
        let mut report = format!("counted of {total}:");
        for form in [Form::Swap, Form::CompareExchange, Form::Fence] {
            let count = self.count(device, form)?;
            ensure!(count == total, "a lock by {form:?} counted {count} of {total}");
            report += &format!(" {form:?} {count},");
        }
        let relaxed = self.count(device, Form::Relaxed)?;
        report += &format!(" controls: Relaxed {relaxed},");
        // The threads of one block share a cache, so there the control may lose no increment.
        let shares_cache = self.grouping.team <= self.shape.block[0];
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
        let Self { scope, shape, grouping, rounds } = self;
        let groups = self.threads() / grouping.team * grouping.groups;
        let locks = device.upload(&vec![Guarded::default(); groups as usize])?;
        let job = device.upload(&[Job { locks: locks.address(), grouping, form, rounds }])?;
        // SAFETY: there is a lock for each group.
        unsafe { device.run(&format!("lock_{scope}"), shape, &[job.address()])? };
        let locks = locks.download()?;
        ensure!(locks.iter().all(|lock| lock.abandoned == 0), "a lock by {form:?} got stuck");
        Ok(locks.iter().map(|lock| lock.count).sum())
    }
}
