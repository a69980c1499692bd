//! Checks that a launch's results fit some serial order of its steps.

use super::{Outcome, Script, action, contention, named, run};
use crate::suite::Suite;
use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use gpu_tests::atomics::script::Action::{self, Fetch, Write};
use gpu_tests::atomics::script::{Memory, Reply, Step};
use operations::Op::{Add, AddFlushing, CompareExchangeWeak, Load, Store};
use operations::{Format, Kind, Precision, flushed_sum, tested_bit};

/// What one step did to one cell.
#[derive(Clone, Copy, Debug)]
struct Event {
    action: Action,
    operands: [u128; 2],
    reply: Reply,
}

pub fn script(script: &Script, outcome: &Outcome) -> Result<()> {
    let format = script.subject.format;
    let mut histories = vec![Vec::new(); script.cells.len()];
    for (index, (step, &reply)) in script.steps.iter().zip(&outcome.replies).enumerate() {
        for part in 0..action::width(step.action) {
            let operands = [step.element(part, format.bytes) & format.mask(), step.operands[1]];
            histories[script.cell(index) + part].push(Event {
                action: step.action,
                operands,
                reply,
            });
        }
    }
    for (index, events) in histories.iter().enumerate() {
        let (first, last) = (script.cells[index], outcome.cells[index]);
        cell(format, first, events, last).with_context(|| {
            let (arena, cell) = (index / script.arena, index % script.arena);
            let (count, some) = (events.len(), &events[..events.len().min(4)]);
            format!("cell {cell} of arena {arena} went from {first:#x} to {last:#x} in {count} steps, first {some:x?}")
        })?;
    }
    Ok(())
}

/// Checks the history of one cell.
fn cell(format: Format, first: u128, events: &[Event], last: u128) -> Result<()> {
    if events.is_empty() {
        ensure!(first == last, "nothing should have changed it");
        return Ok(());
    }
    for event in events {
        ensure!(event.reply != Reply::Missing, "a thread panicked, or did not run {event:x?}");
    }
    if let [Event { action, operands: [x, _], reply }] = *events
        && (action::op(action), format.kind) == (AddFlushing, Kind::Float(Precision::F32))
        && last == flushed_sum(first, x)
    {
        ensure!(
            !action::returns_old(action) || reply == Reply::Old(first),
            "it returned {reply:x?}"
        );
        return Ok(());
    }
    let computes = events.iter().any(|event| action::op(event.action).is_arithmetic());
    let plain = |bits| match format.kind {
        Kind::Float(precision) if computes && precision.widen(bits).is_nan() => {
            precision.signalling_nan()
        }
        _ => bits,
    };

    if events.iter().any(|event| event.action == Write(Store)) {
        stores(first, events, last)
    } else if events.iter().all(|event| action::returns_old(event.action)) {
        let transitions = events.iter().map(|event| Ok(transition(format, event)?.map(plain)));
        serial_order(plain(first), transitions.collect::<Result<_>>()?, plain(last))
    } else {
        // Scripts mix a step that has no result only with steps that commute with it, so any order
        // gives the same final value.
        let step = |old, event: &Event| action::apply(format, event.action, old, event.operands);
        let expected =
            events.iter().try_fold(first, step).context("a step with no result cannot fail")?;
        ensure!(plain(last) == plain(expected), "it should end at {expected:#x}");
        single_bits(format, first, events)
    }
}

/// Checks the results of a bit operation that is repeated on one cell. In any order, each bit is
/// found set the same number of times.
fn single_bits(format: Format, mut value: u128, events: &[Event]) -> Result<()> {
    let mut surplus = [0_i32; 128];
    for event in events.iter().filter(|event| action::op(event.action).is_on_one_bit()) {
        let Reply::Bit(was_set) = event.reply else { bail!("{event:x?} has no bit") };
        let bit = tested_bit(format, event.operands[0]);
        surplus[bit.ilog2() as usize] += i32::from(was_set) - i32::from(value & bit != 0);
        value = action::apply(format, event.action, value, event.operands)
            .context("a bit operation cannot fail")?;
    }
    ensure!(surplus == [0; 128], "a bit was found set too often or too seldom");
    Ok(())
}

/// Checks that each loaded value, and the final one, was written whole by some store. A load may
/// also see the initial value.
fn stores(first: u128, events: &[Event], last: u128) -> Result<()> {
    let stored = |bits| events.iter().any(|e| e.action == Write(Store) && e.operands[0] == bits);
    ensure!(stored(last), "no step stored that");
    for event in events {
        if let Reply::Old(seen) = event.reply {
            ensure!(seen == first || stored(seen), "a load saw {seen:#x}, which no step stored");
        }
    }
    Ok(())
}

/// The value that a step saw, and the value that it must then have left.
fn transition(format: Format, event: &Event) -> Result<[u128; 2]> {
    let (Reply::Old(old) | Reply::Refused(old)) = event.reply else {
        bail!("{event:x?} has no result");
    };
    match (event.reply, action::apply(format, event.action, old, event.operands)) {
        (Reply::Old(_), Some(new)) => Ok([old, new]),
        (Reply::Refused(_), new) if new.is_none() || event.action == Fetch(CompareExchangeWeak) => {
            Ok([old, old])
        }
        _ => bail!("{event:x?} returned Ok instead of Err, or the reverse"),
    }
}

/// Checks that there is a serial order: a path from `first` to `last` that uses each transition
/// once. By Euler's theorem there is one exactly if, with an extra transition from `last` to
/// `first`, each value is left as often as it is reached and every transition is reachable.
fn serial_order(first: u128, mut transitions: Vec<[u128; 2]>, last: u128) -> Result<()> {
    transitions.push([last, first]);
    transitions.sort_unstable();
    let mut reached: Vec<_> = transitions.iter().map(|&[_, new]| new).collect();
    reached.sort_unstable();
    for (&[old, _], new) in transitions.iter().zip(reached) {
        ensure!(old == new, "{:#x} was not seen as often as it was written", old.min(new));
    }

    transitions.dedup();
    let (mut made, mut open) = (vec![false; transitions.len()], vec![first]);
    while let Some(value) = open.pop() {
        let mut next = transitions.partition_point(|&[old, _]| old < value);
        while transitions.get(next).is_some_and(|&[old, _]| old == value) && !made[next] {
            made[next] = true;
            open.push(transitions[next][1]);
            next += 1;
        }
    }
    match made.iter().position(|made| !made) {
        Some(stray) => bail!("a step saw {:#x}, which the cell never held", transitions[stray][0]),
        None => Ok(()),
    }
}

/// Adds the tests of the check itself.
pub fn add(suite: &mut Suite, seed: u64) {
    suite.on_host("check::recognizes_a_serial_order", || {
        serial_order(0, vec![[1, 2], [0, 1], [2, 0], [0, 1], [1, 1]], 1)?;
        let wrong: [(&str, &[[u128; 2]], u128); 4] = [
            ("a lost add", &[[0, 1], [0, 1]], 1),
            ("one ticket given twice", &[[0, 1], [0, 1]], 2),
            ("a read of a value never held", &[[0, 1], [7, 7]], 1),
            ("two swaps that see each other", &[[0, 1], [5, 6], [6, 5]], 1),
        ];
        for (fault, transitions, last) in wrong {
            ensure!(serial_order(0, transitions.to_vec(), last).is_err(), "{fault} passed");
        }
        Ok(())
    });
    for name in ["plain_u128", "contended_i64", "contended_f32", "slice_f16"] {
        suite.on_host(&format!("check::finds_a_flipped_bit::{name}"), move || {
            let mut rng = Rng::with_seed(seed);
            let script = contention::write(named(name), Memory::Shared, [8, 1, 1], &mut rng);
            let format = script.subject.format;
            for _ in 0..50 {
                let mut outcome = run::on_host(&script);
                let index = rng.usize(..script.steps.len());
                let (cell, bit) = (script.cell(index), 1 << (format.bits - 2));
                let Step { action, operands, .. } = script.steps[index];
                let changes = |old| action::apply(format, action, old, operands) != Some(old);
                let mut on_same_cell = (0..script.steps.len()).filter(|&i| script.cell(i) == cell);
                let all_return = on_same_cell.all(|i| script.steps[i].action == Fetch(Add));
                match &mut outcome.replies[index] {
                    // A wrong result is detectable only if its step changed the cell, and every
                    // step on that cell returns a result.
                    Reply::Old(old) if all_return && changes(*old) => *old ^= bit,
                    // Any of the stores may have been the last.
                    _ if matches!(action, Fetch(Load) | Write(Store) | Action::Idle) => continue,
                    _ => outcome.cells[cell] ^= bit,
                }
                ensure!(self::script(&script, &outcome).is_err(), "a wrong step {index} passed");
            }
            Ok(())
        });
    }
}
