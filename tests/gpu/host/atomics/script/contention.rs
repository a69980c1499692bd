//! Scripts in which many threads contend for a few cells, in whole, partial and diverged warps.
//!
//! Each batch of threads runs one [`Scenario`]: a mix of operations, a pattern of addresses, and a
//! choice of which lanes take part.

use super::values::ValuePicker;
use super::{Script, action};
use fastrand::Rng;
use gpu_tests::atomics::script::Action::{self, *};
use gpu_tests::atomics::script::{Family, Memory, STACK_CELLS, Step, Subject};
use operations::Kind;
use operations::Op::*;

const ROUNDS: usize = 2;

/// The block shapes to test. A test that uses only one takes the first.
pub fn blocks(family: Family) -> &'static [[u32; 3]] {
    match family {
        Family::Plain => &[[45, 1, 1], [128, 1, 1]],
        _ => &[[45, 1, 1], [64, 1, 1], [7, 9, 1], [5, 3, 7]],
    }
}

/// Which cell each thread of a block uses.
#[derive(Clone, Copy)]
enum Spread {
    One,
    /// One of five, at random.
    Few,
    /// Four adjacent cells in turn, which for bytes are one word.
    Interleaved,
    /// A new cell every eleven threads.
    Runs,
    /// The same cell for all lanes of each warp except one.
    Stray,
    Distinct,
}

/// Which threads take part in a round.
#[derive(Clone, Copy)]
enum Participation {
    All,
    /// A random half, chosen again in each round.
    Random,
    /// All but one lane in each warp.
    Gap,
    /// The lanes above, or below, a random lane. In global memory the others exit at once.
    Side,
}

#[derive(Clone, Copy)]
struct Scenario<'a> {
    /// Each step is one of these, at random.
    mix: &'a [Action],
    spread: Spread,
    participation: Participation,
}

pub fn write(subject: &'static Subject, memory: Memory, block: [u32; 3], rng: &mut Rng) -> Script {
    use {Participation::*, Spread::*};
    let (spreads, participations): (&[Spread], &[Participation]) = match (subject.family, memory) {
        (_, Memory::Stack) => (&[One], &[All, Random]),
        (Family::Plain, _) => (&[One, Few, Interleaved], &[All, Random]),
        _ => (&[One, Few, Interleaved, Runs, Stray, Distinct], &[All, Random, Gap, Side]),
    };
    let arena = if memory == Memory::Stack { STACK_CELLS } else { 144 };
    let (cells, steps) = (Vec::new(), Vec::new());
    let mut script = Script { subject, memory, block, arena, rounds: ROUNDS, cells, steps };
    for mix in &mixes(subject) {
        for &spread in spreads {
            for &participation in participations {
                add_batch(&mut script, Scenario { mix, spread, participation }, rng);
            }
        }
    }
    script
}

/// Each operation by itself, and then the mixes of operations whose results can be checked.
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

fn add_batch(script: &mut Script, scenario: Scenario, rng: &mut Rng) {
    let (format, slice) = (script.subject.format, script.subject.family == Family::Slice);
    let picker = ValuePicker::new(format, scenario.mix, script.team() * ROUNDS, rng);

    // The slice that threads see starts and ends at any alignment. A short slice puts many steps at
    // both of its ends.
    let start = rng.usize(1..=4);
    let len = if slice && rng.bool() { rng.usize(6..10) } else { script.arena - rng.usize(5..=6) };
    for _ in 0..script.batch_len() / script.team() {
        script.cells.extend((0..script.arena).map(|cell| match format.kind {
            Kind::Float(precision) if !(start..start + len).contains(&cell) => {
                precision.signalling_nan()
            }
            _ => picker.initial(scenario.mix[0], rng),
        }));
    }

    let view = [start as u32, (start + len) as u32];
    let (first, stride) = (rng.usize(..len), if slice { 1 << rng.u32(..3) } else { 1 });
    // Favour the first and last lanes, as one of them is likely to be the warp's leader.
    let (odd_lane, upper) = ([0, 31, rng.usize(1..31)][rng.usize(..3)], rng.bool());
    for thread in 0..script.batch_len() {
        let local = thread % script.block_len();
        for round in 0..ROUNDS {
            let present = match scenario.participation {
                Participation::All => true,
                Participation::Random => rng.bool(),
                Participation::Gap => local % 32 != odd_lane,
                Participation::Side => (local % 32 >= odd_lane.max(1)) == upper,
            };
            if !present {
                let exits = matches!(
                    (scenario.participation, script.memory),
                    (Participation::Side, Memory::Global)
                );
                script.steps.push(Step { action: if exits { Exit } else { Idle }, ..Step::IDLE });
                continue;
            }
            let slot = match scenario.spread {
                Spread::One => 0,
                Spread::Few => rng.usize(..5),
                Spread::Interleaved => local % 4,
                Spread::Runs => local / 11,
                Spread::Stray => usize::from(local % 32 == 31 - odd_lane),
                Spread::Distinct => local,
            };
            let action = scenario.mix[rng.usize(..scenario.mix.len())];
            let index = ((first + slot * stride) % len).min(len - action::width(action)) as u32;
            let operands =
                picker.operands(action, round * script.team() + thread % script.team(), rng);
            script.steps.push(Step { operands, view, index, action });
        }
    }
}
