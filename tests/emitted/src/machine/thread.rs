//! One thread: its registers, its stack, and the instructions that it runs alone.

use super::access::Surroundings;
use super::code::{Function, Instruction, Module, Operand, Slot, Special};
use super::memory::{self, Allocation, Arena, UNDEFINED};
use super::mnemonic::{Action, Meeting};
use super::{Fault, Launch, WARP};
use crate::number::Format;
use anyhow::{Context, Result, bail, ensure};
use std::cell::Cell;

/// No test's thread needs this many instructions, even at opt-level 0.
const MAX_STEPS: u32 = 2_000_000;

#[derive(Clone, Copy)]
pub enum State<'a> {
    Ready,
    At(Meeting, &'a Instruction),
    Exited,
}

struct Frame<'a> {
    function: &'a Function,
    next: usize,
    registers: Vec<u128>,
    /// The address of its parameters and variables, within the stack.
    base: u64,
    /// The caller's slots for the results.
    results: &'a [Operand],
}

pub struct Thread<'a> {
    module: &'a Module,
    launch: Launch,
    /// Its number in the launch, counted block by block.
    index: usize,
    pub state: State<'a>,
    pub stack: Arena,
    frame: Frame<'a>,
    callers: Vec<Frame<'a>>,
    carry: bool,
    clock: Cell<u32>,
    steps: u32,
}

impl<'a> Thread<'a> {
    pub fn new(
        (module, kernel): (&'a Module, &'a Function),
        (launch, index): (Launch, usize),
        mut stack: Arena,
        arguments: &[u64],
    ) -> Result<Self> {
        let frame = Frame::new(kernel, &mut stack, &[]);
        ensure!(kernel.parameters.len() == arguments.len(), "the arguments do not fit the kernel");
        for (&slot, &argument) in kernel.parameters.iter().zip(arguments) {
            memory::encode(frame.bytes(&mut stack, slot)?, argument.into());
        }
        let (state, (callers, carry, clock, steps)) = (State::Ready, Default::default());
        Ok(Self { module, launch, index, state, stack, frame, callers, carry, clock, steps })
    }

    /// Runs until it meets others or exits, and then returns `false`. Returns `true` if it slept
    /// first, or made `accesses` accesses that others can see.
    pub fn run(&mut self, accesses: u32, surroundings: &mut Surroundings<'_, 'a>) -> Result<bool> {
        let mut left = accesses;
        while left > 0 && matches!(self.state, State::Ready) {
            let function = self.frame.function;
            let Some(instruction) = function.code.get(self.frame.next) else {
                bail!("`{}` has no body, or runs off its end", function.name);
            };
            self.frame.next += 1;
            if instruction.guard.as_ref().is_none_or(|guard| self.get(guard) & 1 == 1) {
                self.step(instruction, &mut left, surroundings).with_context(|| {
                    let text = &instruction.mnemonic.text;
                    format!("thread {} at `{text}` in `{}`", self.index, function.name)
                })?;
            }
        }
        Ok(left == 0)
    }

    fn step(
        &mut self,
        instruction: &'a Instruction,
        accesses_left: &mut u32,
        surroundings: &mut Surroundings<'_, 'a>,
    ) -> Result<()> {
        let (mnemonic, operands) = (&*instruction.mnemonic, &instruction.operands[..]);
        self.steps += 1;
        ensure!(self.steps < MAX_STEPS, Fault::Hangs);
        match mnemonic.action {
            Action::Compute(ref formula) => {
                let mut sources = [0; 4];
                for (source, operand) in sources.iter_mut().zip(&operands[1..]) {
                    *source = self.packed(operand, mnemonic.format);
                }
                self.unpack(&operands[0], mnemonic.format, formula(sources));
            }
            Action::Carry { subtracts, takes, sets } => {
                let bits = mnemonic.format.bits;
                let [a, b] =
                    [1, 2].map(|nth| Format::unsigned(bits).wrap(self.get(&operands[nth])));
                let b = b + u128::from(takes && self.carry);
                let result = if subtracts { a.wrapping_sub(b) } else { a + b };
                self.carry = if sets { result >> bits != 0 } else { self.carry };
                self.set(&operands[0], result);
            }
            Action::Access(ref access) => {
                *accesses_left -= u32::from(surroundings.access(self, instruction, access)?);
            }
            Action::Fence => surroundings.trace.mnemonics.push(&mnemonic.text),
            Action::Sleep => {
                self.clock.set(self.clock.get().wrapping_add(self.get(&operands[0]) as u32));
                *accesses_left = 0;
            }
            Action::Branch => {
                let target = self.get(&operands[0]) as usize;
                // The tests' panic handler is an empty loop.
                ensure!(target + 1 != self.frame.next, Fault::Panics);
                self.frame.next = target;
            }
            Action::BranchByIndex => {
                let target = operands[1].elements().get(self.get(&operands[0]) as u32 as usize);
                self.frame.next = self.get(target.context("no such target")?) as usize;
            }
            Action::Call => self.call(operands)?,
            Action::Return => self.finish_call()?,
            Action::Exit => self.state = State::Exited,
            Action::Trap => bail!(Fault::Traps),
            Action::Meet(meeting) => self.state = State::At(meeting, instruction),
            Action::Unknown => bail!("the machine does not know this instruction"),
        }
        Ok(())
    }

    fn call(&mut self, operands: &'a [Operand]) -> Result<()> {
        let (results, rest) = match operands {
            [Operand::List(results), rest @ ..] => (&results[..], rest),
            _ => (&[][..], operands),
        };
        let function = self.module.functions.get(self.get(&rest[0]) as usize);
        let callee = Frame::new(function.context("no such function")?, &mut self.stack, results);
        let arguments = rest.get(1).map_or(&[][..], Operand::elements);
        for (argument, &parameter) in arguments.iter().zip(&callee.function.parameters) {
            self.copy(self.get(argument) as u64, callee.address(parameter), parameter.size)?;
        }
        self.callers.push(std::mem::replace(&mut self.frame, callee));
        Ok(())
    }

    fn finish_call(&mut self) -> Result<()> {
        let Some(caller) = self.callers.pop() else {
            self.state = State::Exited;
            return Ok(());
        };
        let callee = std::mem::replace(&mut self.frame, caller);
        for (target, &result) in callee.results.iter().zip(&callee.function.results) {
            self.copy(callee.address(result), self.get(target) as u64, result.size)?;
        }
        self.stack.pop();
        Ok(())
    }

    fn copy(&mut self, from: u64, to: u64, size: usize) -> Result<()> {
        let bytes = self.stack.bytes(from, size)?.to_vec();
        self.stack.bytes(to, size)?.copy_from_slice(&bytes);
        Ok(())
    }

    #[inline(always)]
    pub fn get(&self, operand: &Operand) -> u128 {
        match *operand {
            Operand::Register(index) => self.frame.registers[index],
            Operand::Constant(value) => value,
            _ => self.evaluate(operand),
        }
    }

    fn evaluate(&self, operand: &Operand) -> u128 {
        match *operand {
            Operand::Slot(slot) => self.frame.address(slot).into(),
            Operand::Special(special) => self.special(special).into(),
            Operand::Not(ref predicate) => !self.get(predicate),
            Operand::Offset(ref base, offset) => self.get(base).wrapping_add(offset),
            _ => UNDEFINED,
        }
    }

    #[inline(always)]
    pub fn set(&mut self, operand: &Operand, value: u128) {
        if let Operand::Register(index) = *operand {
            self.frame.registers[index] = value;
        }
    }

    /// The value of a source, which may be `{low, high}`.
    #[inline(always)]
    fn packed(&self, operand: &Operand, whole: Format) -> u128 {
        let Operand::List(parts) = operand else { return self.get(operand) };
        let part = Format::unsigned(whole.bits / parts.len() as u32);
        parts.iter().rev().fold(0, |high, low| high << part.bits | part.wrap(self.get(low)))
    }

    #[inline(always)]
    fn unpack(&mut self, operand: &Operand, whole: Format, value: u128) {
        let Operand::List(parts) = operand else { return self.set(operand, value) };
        for (part, nth) in parts.iter().zip(0..) {
            self.set(part, value >> (nth * whole.bits / parts.len() as u32));
        }
    }

    fn special(&self, special: Special) -> u32 {
        let Launch { grid, block, dynamic_shared, .. } = self.launch;
        let threads = self.launch.block_len();
        let along = |index: usize, size: [u32; 3], axis: usize| {
            index as u32 / size[..axis].iter().product::<u32>() % size[axis]
        };
        match special {
            Special::ThreadId(axis) => along(self.index % threads, block, axis),
            Special::BlockId(axis) => along(self.index / threads, grid, axis),
            Special::BlockSize(axis) => block[axis],
            Special::GridSize(axis) => grid[axis],
            Special::OfLane(function) => function((self.index % threads % WARP) as u32),
            Special::GridId => 1,
            Special::DynamicShared => dynamic_shared,
            // Time passes with each reading, so that a loop that waits for it ends soon.
            Special::Clock => self.clock.replace(self.clock.get().wrapping_add(64)),
        }
    }
}

impl<'a> Frame<'a> {
    fn new(function: &'a Function, stack: &mut Arena, results: &'a [Operand]) -> Self {
        let bytes = vec![UNDEFINED as u8; function.frame_size];
        let base = stack.push(Allocation { alignment: 256, bytes });
        Self { function, next: 0, registers: vec![UNDEFINED; function.registers], base, results }
    }

    fn address(&self, slot: Slot) -> u64 {
        self.base + slot.offset as u64
    }

    fn bytes<'s>(&self, stack: &'s mut Arena, slot: Slot) -> Result<&'s mut [u8]> {
        stack.bytes(self.address(slot), slot.size)
    }
}
