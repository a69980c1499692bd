//! Scripts that put many threads on few cells, in whole, partial and diverged warps.
//!
//! Each crew of threads gets one combination of operations, addresses and attendance.

use super::values::Palette;
use super::{Script, action};
use fastrand::Rng;
use gpu_tests::atomics::script::Action::{self, *};
use gpu_tests::atomics::script::{Family, Memory, STACK_CELLS, Step, Subject};
use operations::Kind;
use operations::Op::*;

const ROUNDS: usize = 2;

/// The block sizes to try. The first suits any test that tries only one.
pub fn blocks(family: Family) -> &'static [[u32; 3]] {
    match family {
        Family::Plain => &[[45, 1, 1], [128, 1, 1]],
        _ => &[[45, 1, 1], [64, 1, 1], [7, 9, 1], [5, 3, 7]],
    }
}

/// Which cell each thread of a block goes to.
#[derive(Clone, Copy)]
enum Spread {
    One,
    /// One of five, at random.
    Few,
    /// Four adjacent cells in turn, which for bytes are one word.
    Interleaved,
    /// A new cell every eleven threads.
    Runs,
    /// One cell, but for one lane in each warp.
    Stray,
    Distinct,
}

/// Which threads take a step.
#[derive(Clone, Copy)]
enum Attendance {
    All,
    /// Half of them, afresh in each round.
    Random,
    /// All but one lane in each warp.
    Gap,
    /// The lanes on one side of a line. The others end at once where they can.
    Side,
}

#[derive(Clone, Copy)]
struct Scene<'a> {
    /// Each step is one of these, at random.
    mix: &'a [Action],
    spread: Spread,
    attendance: Attendance,
}

pub fn write(subject: &'static Subject, memory: Memory, block: [u32; 3], rng: &mut Rng) -> Script {
    use {Attendance::*, Spread::*};
    let (spreads, attendances): (&[Spread], &[Attendance]) = match (subject.family, memory) {
        (_, Memory::Stack) => (&[One], &[All, Random]),
        (Family::Plain, _) => (&[One, Few, Interleaved], &[All, Random]),
        _ => (&[One, Few, Interleaved, Runs, Stray, Distinct], &[All, Random, Gap, Side]),
    };
    let arena = if memory == Memory::Stack { STACK_CELLS } else { 144 };
    let (cells, steps) = (Vec::new(), Vec::new());
    let mut script = Script { subject, memory, block, arena, rounds: ROUNDS, cells, steps };
    for mix in &mixes(subject) {
        for &spread in spreads {
            for &attendance in attendances {
                add_crew(&mut script, Scene { mix, spread, attendance }, rng);
            }
        }
    }
    script
}

/// Each operation by itself, and the mixtures whose results can be checked.
fn mixes(subject: &Subject) -> Vec<Vec<Action>> {
    let actions = action::all(subject);
    let mut mixes: Vec<_> = actions.iter().map(|&action| vec![action]).collect();
    mixes.extend([
        vec![Fetch(Load), Write(Store)],
        vec![Fetch(Load), Fetch(Swap)],
        vec![Fetch(Add), Fetch(Sub), Write(Add), Write(Sub)],
        vec![SliceAdd(1), SliceAdd(2), SliceAdd(3), SliceAdd(4), SliceAdd(6)],
        match subject.format.kind {
            Kind::Float(_) => vec![Fetch(Add), Fetch(Sub), Fetch(Min), Fetch(Max)],
            _ => actions.iter().copied().filter(|&action| action::returns_old(action)).collect(),
        },
        vec![Fetch(Min), Fetch(Max), Fetch(Minimum), Fetch(Maximum)],
    ]);
    mixes.retain(|mix| mix.iter().all(|action| actions.contains(action)));
    mixes
}

fn add_crew(script: &mut Script, scene: Scene, rng: &mut Rng) {
    let (format, slice) = (script.subject.format, script.subject.family == Family::Slice);
    let palette = Palette::new(format, scene.mix, script.team() * ROUNDS, rng);

    // Views start and end at any alignment. Short ones put many steps at both ends of a slice.
    let start = rng.usize(1..=4);
    let len = if slice && rng.bool() { rng.usize(6..10) } else { script.arena - rng.usize(5..=6) };
    for _ in 0..script.crew() / script.team() {
        script.cells.extend((0..script.arena).map(|cell| match format.kind {
            Kind::Float(precision) if !(start..start + len).contains(&cell) => {
                precision.signalling_nan()
            }
            _ => palette.initial(scene.mix[0], rng),
        }));
    }

    let view = [start as u32, (start + len) as u32];
    let (first, stride) = (rng.usize(..len), if slice { 1 << rng.u32(..3) } else { 1 });
    // The ends of a warp are where its leader is likely to be.
    let (odd_lane, upper) = ([0, 31, rng.usize(1..31)][rng.usize(..3)], rng.bool());
    for thread in 0..script.crew() {
        let local = thread % script.block_len();
        for round in 0..ROUNDS {
            let present = match scene.attendance {
                Attendance::All => true,
                Attendance::Random => rng.bool(),
                Attendance::Gap => local % 32 != odd_lane,
                Attendance::Side => (local % 32 >= odd_lane.max(1)) == upper,
            };
            if !present {
                let exits =
                    matches!((scene.attendance, script.memory), (Attendance::Side, Memory::Global));
                script.steps.push(Step { action: if exits { Exit } else { Idle }, ..Step::IDLE });
                continue;
            }
            let slot = match scene.spread {
                Spread::One => 0,
                Spread::Few => rng.usize(..5),
                Spread::Interleaved => local % 4,
                Spread::Runs => local / 11,
                Spread::Stray => usize::from(local % 32 == 31 - odd_lane),
                Spread::Distinct => local,
            };
            let action = scene.mix[rng.usize(..scene.mix.len())];
            let index = ((first + slot * stride) % len).min(len - action::width(action)) as u32;
            let operands =
                palette.operands(action, round * script.team() + thread % script.team(), rng);
            script.steps.push(Step { operands, view, index, action });
        }
    }
}
