//! One launch of a compiled kernel.
//!
//! A read that races with a later write is a fault only if its value is used, and by the time of the
//! write it is too late to tell. So a launch that has such a race is undone, and runs again with the
//! same schedule. The second run knows which reads race, and follows their values.

mod access;
mod atomic;
mod copy;
mod judge;
mod library;
mod printf;
mod relay;
mod resolve;
mod sites;
mod step;
mod thread;
mod trap;
mod warp;

use super::device::{Device, Kernel, Launch, Outcome};
use super::memory::{Allocation, Region};
use super::{Module, Probe};
use crate::grid::Slot;
use crate::model::Rules;
use crate::{FaultKind, Grid, MAX_SHARED_BYTES, MAX_STATIC_BYTES, Plan, Report, Shape, report};
use judge::{Judge, Suspects};
use rustc_hash::FxHashMap;
use sites::Sites;
use std::rc::Rc;
use thread::Thread;

/// The bytes in which CUDA's cooperative groups keep a grid's barrier.
const WORKSPACE_BYTES: usize = 8;

struct Run<'a, 'p> {
    module: &'a Module,
    kernel: &'a Kernel,
    device: &'a mut Device,
    grid: Grid,
    sites: Rc<Sites>,
    /// For each slot.
    threads: Vec<Thread<'a>>,
    arguments: Region,
    /// The shared variables that the launch has used, and the place of each in that list.
    used: Vec<usize>,
    places: Vec<Option<u16>>,
    /// For each resident block, the memory of those variables.
    shared: Vec<Vec<Region>>,
    /// The copies of each buffer of the probe.
    lent: Vec<Vec<Region>>,
    probe: Option<&'a mut Probe<'p>>,
    names: FxHashMap<u64, Rc<str>>,
    /// What the kernel has freed, in case the launch is undone.
    freed: Vec<(u64, Region)>,
    workspace: u64,
    judge: Judge<'a>,
    output: Vec<u8>,
    instructions: u64,
}

pub fn launch(device: &mut Device, mut launch: Launch<'_>) -> Outcome {
    let plan = match plan(&launch) {
        Ok(plan) => plan,
        Err([why, fix]) => {
            let name = launch.kernel.source_name();
            let report = Report::new(FaultKind::Refused, format!("cannot launch `{name}`: {why}"));
            let (warnings, output, steps, instructions, is_limited, clues) = Default::default();
            let result = Err(report.help(fix));
            return Outcome { result, warnings, output, steps, instructions, is_limited, clues };
        }
    };
    let (reserved, clock, mut probe) = (device.global.commit(), device.clock, launch.probe.take());
    let mut suspects = None;
    loop {
        let mut run = Run::new(device, &launch, plan, probe.as_mut(), suspects.take());
        let result = run.run();
        let is_race =
            |report: &Report| matches!(report.kind(), FaultKind::DataRace | FaultKind::NarrowScope);
        suspects = run.judge.take_suspects().filter(|_| !result.as_ref().is_err_and(is_race));
        if suspects.is_none() {
            let outcome = run.finish(result);
            device.global.commit();
            return outcome;
        }
        for (address, region) in core::mem::take(&mut run.freed) {
            let index = run.device.global.before(address).expect("it stays in the list");
            run.device.global.restore(index, region);
        }
        drop(run);
        device.global.undo(reserved);
        device.clock = clock;
    }
}

/// The plan of a launch, or why there is none and the fix.
fn plan(launch: &Launch<'_>) -> Result<Plan, [String; 2]> {
    let Launch { kernel, arguments, settings, mut shape, .. } = *launch;
    shape.cluster = kernel.required_cluster().unwrap_or(shape.cluster);
    let (Shape { block, shared_bytes, .. }, function) = (shape, kernel.function());
    let (most, fixed) = (kernel.max_threads(), kernel.static_shared_bytes());
    let needed = function.parameters.last().map_or(0, |last| last.end);
    let refuse = |why: String, fix: &str| Err([why, fix.into()]);
    if settings.warp_width != 32 {
        return refuse("a warp has 32 lanes in PTX".into(), "leave the width as it is");
    }
    if arguments.len() < needed {
        let why = format!("it takes {needed} bytes of arguments, and is given {}", arguments.len());
        return refuse(why, "pass every parameter");
    }
    if block.into_iter().fold(1, u32::saturating_mul) > most
        || function.required_block.is_some_and(|it| it != block)
    {
        return refuse(
            format!("it cannot have blocks of {block:?} threads"),
            "keep to its launch bounds",
        );
    }
    if fixed > MAX_STATIC_BYTES || fixed.saturating_add(shared_bytes) > MAX_SHARED_BYTES {
        let why =
            format!("it has {fixed} bytes of static shared memory, and {shared_bytes} of dynamic");
        return Err([
            why,
            format!("keep the first within {MAX_STATIC_BYTES}, and both within {MAX_SHARED_BYTES}"),
        ]);
    }
    Plan::new(shape, *settings, Rules::Ptx)
}

impl<'a, 'p> Run<'a, 'p> {
    fn new(
        device: &'a mut Device,
        launch: &'a Launch<'_>,
        plan: Plan,
        probe: Option<&'a mut Probe<'p>>,
        suspects: Option<Suspects>,
    ) -> Self {
        let (kernel, module) = (launch.kernel, &launch.kernel.instance.module);
        let sites = Rc::new(Sites::new(module.clone()));
        let grid = Grid::new(plan, (launch.scheduler)(), sites.clone());
        let buffers = probe.iter().flat_map(|probe| &*probe.buffers);
        let lent = buffers.map(|it| it.copies.iter().cloned().map(Region::new).collect()).collect();
        let is_cooperative = launch.shape.is_cooperative;
        let workspace =
            is_cooperative.then(|| device.global.reserve(WORKSPACE_BYTES as u64, 0)).flatten();
        if let Some(start) = workspace {
            device.global.insert(Allocation::new(start, Region::new(vec![0; WORKSPACE_BYTES])));
        }
        let (used, names, freed, output) = Default::default();
        Self {
            module,
            kernel,
            device,
            threads: (0..grid.slots()).map(|_| Thread::default()).collect(),
            grid,
            sites,
            arguments: Region::new(launch.arguments.into()),
            used,
            places: vec![None; module.shared.variables.len()],
            shared: (0..plan.resident_blocks).map(|_| Vec::new()).collect(),
            lent,
            probe,
            names,
            freed,
            workspace: workspace.unwrap_or(0),
            judge: Judge::new(launch.tolerates, suspects),
            output,
            instructions: 0,
        }
    }

    fn run(&mut self) -> Result<(), Report> {
        let entry = self.module.code(self.kernel.index)?;
        while let Some(slot) = self.grid.next_thread()? {
            if !self.threads[slot].has_started() {
                self.threads[slot].start(entry, self.kernel.instance.base);
            }
            self.resume(slot)?;
            if self.grid.is_stalled {
                return Err(self.diagnose());
            }
        }
        Ok(())
    }

    /// Ends the thread in `slot`.
    fn exit(&mut self, slot: Slot) -> Result<(), Report> {
        self.await_copies(slot, None)?;
        self.threads[slot].stop();
        let (block, _) = self.grid.block_of(slot);
        if self.grid.end(slot)? {
            self.retire(block);
        }
        self.complete_collectives()
    }

    /// The fault of a launch that has spent its budget on polls. A loop that sleeps between its polls
    /// is a wait, even though the time that it counts keeps its state from repeating.
    fn diagnose(&mut self) -> Report {
        let waits = |slot: Slot| {
            !self.grid.may_end_by_itself(slot)
                || self.threads[slot].has_slept && self.grid.is_polling(slot)
        };
        match (0..self.grid.slots()).all(waits) {
            true => report::endless_wait(&mut self.grid),
            false => report::long_poll(&mut self.grid),
        }
    }

    fn finish(mut self, result: Result<(), Report>) -> Outcome {
        // A race that was waiting for its verdict came first, and may be the cause of any other fault.
        let mut result = self
            .judge_overwritten()
            .and_then(|()| self.judge_guards())
            .and(result)
            .and_then(|()| self.check_mapped());
        if !self.module.has_lines() {
            let fix = self.grid.scene().language().pick(
                "for lines of source, build with the profile's `debug` setting on",
                "for lines of source, compile with `-lineinfo`",
            );
            let name = self.kernel.source_name();
            result =
                result.map_err(|report| report.note(format!("the kernel is `{name}`")).help(fix));
        }
        for (buffer, copies) in self.probe.iter_mut().flat_map(|it| &mut *it.buffers).zip(self.lent)
        {
            buffer.copies = copies.into_iter().map(|region| region.bytes).collect();
        }
        if let Some(index) =
            self.device.global.before(self.workspace).filter(|_| self.workspace != 0)
        {
            self.device.global.free(index);
        }
        let (steps, Grid { is_limited, clues, .. }) = (self.grid.steps(), self.grid);
        let (warnings, output, instructions) =
            (self.judge.warnings, self.output, self.instructions);
        Outcome { result, warnings, output, steps, instructions, is_limited, clues }
    }

    /// The host reads mapped memory with no call that could be checked, so its results count as read.
    fn check_mapped(&mut self) -> Result<(), Report> {
        for allocation in self.device.global.allocations.iter().filter(|it| it.is_mapped) {
            while let Some((_, origin)) =
                allocation.region.undefined_result(0..allocation.region.bytes.len())
            {
                origin.is_excused.set(true);
                let report =
                    origin.report().note("a result in memory that the host sees depends on it");
                self.judge.fault(report)?;
            }
        }
        Ok(())
    }
}
