//! `ContendedSlice` uses the packed and vector adds that a GPU has, and only on its own cells.

use crate::machine::{Launch, Machine, Memory, Module};
use crate::matrix::reference::{Input, flushed_sum};
use crate::number::Format;
use crate::scratch;
use anyhow::{Context, Result, ensure};
use xtask::ptx::Build;

/// A kernel that adds `count` values, and the instruction that it must use from sm `since` on.
struct Add {
    ty: &'static str,
    count: u64,
    flushes: bool,
    instruction: &'static str,
    since: u32,
}

const ADDS: [Add; 7] = [
    Add { ty: "f16", count: 1, flushes: false, instruction: "noftz.f16x2", since: 80 },
    Add { ty: "f16", count: 2, flushes: false, instruction: "noftz.f16x2", since: 80 },
    Add { ty: "bf16", count: 1, flushes: false, instruction: "noftz.bf16x2", since: 90 },
    Add { ty: "f32", count: 2, flushes: false, instruction: "v2.f32", since: 90 },
    Add { ty: "f32", count: 4, flushes: false, instruction: "v4.f32", since: 90 },
    Add { ty: "f32", count: 2, flushes: true, instruction: "v2.f32", since: 90 },
    Add { ty: "f32", count: 4, flushes: true, instruction: "v4.f32", since: 90 },
];

/// The number of cells in the buffer, of which the slice is a part.
const CELLS: u64 = 8;

impl Add {
    fn name(&self) -> String {
        format!("add_{}_{}_{}", self.count, self.ty, self.flushes)
    }

    fn kernel(&self) -> String {
        let Self { ty, count, .. } = self;
        let parameters = format!("&[address, len, index]: &[usize; 3], &x: &[{ty}; {count}]");
        let cells = format!("DeviceAtomic::<{ty}, Device>::from_raw_parts(address as _, len)");
        let call = match count {
            1 => "store_add(index, x[0])",
            _ if self.flushes => "store_add_array_flushing(index, x)",
            _ => "store_add_array(index, x)",
        };
        scratch::kernel(&self.name(), &parameters, &format!("ContendedSlice::new({cells}).{call}"))
    }

    /// Adds at `index` of the cells, through the slice `start..end`. Returns the atomics that ran.
    fn run(
        &self,
        module: &Module,
        memory: Memory,
        [start, index, end]: [u64; 3],
    ) -> Result<String> {
        let format = Format::named(self.ty).context("no such type")?;
        // These initial values reveal a stray add: adding +0.0 changes -0.0, flushing changes a
        // subnormal, and any add changes a signalling NaN.
        let before = |cell| match (start..end).contains(&cell) {
            true => [format.sign_bit(), 3, format.encode(0.25)][(cell + end) as usize % 3],
            false => format.encode(f64::INFINITY) + 1,
        };
        let operand = |nth: u64| match end % 2 == 1 && nth == self.count - 1 {
            true => 5,
            false => format.encode(nth as f64 + 1.0),
        };

        let mut machine = Machine::new(module, Launch::ONE_THREAD);
        let cells = machine.buffer(memory, format, (0..CELLS).map(before));
        let operands = machine.buffer(Memory::Global, format, (0..self.count).map(operand));
        let place = [cells.address + start * format.bytes(), end - start, index - start];
        let place = machine.buffer(Memory::Global, Format::unsigned(64), place.map(u128::from));
        machine.watch(cells);
        machine.run(&self.name(), &[place.address, operands.address])?;

        for (cell, found) in (0..CELLS).zip(machine.values(cells)) {
            let right = match cell.checked_sub(index).filter(|&nth| nth < self.count) {
                Some(nth) if self.flushes && memory == Memory::Global => {
                    flushed_sum(Input { old: before(cell), x: operand(nth), y: 0 })
                }
                Some(nth) => format.compute(before(cell), operand(nth), |a, b| a + b),
                None => before(cell),
            };
            ensure!(found == right, "cell {cell} is {found:#x}, not {right:#x}");
        }
        Ok(machine.trace().join(" "))
    }

    fn check(&self, module: &Module, sm: u32) -> Result<()> {
        // With an odd `end` the last operand is subnormal, and only a flushing add can then use a
        // single instruction.
        let ran = self.run(module, Memory::Global, [0, 0, CELLS - u64::from(self.flushes)])?;
        let is_one_step = ran == format!("red.relaxed.gpu.global.add.{}", self.instruction);
        ensure!(is_one_step == (sm >= self.since), "it ran `{ran}`");

        if sm >= 90 {
            let ran = self.run(module, Memory::Neighbour, [0, 0, CELLS])?;
            ensure!(!ran.contains(self.instruction), "ptxas gets `{ran}` wrong across a cluster");
        }

        for memory in [Memory::Global, Memory::Shared, Memory::Stack] {
            for (start, end) in (0..2).flat_map(|start| (1..=CELLS).map(move |end| (start, end))) {
                for index in (start..end).filter(|index| index + self.count <= end) {
                    self.run(module, memory, [start, index, end]).with_context(|| {
                        format!("at {index} of {start}..{end}, in {memory:?} memory")
                    })?;
                }
            }
        }
        Ok(())
    }
}

#[test]
fn adds_are_exact_at_every_place_in_a_slice() -> Result<()> {
    let source: String = ADDS.iter().map(Add::kernel).collect();
    for build in [Build::sm(70), Build::sm(80), Build::sm(90).ptx(84), Build::sm(120)] {
        let file = scratch::compile("slices", build, &source)?;
        scratch::machine_code(&file, build.sm)?;
        let module = Module::read(&file)?;
        for add in &ADDS {
            add.check(&module, build.sm).with_context(|| format!("{} for {build}", add.name()))?;
        }
    }
    Ok(())
}
