//! Running a thread until it must give way, and the instructions that involve more than its registers.

use super::Run;
use super::judge::Use;
use super::thread::{Cycle, MAX_STACK, Thread};
use crate::grid::{Barrier, Call, Slot};
use crate::ptx::Event;
use crate::ptx::code::{self, Instruction, Op, Register, Special, Tally};
use crate::ptx::memory::{FUNCTIONS, address};
use crate::ptx::symbol::source_name;
use crate::schedule::{Checkpoint, Step};
use crate::{Clues, FaultKind, Report, Site};
use core::sync::atomic::Ordering::SeqCst;

/// The instructions that count as one step of the launch's budget.
const INSTRUCTIONS_FOR_A_STEP: u64 = 64;

/// A thread lets others run after this many instructions without a step, in case it waits for them.
const TIME_SLICE: u64 = 1 << 14;

/// Threads look for cycles in their state once no cell has changed for this many steps.
const SUSPICIOUS_STEPS: u64 = 1 << 14;

/// The nanoseconds that pass with each reading of a clock, so that a loop that waits for it ends soon.
const TICK: u64 = 100;

/// Whether a thread goes on after an instruction.
#[derive(PartialEq, Eq)]
pub enum Flow {
    Continue,
    Suspend,
}

/// The instructions after which a backward jump lets other threads run.
fn time_slice(thread: &Thread<'_>) -> u64 {
    if thread.cycle.is_found { 0 } else { TIME_SLICE }
}

impl<'a> Run<'a, '_> {
    pub(super) fn resume(&mut self, slot: Slot) -> Result<(), Report> {
        if let Some(instruction) = self.threads[slot].waits_at.take() {
            self.wake(slot, instruction);
        }
        loop {
            let thread = &mut self.threads[slot];
            let before = thread.unspent;
            let instruction = thread.compute(time_slice(thread));
            self.instructions += thread.unspent - before;
            let flow = match instruction {
                Some(instruction) => self.execute(slot, instruction)?,
                None => self.end_slice(slot)?,
            };
            if flow == Flow::Suspend {
                return Ok(());
            }
        }
    }

    #[inline]
    pub(super) fn site(&self, slot: Slot, instruction: &Instruction) -> Site {
        self.sites.site(self.threads[slot].frame().caller, instruction.offset)
    }

    /// Whether the thread must give way before the `step` of its last instruction. If so, it will run
    /// that instruction again.
    #[inline]
    pub(super) fn gives_way(&mut self, slot: Slot, site: Site, step: Step) -> Result<bool, Report> {
        if core::mem::take(&mut self.threads[slot].has_turn) {
            return Ok(false);
        }
        let gives_way = self.spend(slot, site, step)?;
        if gives_way {
            self.retry_later(slot);
        }
        Ok(gives_way)
    }

    /// Has the thread run its last instruction again when it is next picked.
    #[inline]
    pub(super) fn retry_later(&mut self, slot: Slot) {
        let thread = &mut self.threads[slot];
        thread.has_turn = true;
        thread.jump(thread.frame().next - 1);
        self.instructions -= 1;
    }

    /// Notes that the thread has polled a cell, and looks for a cycle if the launch seems stuck.
    pub(super) fn note_poll(&mut self, slot: Slot) {
        if self.grid.idle_steps() > SUSPICIOUS_STEPS && self.threads[slot].repeats() {
            self.grid.note_cycle(slot);
        }
    }

    /// The value of a register that decides where a thread goes, or what it accesses.
    #[inline]
    pub(super) fn decide(
        &mut self,
        slot: Slot,
        register: Register,
        site: Site,
        how: Use,
    ) -> Result<u64, Report> {
        if let Some(taint) = self.threads[slot].taint(register) {
            let origin = taint.origin.clone();
            self.judge_use(slot, site, &origin, how)?;
        }
        Ok(self.threads[slot].get(register))
    }

    #[inline]
    pub(super) fn observe(
        &mut self,
        slot: Slot,
        instruction: &Instruction,
        address: Option<u64>,
    ) -> Result<(), Report> {
        let Some(probe) = &mut self.probe else { return Ok(()) };
        let (mnemonic, thread) =
            (&|| self.module.mnemonic(instruction.offset), self.grid.thread(slot));
        let result =
            (probe.observe)(Event { mnemonic, instruction: instruction.offset, thread, address });
        result
            .map_err(|why| self.fault(slot, self.site(slot, instruction), FaultKind::Refused, &why))
    }

    /// A report that points at the thread in `slot`.
    pub(super) fn fault(&self, slot: Slot, site: Site, kind: FaultKind, title: &str) -> Report {
        let thread = self.grid.topology().thread_name(self.grid.thread(slot));
        Report::new(kind, title).at(self.grid.scene().place(site), format!("{thread} is here"))
    }

    /// The report of a kernel that ends itself, with the stale reads that may have led to that.
    pub(super) fn panic(&self, slot: Slot, site: Site, title: &str) -> Report {
        Clues::of_thread(&self.grid, slot).explain(self.fault(slot, site, FaultKind::Panic, title))
    }

    #[inline]
    fn spend(&mut self, slot: Slot, site: Site, step: Step) -> Result<bool, Report> {
        let thread = &mut self.threads[slot];
        if core::mem::take(&mut thread.has_changed) {
            (thread.cycle, thread.has_slept) = (Cycle::default(), false);
            self.grid.note_progress(slot);
        }
        let cost = 1 + core::mem::take(&mut thread.unspent) / INSTRUCTIONS_FOR_A_STEP;
        self.grid.before_step(slot, site, step, cost)
    }

    #[cold]
    fn end_slice(&mut self, slot: Slot) -> Result<Flow, Report> {
        let frame = *self.threads[slot].frame();
        let site = self.site(slot, &frame.code.instructions[frame.next]);
        if !self.threads[slot].has_changed {
            self.note_poll(slot);
        }
        Ok(if self.spend(slot, site, Step::TimeSlice)? { Flow::Suspend } else { Flow::Continue })
    }

    #[inline]
    fn execute(&mut self, slot: Slot, instruction: &'a Instruction) -> Result<Flow, Report> {
        let (results, sources) = instruction.operands(self.threads[slot].frame().code);
        let step = match &instruction.op {
            Op::Access(access) => return self.access(slot, instruction, access),
            Op::Special(special) => {
                let value = self.special(slot, *special);
                self.threads[slot].set(results[0], value, None);
                return Ok(Flow::Continue);
            }
            // This is a jump by a tracked value. It must give way exactly where `Thread::compute` would,
            // or a launch's second run would not repeat the schedule of its first.
            &Op::JumpIf { when, target } => {
                let site = self.site(slot, instruction);
                if (self.decide(slot, sources[0], site, Use::Branch)? & 1 == 1) == when {
                    let thread = &mut self.threads[slot];
                    let is_backward = (target as usize) < thread.frame().next;
                    thread.jump(target as usize);
                    if is_backward && thread.unspent >= time_slice(thread) {
                        return self.end_slice(slot);
                    }
                }
                return Ok(Flow::Continue);
            }
            Op::Return if self.threads[slot].finish_call() => return Ok(Flow::Continue),
            Op::Return | Op::Exit => return self.exit(slot).map(|()| Flow::Suspend),
            Op::Barrier { .. } | Op::Warp(_) | Op::WaitInCluster => Some(Step::Collective),
            &Op::Fence(SeqCst, scope) => Some(Step::SeqCstFence(scope)),
            Op::Fence(..) | Op::ActiveMask | Op::ArriveInCluster { .. } => Some(Step::Event),
            Op::Sleep => Some(Step::TimeSlice),
            // Recursion and a jump through a table can loop too.
            _ => (self.threads[slot].unspent > TIME_SLICE || self.threads[slot].has_turn)
                .then_some(Step::TimeSlice),
        };
        let site = self.site(slot, instruction);
        if step.map(|step| self.gives_way(slot, site, step)).transpose()? == Some(true) {
            return Ok(Flow::Suspend);
        }
        match instruction.op {
            Op::JumpByIndex(ref targets) => {
                let index = self.decide(slot, sources[0], site, Use::Branch)?;
                let Some(&target) = targets.get(index as usize) else {
                    return Err(self.fault(
                        slot,
                        site,
                        FaultKind::InvalidAccess,
                        "a jump leaves its table",
                    ));
                };
                self.threads[slot].jump(target as usize);
            }
            Op::Call(ref call) => self.call(slot, site, call, sources[0])?,
            Op::Fence(order, scope) => {
                self.observe(slot, instruction, None)?;
                self.grid.fence(slot, order, scope, site);
            }
            Op::Barrier { kind, is_aligned, .. } => {
                let mut values = [0; 3];
                for (value, &source) in values.iter_mut().zip(sources) {
                    *value = self.decide(slot, source, site, Use::Branch)?;
                }
                let [id, threads, vote] = values;
                if id >= 16 || threads % 32 != 0 || threads > 1024 {
                    let report =
                        self.fault(slot, site, FaultKind::Hang, "there is no such barrier");
                    return Err(report
                        .note(format!("it has the number {id}, and waits for {threads} threads"))
                        .help("give it a number below 16, and a count of threads that is a multiple of 32"));
                }
                self.observe(slot, instruction, None)?;
                let threads = (threads != 0).then_some(threads as u32);
                let barrier = Barrier { id: id as u8, kind, threads, is_aligned };
                self.threads[slot].waits_at = (!results.is_empty()).then_some(instruction);
                let call = Call {
                    site,
                    name: Some([if results.is_empty() { "bar.sync" } else { "bar.red" }, "()"]),
                };
                self.grid.arrive_at_barrier(slot, call, barrier, vote & 1 == 1)?;
                return Ok(Flow::Suspend);
            }
            Op::ArriveInCluster { releases } => self.grid.arrive_in_cluster(slot, releases)?,
            Op::WaitInCluster => {
                self.grid.wait_in_cluster(slot, Call { site, name: None })?;
                return Ok(Flow::Suspend);
            }
            Op::Warp(warp) => {
                return self.arrive_in_warp(slot, site, instruction, warp).map(|()| Flow::Suspend);
            }
            Op::ActiveMask => match self.grid.converge(slot, instruction.offset.into(), None) {
                Some(is_first) => {
                    (self.threads[slot].waits_at, self.threads[slot].is_first) =
                        (Some(instruction), is_first);
                    return Ok(Flow::Suspend);
                }
                None => self.threads[slot].set(
                    results[0],
                    1 << (self.grid.thread(slot).local() % 32),
                    None,
                ),
            },
            Op::StartCopy { bytes } => self.start_copy(slot, site, sources, bytes.into())?,
            Op::CommitCopies => self.threads[slot].committed += 1,
            Op::AwaitCopies(groups) => self.await_copies(slot, groups)?,
            Op::Sleep => {
                let thread = &mut self.threads[slot];
                thread.has_slept = true;
                self.device.clock += thread.get(sources[0]).min(1_000_000);
                if self.grid.is_exhaustive {
                    self.grid.reach(slot, Checkpoint::Sleep(site.0.into()));
                }
            }
            Op::Trap => return Err(self.trap(slot, site)),
            Op::Unknown(ref why) => {
                let title = format!(
                    "cannot check the instruction `{}`",
                    self.module.mnemonic(instruction.offset)
                );
                return Err(self.fault(slot, site, FaultKind::Refused, &title).note(&**why).help(
                    "tensor cores, TMA and textures are not modelled; check a build that does without them",
                ));
            }
            Op::Compute { .. }
            | Op::Jump(_)
            | Op::JumpIf { .. }
            | Op::Access(_)
            | Op::Special(_)
            | Op::Return
            | Op::Exit => {
                unreachable!("it has been run")
            }
        }
        Ok(Flow::Continue)
    }

    /// Gives a thread the results of the instruction that it was blocked at.
    fn wake(&mut self, slot: Slot, instruction: &Instruction) {
        let thread = &mut self.threads[slot];
        let [ayes, all] = self.grid.votes(slot);
        let value = match instruction.op {
            Op::Barrier { tally: Tally::Count, .. } => ayes.into(),
            Op::Barrier { tally: Tally::All, .. } => (ayes == all).into(),
            Op::Barrier { tally: Tally::Any, .. } => (ayes > 0).into(),
            _ => self.grid.converged(slot, thread.is_first)[0],
        };
        thread.set(instruction.operands(thread.frame().code).0[0], value, None);
    }

    fn call(
        &mut self,
        slot: Slot,
        site: Site,
        call: &'a code::Call,
        target: Register,
    ) -> Result<(), Report> {
        let index = self.decide(slot, target, site, Use::Address)?.wrapping_sub(FUNCTIONS);
        let function =
            usize::try_from(index).ok().and_then(|index| self.module.functions.get(index));
        let Some(function) = function.filter(|function| !function.is_entry) else {
            return Err(self.fault(
                slot,
                site,
                FaultKind::InvalidAccess,
                "a call through a pointer that is not a function's",
            ));
        };
        if function.body.is_none() {
            return self.call_library(slot, site, &function.name, call);
        }
        let code = self.module.code(index as usize)?;
        if self.threads[slot].call(code, [&function.parameters, &function.results], call, site) {
            return Ok(());
        }
        Err(self
            .fault(slot, site, FaultKind::StackOverflow, "a thread has run out of stack")
            .note(format!(
                "it calls `{}`, and a GPU gives it at most {MAX_STACK} bytes",
                source_name(&function.name)
            ))
            .help("see that the recursion ends, and keep large arrays in shared or global memory"))
    }

    pub(super) fn special(&mut self, slot: Slot, special: Special) -> u64 {
        let (topology, thread) = (self.grid.topology(), self.grid.thread(slot));
        let block = |axis: u8| topology.block_id(thread.block())[usize::from(axis)];
        let cluster = |axis: u8| topology.cluster[usize::from(axis)];
        let dynamic = self.grid.plan.shared_bytes as u32;
        u64::from(match special {
            Special::ThreadId(axis) => topology.local_id(thread)[usize::from(axis)],
            Special::BlockSize(axis) => topology.block[usize::from(axis)],
            Special::BlockId(axis) => block(axis),
            Special::GridSize(axis) => topology.grid[usize::from(axis)],
            Special::ClusterId(axis) => block(axis) / cluster(axis),
            Special::ClusterCount(axis) => topology.grid[usize::from(axis)] / cluster(axis),
            Special::IdInCluster(axis) => block(axis) % cluster(axis),
            Special::ClusterSize(axis) => cluster(axis),
            Special::RankInCluster => thread.block() % topology.cluster_len,
            Special::BlocksInCluster => topology.cluster_len,
            Special::HasClusters => (topology.cluster_len > 1).into(),
            Special::OfThread(function) => function(thread.local()),
            Special::Multiprocessor => self.grid.block_of(slot).0 as u32 % 2,
            Special::GridId => self.device.launches as u32,
            Special::DynamicShared => dynamic,
            Special::TotalShared => dynamic + self.kernel.static_shared_bytes() as u32,
            Special::Workspace(shift) => (self.workspace >> shift) as u32,
            Special::Clock(shift) => {
                self.device.clock += TICK;
                return self.device.clock >> shift;
            }
            Special::LocalWindow => return address::window(address::LOCAL, thread.key()),
            // A lent buffer has one address in all blocks, so their windows must start together.
            Special::SharedWindow if !self.lent.is_empty() => return address::SHARED,
            Special::SharedWindow => {
                let (cluster, rank) =
                    (thread.block() / topology.cluster_len, thread.block() % topology.cluster_len);
                return address::with_rank(address::window(address::SHARED, cluster), rank.into());
            }
        })
    }
}
