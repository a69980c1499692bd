//! One thread: its registers, its stack, and the instructions that it runs alone.

use super::copy::AsyncCopy;
use crate::Site;
use crate::ptx::arithmetic::Formula;
use crate::ptx::code::{Call, Code, FRAME, Instruction, MODULE, Op, Register};
use crate::ptx::memory::{Region, Taint};
use core::hash::{Hash, Hasher};
use core::ops::Range;
use rustc_hash::FxHasher;

/// The local address of a stack's first byte. A null pointer is below it.
pub const STACK_START: u64 = 1 << 12;

/// The most bytes of stack that a thread may use, which is a GPU's limit too.
pub const MAX_STACK: usize = 512 << 10;

/// The most registers in all of a thread's frames.
const MAX_REGISTERS: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub code: &'a Code,
    /// The index of the next instruction.
    pub next: usize,
    /// Where its registers and its variables start among the thread's.
    registers: usize,
    stack: usize,
    /// The call that made it.
    pub caller: Option<Site>,
    /// Where its results are, and where the caller wants them.
    results: (&'a [Range<usize>], &'a [Range<usize>]),
}

/// Tells that a thread has come back to an earlier state, by Brent's method.
#[derive(Default)]
pub struct Cycle {
    saved: u64,
    since: u32,
    pub is_found: bool,
}

#[derive(Default)]
pub struct Thread<'a> {
    frame: Option<Frame<'a>>,
    callers: Vec<Frame<'a>>,
    registers: Vec<u64>,
    /// One for each register. It is empty until one of them has a bit that is not defined.
    taints: Vec<Option<Taint>>,
    pub stack: Region,
    /// The instruction at which it is blocked, if that has results.
    pub waits_at: Option<&'a Instruction>,
    /// Whether it is the first lane at the `activemask` that it waits at.
    pub is_first: bool,
    /// Whether it was suspended just before a step, which it now takes.
    pub has_turn: bool,
    /// The instructions since its last step.
    pub unspent: u64,
    /// Whether it has changed memory since its last step, and whether it has slept since it last did.
    pub has_changed: bool,
    pub has_slept: bool,
    pub cycle: Cycle,
    /// The address and the site of its last access, if that was a load.
    pub last_load: Option<(u64, Site)>,
    pub copies: Vec<AsyncCopy>,
    pub committed: u32,
}

impl<'a> Thread<'a> {
    pub fn has_started(&self) -> bool {
        self.frame.is_some()
    }

    pub fn start(&mut self, entry: &'a Code, module: u64) {
        self.push(entry, module, None, (&[], &[]));
    }

    /// Makes it ready for the next thread in its slot, and keeps what it has allocated.
    pub fn stop(&mut self) {
        self.registers.clear();
        self.stack.resize(0);
        let (registers, stack) =
            (core::mem::take(&mut self.registers), core::mem::take(&mut self.stack));
        *self = Self { registers, stack, ..Self::default() };
    }

    #[inline]
    pub fn frame(&self) -> &Frame<'a> {
        self.frame.as_ref().expect("the thread has started")
    }

    #[inline]
    pub fn jump(&mut self, to: usize) {
        self.frame.as_mut().expect("the thread has started").next = to;
    }

    #[inline]
    pub fn get(&self, register: Register) -> u64 {
        self.registers[self.frame().registers + register as usize]
    }

    #[inline]
    pub fn taint(&self, register: Register) -> Option<&Taint> {
        self.taints.get(self.frame().registers + register as usize)?.as_ref()
    }

    #[inline]
    pub fn is_tainted(&self) -> bool {
        !self.taints.is_empty()
    }

    #[inline]
    pub fn set(&mut self, register: Register, value: u64, taint: Option<Taint>) {
        let index = self.frame().registers + register as usize;
        self.registers[index] = value;
        if taint.is_some() || self.is_tainted() {
            self.taints.resize(self.registers.len(), None);
            self.taints[index] = taint;
        }
    }

    /// Runs the instructions that need nothing but registers. Returns the first other one, after which
    /// the thread will go on. It also returns at a backward jump, once `unspent` reaches `slice`.
    #[inline]
    pub fn compute(&mut self, slice: u64) -> Option<&'a Instruction> {
        let Frame { code, mut next, registers: first, .. } = *self.frame();
        let (mut count, is_tainted) = (self.unspent, self.is_tainted());
        let (registers, taints) =
            (&mut self.registers[first..], self.taints.get_mut(first..).unwrap_or_default());
        let stop = loop {
            let instruction = &code.instructions[next];
            let operands = &code.operands[instruction.first as usize..];
            (next, count) = (next + 1, count + 1);
            let target = match instruction.op {
                Op::Compute { ref formula, mask, is_bitwise } => {
                    let &[result, a, b, c, d] =
                        operands.first_chunk().expect("it has five operands");
                    let sources = [a, b, c, d].map(|source| source as usize);
                    let values = sources.map(|source| registers[source]);
                    registers[result as usize] =
                        formula(values[0], values[1], values[2], values[3]) & mask;
                    if is_tainted {
                        let sources = sources.map(|source| taints[source].as_ref());
                        taints[result as usize] =
                            propagate(formula, values, sources, mask, is_bitwise);
                    }
                    continue;
                }
                Op::Jump(target) => target,
                Op::JumpIf { when, target }
                    if !is_tainted || taints[operands[0] as usize].is_none() =>
                {
                    if (registers[operands[0] as usize] & 1 == 1) != when {
                        continue;
                    }
                    target
                }
                _ => break Some(instruction),
            };
            let is_backward = (target as usize) < next;
            next = target as usize;
            if is_backward && count >= slice {
                break None;
            }
        };
        self.unspent = count;
        self.jump(next);
        stop
    }

    /// Enters `code`, whose parameters and results are `signature`. Returns false if there is no room.
    pub fn call(
        &mut self,
        code: &'a Code,
        signature: [&'a [Range<usize>]; 2],
        call: &'a Call,
        site: Site,
    ) -> bool {
        if self.stack.bytes.len() + code.frame_size > MAX_STACK
            || self.registers.len() > MAX_REGISTERS
        {
            return false;
        }
        let (caller, module) = (*self.frame(), self.get(MODULE));
        self.callers.push(caller);
        self.push(code, module, Some(site), (signature[1], &call.results));
        self.pass((caller.stack, &call.arguments), (self.frame().stack, signature[0]));
        true
    }

    /// Returns false if the function is the entry point.
    pub fn finish_call(&mut self) -> bool {
        let Some(caller) = self.callers.pop() else { return false };
        let Frame { registers, stack, results: (from, to), .. } = *self.frame();
        self.pass((stack, from), (caller.stack, to));
        self.registers.truncate(registers);
        self.taints.truncate(registers);
        self.stack.resize(stack);
        self.frame = Some(caller);
        true
    }

    /// The offset in the stack of some `bytes` of the running function's frame.
    pub fn in_stack(&self, bytes: &Range<usize>) -> usize {
        self.frame().stack + bytes.start
    }

    /// A hash of all that decides what it does next.
    pub fn state(&self) -> u64 {
        let mut hasher = FxHasher::default();
        let frame = self.frame();
        (frame.next, frame.caller, &self.registers, &self.stack.bytes).hash(&mut hasher);
        hasher.finish()
    }

    /// Notes the thread's state, and returns whether it is one that it has been in before.
    pub fn repeats(&mut self) -> bool {
        let (state, cycle) = (self.state(), &mut self.cycle);
        cycle.since = cycle.since.wrapping_add(1);
        if state == cycle.saved {
            cycle.is_found = true;
            return true;
        }
        if cycle.since.is_power_of_two() {
            (cycle.saved, cycle.is_found) = (state, false);
        }
        false
    }

    fn push(
        &mut self,
        code: &'a Code,
        module: u64,
        caller: Option<Site>,
        results: (&'a [Range<usize>], &'a [Range<usize>]),
    ) {
        // Every frame takes some of the stack, so that endless recursion overflows it.
        let (registers, stack) =
            (self.registers.len(), self.stack.bytes.len().next_multiple_of(64));
        self.registers.extend(&code.constants);
        self.registers.resize(registers + code.registers, 0);
        self.registers[registers + FRAME as usize] = STACK_START + stack as u64;
        self.registers[registers + MODULE as usize] = module;
        if self.is_tainted() {
            self.taints.resize(self.registers.len(), None);
        }
        self.stack.resize(stack + code.frame_size.min(MAX_STACK).max(caller.is_some().into()));
        self.frame = Some(Frame { code, next: 0, registers, stack, caller, results });
    }

    /// Copies arguments or results from one frame to another.
    fn pass(
        &mut self,
        (source, from): (usize, &[Range<usize>]),
        (target, to): (usize, &[Range<usize>]),
    ) {
        for (from, to) in from.iter().zip(to) {
            let (from, to, len) =
                (source + from.start, target + to.start, from.len().min(to.len()));
            if from.max(to) + len > self.stack.bytes.len() {
                continue;
            }
            if self.is_tainted() {
                let part = self.stack.extract(from..from + len);
                self.stack.insert(to, &part);
            } else {
                self.stack.bytes.copy_within(from..from + len, to);
            }
        }
    }
}

/// The taint of a result. A bitwise `formula` is tried with the undefined bits of each source all
/// clear and all set, and the result's undefined bits are those that change.
#[inline]
fn propagate(
    formula: &Formula,
    values: [u64; 4],
    taints: [Option<&Taint>; 4],
    mask: u64,
    is_bitwise: bool,
) -> Option<Taint> {
    if taints.iter().all(Option::is_none) {
        return None;
    }
    let all = taints.iter().fold(None, |all, &taint| Taint::union(all, taint.cloned()))?;
    if !is_bitwise {
        return Some(Taint { bits: mask.into(), is_computed: true, ..all });
    }
    let undefined = taints.map(|taint| taint.map_or(0, |taint| taint.bits as u64));
    let result = |set: usize| {
        let [a, b, c, d] = core::array::from_fn(|nth| match set >> nth & 1 {
            0 => values[nth] & !undefined[nth],
            _ => values[nth] | undefined[nth],
        });
        formula(a, b, c, d)
    };
    let sets = (1..16).filter(|set| (0..4).all(|nth| set >> nth & 1 == 0 || undefined[nth] != 0));
    let cleared = result(0);
    all.with_bits((sets.fold(0, |changed, set| changed | cleared ^ result(set)) & mask).into())
}
