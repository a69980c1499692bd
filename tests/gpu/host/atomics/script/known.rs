//! Cases with literal expected values, which catch a mistake that the library and the reference
//! share.

use super::{Outcome, Script, is_built, memories, named, run, uncontended};
use crate::suite::{Suite, Verdict};
use anyhow::{Result, ensure};
use fastrand::Rng;
use gpu_tests::atomics::script::Action::{self, *};
use gpu_tests::atomics::script::Memory;
use operations::Op::*;

/// An operation, the cell's initial bits, the operand's bits, and the cell's expected bits.
type Answer = (Action, u128, u128, u128);

const HALVES: [u128; 2] =
    [0x1111_1111_1111_1111_2222_2222_2222_2222, 0x3333_3333_3333_3333_4444_4444_4444_4444];

const F32: &[Answer] = &[
    (Fetch(Add), 0x1, 0x1, 0x2),
    (Write(Add), 0x1, 0x1, 0x2),
    (Fetch(Sub), 0x00c0_0000, 0x0080_0000, 0x0040_0000),
    (Write(Sub), 0x00c0_0000, 0x0080_0000, 0x0040_0000),
    (Write(Add), 0x1, 0, 0x1),
    (Write(Add), 0x8000_0000, 0, 0),
    (Fetch(Min), 0, 0x8000_0000, 0x8000_0000),
    (Fetch(Max), 0x8000_0000, 0, 0),
    (Fetch(Max), 0x7fc0_0000, 0xbf80_0000, 0xbf80_0000),
    (Fetch(Min), 0x3f80_0000, 0xffc0_0000, 0x3f80_0000),
    // First `f32::MIN` against a NaN operand, then a NaN cell that an integer max would overwrite.
    (Fetch(Maximum), 0xff7f_ffff, 0x7fc0_0000, 0x7fc0_0000),
    (Write(Maximum), 0xffc0_0000, 0x3f80_0000, 0xffc0_0000),
    (Fetch(Minimum), 0, 0x8000_0000, 0x8000_0000),
];

const KNOWN: &[(&str, &[Answer])] = &[
    ("plain_f32", F32),
    ("contended_f32", F32),
    ("device_seq_cst_u32", &[(Fetch(Add), 0, 1, 1), (Fetch(Inc), 7, 7, 0), (Fetch(Dec), 0, 7, 7)]),
    (
        "plain_i8",
        &[(Fetch(Add), 0x7f, 1, 0x80), (Fetch(Sub), 0, 1, 0xff), (Fetch(Min), 1, 0xff, 0xff)],
    ),
    ("plain_u8", &[(Fetch(Mul), 100, 3, 44), (Fetch(Neg), 1, 0, 0xff), (Fetch(BitSet), 0, 9, 2)]),
    (
        "plain_pointer",
        &[(Fetch(PtrAdd), 0x100, 3, 0x100 + 36), (Fetch(PtrSub), 0x124, 1, 0x100 + 24)],
    ),
    (
        "plain_u128",
        &[(Fetch(Swap), HALVES[0], HALVES[1], HALVES[1]), (Fetch(Add), 1 << 63, 1 << 63, 1 << 64)],
    ),
];

pub fn add(suite: &mut Suite) {
    for &(name, answers) in KNOWN {
        let (subject, title) = (named(name), format!("{name}::known"));
        let test = move |memory: Memory, run: &dyn Fn(&Script) -> Result<Outcome>| {
            let cases: Vec<_> =
                answers.iter().map(|&(action, old, x, _)| (action, old, x)).collect();
            let script =
                uncontended::with_cases(subject, memory, [1; 3], &cases, &mut Rng::with_seed(0));
            let outcome = run(&script)?;
            for (index, answer) in answers.iter().enumerate() {
                let left = outcome.cells[script.cell(index)];
                ensure!(left == answer.3, "{answer:x?} left {left:#x} in {memory:?} memory");
            }
            script.check(Ok(outcome))
        };
        suite.on_host(&title, move || test(Memory::Global, &|script| Ok(run::on_host(script))));
        suite.on_gpu(
            &title,
            |device| is_built(subject, device),
            move |device| {
                memories(subject, device.build.sm)
                    .try_for_each(|memory| test(memory, &|script| run::on_gpu(script, device)))?;
                Ok(Verdict::Passed)
            },
        );
    }
}
