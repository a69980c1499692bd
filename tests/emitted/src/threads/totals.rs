//! Merged float adds whose total overflows, or loses a digit, if it is rounded on its own.

use super::merging::SUITE;
use crate::machine::{Launch, Machine, Memory};
use crate::number::Format;
use crate::scratch;
use anyhow::{Result, ensure};

/// Each type, and the exponent of its largest power of two.
const TYPES: [(&str, i32); 4] = [("f16", 15), ("bf16", 127), ("f32", 127), ("f64", 1023)];

/// Each way adds the thread's operand to a cell of its own.
const WAYS: &str = "let x = *operands.add(thread());
    cells[0].contended().store_add(x);
    cells[1].contended().fetch_sub(-x);
    ContendedSlice::new(cells).store_add_array(2, [x, x])";

/// The kernels, which are built with those of `merging`.
pub fn source() -> String {
    let kernel = |(ty, _)| {
        let parameters = format!("cells: &[DeviceAtomic<{ty}>; 4], operands: *const {ty}");
        scratch::kernel(&format!("totals_{ty}"), &parameters, WAYS)
    };
    TYPES.map(kernel).concat()
}

/// Adds the `operands`, one in each lane. Every order of plain adds must give the exact sum.
fn check(ty: &str, start: f64, operands: &[f64]) -> Result<()> {
    let format = Format::named(ty).expect("it is a float type");
    let expected = format.encode(operands.iter().fold(start, |sum, operand| sum + operand));
    SUITE.check(|module, target| {
        for schedule in target.schedules().take(3) {
            let launch = Launch { schedule, ..Launch::new(1, operands.len() as u32) };
            let mut machine = Machine::new(module, launch);
            let cells = machine.buffer(Memory::Global, format, [format.encode(start); 4]);
            let operands = operands.iter().map(|&operand| format.encode(operand));
            let operands = machine.buffer(Memory::Global, format, operands);
            machine.run(&format!("totals_{ty}"), &[cells.address, operands.address])?;
            let found = machine.values(cells);
            ensure!(found == [expected; 4], "{ty} on {schedule:?} left {found:x?}");
        }
        Ok(())
    })
}

#[test]
fn a_total_that_would_overflow_is_not_formed() -> Result<()> {
    TYPES.into_iter().try_for_each(|(ty, exponent)| {
        let top = 2_f64.powi(exponent);
        check(ty, -top, &[top / 4.0; 8])
    })
}

#[test]
fn a_total_of_halves_is_added_before_it_is_rounded() -> Result<()> {
    check("f16", -2048.0, &[2048.0, 1.0])?;
    check("bf16", -256.0, &[256.0, 1.0])
}
