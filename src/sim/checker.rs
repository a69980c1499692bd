//! The settings of a check.

use super::gpu::Gpu;
use super::proof::prove;
use super::run::Kernel;
use super::search::sample;
use super::{Fault, FaultKind, Summary};
use core::panic::Location;
use device_atomic_sim::{Report, Settings};
use std::io::{self, Write};
use std::string::String;
use std::{env, format};

/// The environment variable that names one schedule to run.
pub const SEED_VARIABLE: &str = "DEVICE_ATOMIC_SEED";

/// A debug build's frames can be many times a GPU's.
const DEFAULT_STACK_SIZE: usize = 1536 << 10;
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
    pub(super) seed: u64,
    pub(super) schedules: Option<u32>,
    pub(super) settings: Settings,
    pub(super) stack_size: usize,
    #[cfg_attr(not(device_atomic_cpu), expect(dead_code, reason = "only an executor has PTX"))]
    pub(super) runs_ptx: bool,
    is_exhaustive: bool,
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
        let (settings, stack_size) = (Settings::DEFAULT, DEFAULT_STACK_SIZE);
        Self {
            seed: 0,
            schedules: None,
            settings,
            stack_size,
            runs_ptx: true,
            is_exhaustive: false,
        }
    }

    /// Tries each distinct execution once, in place of sampling. That suits two to four threads that
    /// each make a few atomic accesses.
    ///
    /// A check that returns `Ok` is then a [proof](Summary::is_proof) for the launches of its test. One
    /// that is not done after 20 million steps, or after as many runs as
    /// [`schedules`](Self::schedules) gives, is [over budget](FaultKind::OverBudget).
    ///
    /// A spin loop counts as one wait. Some runs turn out to repeat others, and their launch then
    /// unwinds to the checker, so the rest of the test runs once for each execution.
    ///
    /// The proof leaves out load buffering, other inputs and other shapes. `docs/proofs.md` has the
    /// whole list.
    ///
    /// ```
    /// use device_atomic::sim::Checker;
    /// use device_atomic::{DeviceAtomic, Ordering::Relaxed, launch::NdRange};
    ///
    /// let range = NdRange::covering(3, 1)?;
    /// let summary = Checker::new().exhaustive().run(|gpu| {
    ///     let next = DeviceAtomic::new(0);
    ///     gpu.launch(range, |_| assert!(next.fetch_add(1, Relaxed) < 3));
    /// })?;
    /// assert_eq!(summary.to_string(), "proved for this launch: no fault in any of its 6 executions");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub const fn exhaustive(self) -> Self {
        Self { is_exhaustive: true, ..self }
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

    /// How many schedules to run. By default a check runs 1,000, but stops early, and says so, once
    /// at least 8 have run and they have taken 5 million steps.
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
        Self { settings: Settings { resident_blocks: Some(count), ..self.settings }, ..self }
    }

    /// The number of lanes in a warp: 32, which is the default, or 64.
    ///
    /// ```
    /// let like_an_amd_gpu = device_atomic::sim::Checker::new().warp_width(64);
    /// ```
    pub const fn warp_width(self, lanes: u32) -> Self {
        Self { settings: Settings { warp_width: lanes, ..self.settings }, ..self }
    }

    /// The most steps that one launch may take. A step is an access, a fence or a collective; polls
    /// count only while no cell changes. The default is 10 million, and 2,000 more for each thread.
    ///
    /// A launch hangs sooner if no cell changes for an eighth of the budget, and every thread is
    /// blocked, or is in `wait` or `wait_until`. A polling loop of your own gets the whole budget. It
    /// is then a hang if it is seen to repeat its state, and otherwise it is over budget.
    ///
    /// ```
    /// let patient = device_atomic::sim::Checker::new().steps(1_000_000_000);
    /// ```
    pub const fn steps(self, budget: u64) -> Self {
        Self { settings: Settings { steps: Some(budget), ..self.settings }, ..self }
    }

    /// The bytes of stack that each thread may use. The default is 1.5 MiB, and the most is 1 GiB.
    ///
    /// A thread that uses more gives a fault. One that runs 16 MiB past it between two steps hits a
    /// guard page, which ends the process.
    ///
    /// ```
    /// let deep = device_atomic::sim::Checker::new().stack_size(4 << 20);
    /// ```
    pub const fn stack_size(self, bytes: usize) -> Self {
        Self { stack_size: bytes, ..self }
    }

    /// About the most bytes that the simulator may use for what it records of one launch's cells. The
    /// default is 2.5 GiB, which is enough for 2^24 cells that are each accessed once. A launch that
    /// needs more is [over budget](FaultKind::OverBudget).
    ///
    /// ```
    /// let roomy = device_atomic::sim::Checker::new().memory(16 << 30);
    /// ```
    pub const fn memory(self, bytes: usize) -> Self {
        Self { settings: Settings { memory: bytes, ..self.settings }, ..self }
    }

    /// Whether a launch through an executor also runs as PTX, if its package has some. It does by
    /// default, unless a warp has 64 lanes. Turn it off for a kernel with an instruction that the
    /// simulator does not know.
    ///
    /// ```
    /// let source_only = device_atomic::sim::Checker::new().ptx(false);
    /// ```
    pub const fn ptx(self, runs_ptx: bool) -> Self {
        Self { runs_ptx, ..self }
    }

    /// Runs `test` once for each schedule, and stops at the first fault. If it finds none, but the
    /// check is not [complete](Summary::is_complete), it also says so on standard error.
    ///
    /// `test` should make its cells afresh, and do the same each time. After a fault it may run again
    /// with the same seed, to confirm the fault.
    ///
    /// ```
    /// # use device_atomic::{launch::NdRange, sim::Checker};
    /// let range = NdRange::covering(64, 32).unwrap();
    /// Checker::new().run(|gpu| gpu.launch(range, |item| assert!(item.index() < 64)))?;
    /// # Ok::<(), device_atomic::sim::Fault>(())
    /// ```
    #[track_caller]
    pub fn run(&self, mut test: impl FnMut(&Gpu<'_>)) -> Result<Summary, Fault> {
        self.run_dyn(&mut test)
    }

    #[track_caller]
    fn run_dyn(&self, test: &mut dyn FnMut(&Gpu<'_>)) -> Result<Summary, Fault> {
        let search = if self.is_exhaustive { prove } else { sample };
        let summary = search(&self.checked()?, test)?;
        if !summary.is_complete() {
            // The test harness would hide what `eprintln!` prints for a test that passes.
            let line = format!("note: {}: {summary}\n", Location::caller());
            _ = io::stderr().write_all(line.as_bytes());
        }
        Ok(summary)
    }

    /// These settings and the environment's, if they are valid.
    fn checked(&self) -> Result<Self, Fault> {
        let refuse = |why: String, fix| {
            Err(Fault::new(Report::new(FaultKind::Refused, why).help(fix), None))
        };
        let Self { settings: Settings { warp_width, resident_blocks, .. }, stack_size, .. } = *self;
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
        for (name, count) in [("schedules", self.schedules), ("resident_blocks", resident_blocks)] {
            if count == Some(0) {
                return refuse(format!("`Checker::{name}` is 0"), "give it at least 1");
            }
        }
        let Some(text) =
            env::var_os(SEED_VARIABLE).filter(|text| !text.is_empty() && !self.is_exhaustive)
        else {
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
