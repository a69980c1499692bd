//! Scripts that give each thread its own cells: every operation, on edge and random values.

use super::{Script, action, values};
use fastrand::Rng;
use gpu_tests::atomics::script::{Action, Family, Memory, STACK_CELLS, Step, Subject};

/// One thread's work: the operation, the cell's value and the operand.
pub type Case = (Action, u128, u128);

pub fn write(subject: &'static Subject, memory: Memory, block: [u32; 3], rng: &mut Rng) -> Script {
    let (format, mut cases) = (subject.format, Vec::new());
    let edges = values::edges(format);
    for action in action::all(subject) {
        for &old in &edges {
            cases.extend(edges.iter().map(|&operand| (action, old, operand)));
        }
        for _ in 0..100 {
            // Flipping a random number of low bits gives both distant and close pairs of floats.
            let old = values::random(format, rng);
            cases.push((action, old, old ^ values::random(format, rng) >> rng.u32(..format.bits)));
            cases.push((action, old, values::random(format, rng)));
        }
    }
    with_cases(subject, memory, block, &cases, rng)
}

/// A script whose step `i` is case `i`.
pub fn with_cases(
    subject: &'static Subject,
    memory: Memory,
    block: [u32; 3],
    cases: &[Case],
    rng: &mut Rng,
) -> Script {
    let (format, slice) = (subject.format, subject.family == Family::Slice);
    let (cells, steps) = (Vec::new(), Vec::new());
    let mut script = Script { subject, memory, block, arena: 0, rounds: 1, cells, steps };
    let (team, threads) = (script.team(), cases.len().next_multiple_of(script.batch_len()));
    // Cells are packed together, so that other threads write to a narrow cell's neighbours.
    let room = match memory {
        Memory::Stack => STACK_CELLS,
        _ if slice => 16,
        _ => 1,
    };
    script.arena = (team * room).next_multiple_of(16);
    let edges = values::edges(format);
    let edge = |rng: &mut Rng| edges[rng.usize(..edges.len())];
    script.cells = (0..threads / team * script.arena).map(|_| edge(rng)).collect();

    for (thread, &(action, old, operand)) in cases.iter().enumerate() {
        let width = action::width(action);
        let start = (thread % team * room + rng.usize(..=room - width)) as u32;
        let operands = if slice {
            let [low, high] = values::pack(format, || edge(rng));
            [low & !format.mask() | operand, high]
        } else {
            // Half the time, the expected value differs from the cell in one random bit. A
            // compare-exchange must notice that at any position.
            [operand, old ^ u128::from(rng.bool()) << rng.u32(..format.bits)]
        };
        script.steps.push(Step { operands, view: [start, start + width as u32], index: 0, action });
        let cell = script.cell(thread);
        script.cells[cell] = old;
    }
    script.steps.resize(threads, Step::IDLE);
    script
}
