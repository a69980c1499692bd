//! Checks the PTX of one case.

use super::reference::{self, Input};
use super::{Target, expected};
use crate::case::{Case, Op, Type};
use crate::machine::{Function, Launch, Machine, Memory, Module};
use crate::number::Format;
use anyhow::{Context, Result, ensure};

/// The filler around the cell in its 16-byte block, which the operation must not change.
const GUARD: u128 = 0xc3d2_e1f0_8796_a5b4_4b5a_6978_0f1e_2d3c;

pub fn verify(module: &Module, case: Case, target: Target) -> Result<()> {
    let name = case.to_string();
    // At opt-level 0 the kernel has the code for every ordering, and only running it shows which is
    // used.
    if !target.debug {
        check_text(&module.reached_from(&name)?, case, target)?;
    }
    let memories: &[_] = match case.space {
        "Global" => &[Memory::Global],
        "Shared" => &[Memory::Shared],
        _ if target.sm < 90 => &[Memory::Stack, Memory::Global, Memory::Shared],
        _ => &[Memory::Stack, Memory::Global, Memory::Shared, Memory::Neighbour],
    };
    for &memory in memories {
        let offsets = (0..4).step_by(case.method.ty.cell().bytes() as usize).cycle();
        // Unoptimized code takes a hundred times as many steps, so it gets only every seventh
        // input.
        let inputs =
            reference::inputs(case.method.ty).into_iter().step_by(if target.debug { 7 } else { 1 });
        for (input, offset) in inputs.zip(offsets) {
            run((module, &name), case, target, memory, offset, input).with_context(|| {
                format!("in {memory:?} memory at byte {offset}, with {input:x?}")
            })?;
        }
    }
    Ok(())
}

/// Checks the scope and space of every atomic and fence in the kernel's text, including those that
/// would run only under contention.
fn check_text(functions: &[Function], case: Case, target: Target) -> Result<()> {
    let scope = expected::scope(case.scope, target.sm);
    let mut writes = false;
    // Only the add of a tiny operand is out of line.
    let may_be_tiny = case.method.ty == Type("f32") && matches!(case.method.op, Op::Add | Op::Sub);
    for Function { name, .. } in &functions[1..] {
        ensure!(may_be_tiny && name.contains("add_tiny"), "it can panic, or calls `{name}`");
    }
    for instruction in functions.iter().flat_map(|function| &function.mnemonics) {
        let mnemonic = &instruction.text;
        if !instruction.is_strong() && !instruction.is_fence() {
            continue;
        }
        let old_name = if scope == "gpu" { "gl" } else { scope };
        let scoped = instruction.find(&[scope, old_name]).is_some();
        ensure!(
            scoped || target.sm < 70 && instruction.has("volatile"),
            "`{mnemonic}` is not .{scope}"
        );
        let in_space = case.space == "Generic" || instruction.has(&case.space.to_lowercase());
        ensure!(in_space || instruction.is_fence(), "`{mnemonic}` does not name its space");
        let orders =
            instruction.find(&["fence", "membar", "acquire", "release", "acq_rel"]).is_some();
        ensure!(!(case.method.contended && orders), "`{mnemonic}` is stronger than Relaxed");
        writes |= instruction.find(&["atom", "red"]).is_some();
    }
    ensure!(writes || !case.method.contended, "it has no atomic");
    Ok(())
}

fn run(
    (module, kernel): (&Module, &str),
    case: Case,
    target: Target,
    memory: Memory,
    offset: u64,
    input: Input,
) -> Result<()> {
    let (method, format, whole) = (case.method, case.method.ty.format(), Format::unsigned(128));
    let cell = method.ty.cell();
    let (shift, bits) = (8 * offset, Format::unsigned(cell.bits).wrap(!0));
    let around = GUARD & !(bits << shift);
    let mut machine = Machine::new(module, Launch::ONE_THREAD);
    let block = machine.buffer(memory, whole, [around | (input.old & bits) << shift]);
    let io = machine.buffer(Memory::Global, format, [input.x, input.y, !input.old, !input.old]);
    let address = [(block.address + offset).into()];
    let address = machine.buffer(Memory::Global, Format::unsigned(64), address);
    machine.watch(block);
    machine.run(kernel, &[address.address, io.address])?;

    let after = machine.values(block)[0];
    let flushes = (method.op, method.ty, memory) == (Op::AddFlushing, Type("f32"), Memory::Global);
    let right = match flushes && !target.cas {
        true => reference::flushed_sum(input),
        false => reference::new_value(method, input),
    };
    let new = cell.wrap(after >> shift);
    let any_nan = method.op.is_arithmetic() && format.is_nan(right) && format.is_nan(new);
    ensure!(new == right || any_nan, "it left {new:#x}, not {right:#x}");
    if method.fetches {
        let returned = machine.values(io)[2 + usize::from(reference::fails(method, input))];
        ensure!(
            returned == reference::returned(method, input),
            "it returned the wrong value, or confused Ok and Err"
        );
    }
    ensure!(after & !(bits << shift) == around, "it changed a neighbour");
    // `contended()` promises its results, and no particular instructions.
    if memory != Memory::Stack && !method.contended {
        let expected = expected::trace(case, target, memory, offset, input);
        ensure!(machine.trace() == expected, "it ran {:?}, not {expected:?}", machine.trace());
    }
    Ok(())
}
