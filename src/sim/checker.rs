//! The settings of a check, and its loop over schedules.

use super::choices::Choices;
use super::gpu::{Gpu, Schedule};
use super::memory::Probing;
use super::report::{self, Fault, FaultKind, PanicCapture, StaleReads};
use super::run::{Kernel, Stacks};
use core::cell::RefCell;
use fastrand::Rng;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::sync::Arc;
use std::{env, format};

/// The environment variable that names one schedule to run.
pub const SEED_VARIABLE: &str = "DEVICE_ATOMIC_SEED";

/// By default a check runs the most schedules, but stops past the least once it has taken the steps.
const MOST_SCHEDULES: u32 = 1000;
const LEAST_SCHEDULES: u32 = 8;
const ENOUGH_STEPS: u64 = 500_000;

const MAX_STACK_SIZE: usize = 1 << 30;

/// A check with settings of its own, which returns its fault and does not panic.
///
/// ```
/// use device_atomic::sim::{Checker, FaultKind};
/// use device_atomic::{DeviceAtomic, Ordering::Relaxed, launch::NdRange};
///
/// let range = NdRange::covering(2, 1)?;
/// let result = Checker::new().seed(7).schedules(200).run(|gpu| {
///     let count = DeviceAtomic::new(0);
///     gpu.launch(range, |_| count.store(count.load(Relaxed) + 1, Relaxed));
///     assert_eq!(count.into_inner(), 2, "an update was lost");
/// });
/// assert_eq!(result.unwrap_err().kind(), FaultKind::Panic);
/// # Ok::<(), device_atomic::launch::RangeError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a checker does nothing until it is run"]
pub struct Checker {
    seed: u64,
    schedules: Option<u32>,
    pub(super) resident_blocks: Option<u32>,
    pub(super) warp_width: u32,
    pub(super) steps: Option<u64>,
    stack_size: usize,
}

/// How much a check that found no fault has run.
///
/// ```
/// # use device_atomic::sim::Checker;
/// assert_eq!(Checker::new().schedules(3).run(|_| {})?.schedules, 3);
/// # Ok::<(), device_atomic::sim::Fault>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The number of schedules.
    pub schedules: u32,
    /// The accesses, fences, collectives and ends of threads, in all the schedules.
    pub steps: u64,
}

impl Default for Checker {
    fn default() -> Self {
        Self::new()
    }
}

impl Checker {
    /// The settings that [`check`](super::check) uses.
    ///
    /// ```
    /// assert!(device_atomic::sim::Checker::new().run(|_| {}).is_ok());
    /// ```
    pub const fn new() -> Self {
        let (schedules, resident_blocks, steps) = (None, None, None);
        Self { seed: 0, schedules, resident_blocks, warp_width: 32, steps, stack_size: 256 << 10 }
    }

    /// The seed of the first schedule, from which the others follow. The default is 0.
    ///
    /// If `DEVICE_ATOMIC_SEED` is set, only the schedule with that seed runs.
    ///
    /// ```
    /// # use device_atomic::sim::Checker;
    /// let fault = Checker::new().run(|_| panic!()).unwrap_err();
    /// let replay = Checker::new().seed(fault.seed()).schedules(1);
    /// ```
    pub const fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// How many schedules to run. The default is 1,000, or as few as 8 once they have taken half a
    /// million steps.
    ///
    /// ```
    /// # use device_atomic::sim::Checker;
    /// let mut runs = 0;
    /// Checker::new().schedules(5).run(|_| runs += 1)?;
    /// assert_eq!(runs, 5);
    /// # Ok::<(), device_atomic::sim::Fault>(())
    /// ```
    pub const fn schedules(self, count: u32) -> Self {
        Self { schedules: Some(count), ..self }
    }

    /// How many blocks run at once. The others start as those end, in any order, so a wait for one
    /// of them is a hang. At most 16,384 threads can be resident.
    ///
    /// By default there is room for 4,096 threads, and blocks start in order, as on today's GPUs.
    ///
    /// ```
    /// use device_atomic::sim::{Checker, FaultKind};
    /// use device_atomic::{DeviceAtomic, Ordering::Relaxed, launch::NdRange};
    ///
    /// let range = NdRange::covering(2, 1)?;
    /// let result = Checker::new().resident_blocks(1).steps(10_000).run(|gpu| {
    ///     let arrived = DeviceAtomic::new(0);
    ///     gpu.launch(range, |_| {
    ///         arrived.store_add(1, Relaxed);
    ///         arrived.wait_until(Relaxed, |count| count == 2);
    ///     });
    /// });
    /// assert_eq!(result.unwrap_err().kind(), FaultKind::Hang);
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    pub const fn resident_blocks(self, count: u32) -> Self {
        Self { resident_blocks: Some(count), ..self }
    }

    /// The number of lanes in a warp: 32, which is the default, or 64.
    ///
    /// ```
    /// let like_an_amd_gpu = device_atomic::sim::Checker::new().warp_width(64);
    /// ```
    pub const fn warp_width(self, lanes: u32) -> Self {
        Self { warp_width: lanes, ..self }
    }

    /// The most steps that one launch may take. A step is an access, a fence or a collective; polls
    /// count only while no cell changes. The default is 10 million, and 2,000 more for each thread.
    ///
    /// A wait that has polled in vain for an eighth of the budget counts as a hang.
    ///
    /// ```
    /// let patient = device_atomic::sim::Checker::new().steps(1_000_000_000);
    /// ```
    pub const fn steps(self, budget: u64) -> Self {
        Self { steps: Some(budget), ..self }
    }

    /// The bytes of stack that each thread may use. The default is 256 KiB, and the most is 1 GiB.
    ///
    /// A thread that is past that at a step gives a fault. One that runs far past it between two
    /// steps hits a guard page, which ends the process.
    ///
    /// ```
    /// let deep = device_atomic::sim::Checker::new().stack_size(4 << 20);
    /// ```
    pub const fn stack_size(self, bytes: usize) -> Self {
        Self { stack_size: bytes, ..self }
    }

    /// Runs `test` once for each schedule, and stops at the first fault.
    ///
    /// `test` should make its cells afresh, and do the same each time. After a fault it may run again
    /// with the same seed, to rule out that one cell was taken for another at the same address.
    ///
    /// ```
    /// # use device_atomic::{launch::NdRange, sim::Checker};
    /// let range = NdRange::covering(64, 32).unwrap();
    /// Checker::new().run(|gpu| gpu.launch(range, |item| assert!(item.index() < 64)))?;
    /// # Ok::<(), device_atomic::sim::Fault>(())
    /// ```
    pub fn run(&self, mut test: impl FnMut(&Gpu<'_>)) -> Result<Summary, Fault> {
        self.run_dyn(&mut test)
    }

    fn run_dyn(&self, test: &mut dyn FnMut(&Gpu<'_>)) -> Result<Summary, Fault> {
        let checker = self.checked()?;
        let stacks = Rc::new(Stacks::new(checker.stack_size));
        let (mut seeds, mut seed) = (Rng::with_seed(!checker.seed), checker.seed);
        let (mut summary, mut probing) = (Summary { schedules: 0, steps: 0 }, Probing::Off);
        while !checker.has_run_enough(summary) {
            let mut schedule = checker.run_schedule(seed, &stacks, probing, test);
            if probing == Probing::Off && schedule.may_have_confused_cells() {
                // The fault may have left a lock held that outlives the test, so the budget is tight.
                let brief = checker.clone().steps(16 * schedule.steps);
                if brief.run_schedule(seed, &stacks, Probing::Survey, test).probing
                    == Probing::Always
                {
                    probing = Probing::Always;
                    schedule = checker.run_schedule(seed, &stacks, probing, test);
                }
            }
            schedule.fault.map_or(Ok(()), Err)?;
            summary.schedules += 1;
            summary.steps += schedule.steps;
            seed = seeds.u32(..).into();
        }
        Ok(summary)
    }

    fn run_schedule(
        &self,
        seed: u64,
        stacks: &Rc<Stacks>,
        probing: Probing,
        test: &mut dyn FnMut(&Gpu<'_>),
    ) -> Schedule {
        let (choices, stacks, stale_reads) =
            (Choices::new(seed), stacks.clone(), StaleReads::default());
        let schedule = RefCell::new(Schedule {
            seed,
            choices,
            stacks,
            probing,
            steps: 0,
            went_back: false,
            stale_reads,
            fault: None,
        });
        let _capture = PanicCapture::new();
        let result = panic::catch_unwind(AssertUnwindSafe(|| {
            test(&Gpu::new(self, &schedule, &Arc::new(())))
        }));
        let mut schedule = schedule.into_inner();
        if let (Err(payload), None) = (result, &schedule.fault) {
            let fault = report::test_panic(&*payload, &schedule.stale_reads);
            schedule.fault = Some(fault.with_seed(seed));
        }
        schedule
    }

    fn has_run_enough(&self, Summary { schedules, steps }: Summary) -> bool {
        let default = if steps < ENOUGH_STEPS { MOST_SCHEDULES } else { LEAST_SCHEDULES };
        schedules >= self.schedules.unwrap_or(default)
    }

    /// These settings and the environment's, if they are valid.
    fn checked(&self) -> Result<Self, Fault> {
        let refuse = |why, fix| Err(Fault::new(FaultKind::Refused, why).help(fix));
        let Self { warp_width, stack_size, .. } = *self;
        if Kernel::current().is_some() {
            return refuse("a simulated kernel cannot run a check".into(), "run it from the test");
        }
        if !matches!(warp_width, 32 | 64) {
            return refuse(format!("a warp cannot have {warp_width} lanes"), "choose 32 or 64");
        }
        if stack_size > MAX_STACK_SIZE {
            return refuse(
                format!("a stack cannot have {stack_size} bytes"),
                "ask for at most 1 GiB",
            );
        }
        for (name, count) in
            [("schedules", self.schedules), ("resident_blocks", self.resident_blocks)]
        {
            if count == Some(0) {
                return refuse(format!("`Checker::{name}` is 0"), "give it at least 1");
            }
        }
        let Some(text) = env::var_os(SEED_VARIABLE).filter(|text| !text.is_empty()) else {
            return Ok(self.clone());
        };
        match text.to_str().and_then(|text| text.trim().parse().ok()) {
            Some(seed) => Ok(self.clone().seed(seed).schedules(1)),
            None => refuse(
                format!("{SEED_VARIABLE} is {text:?}, which is not a seed"),
                "set it to the number at the end of a report, or unset it",
            ),
        }
    }
}
