//! One run of a test, and its launches.

#[cfg(device_atomic_cpu)]
use super::compiled::{Card, Compiled};
use super::memory::{LentBuffer, Memory};
use super::run::{self, Run, Stacks};
use super::sites::RustSources;
use crate::launch::Item;
use core::cell::RefCell;
use device_atomic_sim::schedule::{Random, Scheduler, Search};
use device_atomic_sim::{Clues, Grid, Plan, Report};
use std::boxed::Box;
use std::rc::Rc;

/// Where the choices of one run come from.
#[derive(Clone)]
pub enum Choices {
    /// They are drawn from this seed.
    Sampled(u64),
    Searched(
        Rc<RefCell<Search>>,
        #[cfg_attr(not(device_atomic_cpu), expect(dead_code, reason = "only an executor has PTX"))]
        Form,
    ),
}

/// The form in which an exhaustive search runs the kernels that have PTX.
#[derive(Clone, Copy)]
pub enum Form {
    Compiled,
    Source,
}

impl Choices {
    pub fn seed(&self) -> Option<u64> {
        match *self {
            Self::Sampled(seed) => Some(seed),
            Self::Searched(..) => None,
        }
    }

    /// Whether the run has turned out to repeat another, so that it need not go on.
    pub fn is_redundant(&self) -> bool {
        matches!(self, Self::Searched(search, _) if search.borrow().is_redundant())
    }

    /// Has the next run make the same choices as the last.
    pub fn rewind(&self) {
        if let Self::Searched(search, _) = self {
            search.borrow().rewind();
        }
    }

    /// Makes schedulers for the launch with this `number`, which all make the same choices.
    fn schedulers(&self, number: u64) -> Box<dyn Fn() -> Box<dyn Scheduler>> {
        match self {
            &Self::Sampled(seed) => Box::new(move || Box::new(Random::new(seed, number))),
            Self::Searched(search, _) => Box::new(search.borrow().launch()),
        }
    }
}

/// What the launches of one schedule share.
pub struct Schedule {
    pub choices: Choices,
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
    pub fn new(choices: Choices, stacks: Rc<Stacks>, poisons_uninit: bool) -> Self {
        Self {
            choices,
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
        let scheduler = self.choices.schedulers(self.launches)();
        self.launches += 1;
        let mut memory = Memory::default();
        memory.poisons_uninit = self.poisons_uninit;
        let grid = Grid::new(plan, scheduler, Rc::new(RustSources));
        let run = RefCell::new(Run::new(grid, memory, self.stacks.clone(), buffers));
        let result = run::launch(&run, kernel, self.choices.seed());
        let Run { grid, memory, .. } = &*run.borrow();
        self.steps += grid.steps();
        self.has_uninit_cells |= memory.has_uninit_cells;
        self.is_limited |= grid.is_limited;
        self.clues.append(&grid.clues);
        result
    }

    /// Runs a kernel as PTX, and then from source. An exhaustive search runs only one of the two.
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
        if let Choices::Searched(_, Form::Source) = self.choices {
            return self.launch(plan, kernel, buffers);
        }
        let (seed, scheduler) = (self.choices.seed(), self.choices.schedulers(self.launches));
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
        if seed.is_some() {
            self.launch(plan, kernel, buffers)?;
        }
        result?;
        // The test's own assertions should judge both, so every other schedule keeps these results.
        if seed.is_none_or(|seed| seed % 2 == 1) {
            // SAFETY: the caller's promise.
            unsafe { results.keep() };
            self.clues.append(&outcome.clues);
            self.has_compiled_results = true;
        }
        Ok(())
    }
}
