//! One run of a test, and its launches.

#[cfg(device_atomic_cpu)]
use super::compiled::{Card, Compiled};
use super::memory::{LentBuffer, Memory};
use super::run::{self, Run, Stacks};
use super::sites::RustSources;
use crate::launch::Item;
use core::cell::RefCell;
use device_atomic_sim::schedule::Random;
use device_atomic_sim::{Clues, Grid, Plan, Report};
use std::boxed::Box;
use std::rc::Rc;

/// What the launches of one schedule share.
pub struct Schedule {
    pub seed: u64,
    stacks: Rc<Stacks>,
    /// As in [`Memory`].
    poisons_uninit: bool,
    pub has_uninit_cells: bool,
    launches: u64,
    pub steps: u64,
    /// The launches that also ran as PTX, and their instructions.
    pub compiled: u64,
    pub instructions: u64,
    pub is_limited: bool,
    pub clues: Clues,
    /// Whether the test has seen the results of PTX, in place of the source's.
    pub has_compiled_results: bool,
    pub fault: Option<Report>,
    #[cfg(device_atomic_cpu)]
    card: Card,
}

impl Schedule {
    pub fn new(seed: u64, stacks: Rc<Stacks>, poisons_uninit: bool) -> Self {
        Self {
            seed,
            stacks,
            poisons_uninit,
            has_uninit_cells: false,
            launches: 0,
            steps: 0,
            compiled: 0,
            instructions: 0,
            is_limited: false,
            clues: Clues::default(),
            has_compiled_results: false,
            fault: None,
            #[cfg(device_atomic_cpu)]
            card: Card::default(),
        }
    }

    /// Runs a kernel's source.
    pub fn launch(
        &mut self,
        plan: Plan,
        kernel: &dyn Fn(Item),
        buffers: &[LentBuffer],
    ) -> Result<(), Report> {
        let scheduler = Box::new(Random::new(self.seed, self.launches));
        self.launches += 1;
        let mut memory = Memory::default();
        memory.poisons_uninit = self.poisons_uninit;
        let grid = Grid::new(plan, scheduler, Rc::new(RustSources));
        let run = RefCell::new(Run::new(grid, memory, self.stacks.clone(), buffers));
        let result = run::launch(&run, kernel, self.seed);
        let Run { grid, memory, .. } = &*run.borrow();
        self.steps += grid.steps();
        self.has_uninit_cells |= memory.has_uninit_cells;
        self.is_limited |= grid.is_limited;
        self.clues.append(&grid.clues);
        result
    }

    /// Runs a kernel as PTX, and then from source.
    ///
    /// # Safety
    ///
    /// As [`Card::launch`].
    #[cfg(device_atomic_cpu)]
    pub unsafe fn launch_both(
        &mut self,
        (shape, plan): (device_atomic_sim::Shape, Plan),
        (kernel, compiled): (&dyn Fn(Item), &Compiled<'_>),
        buffers: &[LentBuffer],
    ) -> Result<(), Report> {
        use super::FaultKind::{InvalidAccess, StackOverflow};
        let (seed, number) = (self.seed, self.launches);
        let scheduler = move || Box::new(Random::new(seed, number)) as _;
        // SAFETY: the caller's promise.
        let (outcome, results) =
            unsafe { self.card.launch(compiled, buffers, (shape, &plan.settings), &scheduler) }?;
        (self.compiled, self.instructions) =
            (self.compiled + 1, self.instructions + outcome.instructions);
        self.is_limited |= outcome.is_limited;
        let result =
            outcome.result.map_err(|report| report.note("this was found in the kernel's PTX"));
        // The source would corrupt the test's own memory or end its process. For any other fault, its
        // report says more: it has a panic's message, and the types of the cells.
        if result
            .as_ref()
            .is_err_and(|report| matches!(report.kind(), InvalidAccess | StackOverflow))
        {
            return result;
        }
        self.launch(plan, kernel, buffers).and(result)?;
        // The test's own assertions should judge both, so every other schedule keeps these results.
        if seed % 2 == 1 {
            // SAFETY: the caller's promise.
            unsafe { results.keep() };
            self.clues.append(&outcome.clues);
            self.has_compiled_results = true;
        }
        Ok(())
    }
}
