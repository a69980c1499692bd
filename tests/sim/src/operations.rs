//! Every operation of every type, through the GPU suite's table of them.

use crate::grid;
use device_atomic::DeviceCell;
use device_atomic::sim::{Checker, FaultKind};
use gpu_tests::atomics::script::{Action, Family, Reach, Reply, SUBJECTS, Step, Subject};
use operations::{Format, Kind, Method, Op};
use std::cell::Cell;

/// Room for a few cells of any type.
type Arena = [u128; 8];

/// Three lanes' steps, on a cell that does not start a word if it is narrow.
fn steps(format: Format, action: Action) -> [Step; 3] {
    // Sums and products of these are exact, however they are grouped.
    let value = |number: u8| match format.kind {
        Kind::Float(precision) => precision.round(number.into()),
        _ => u128::from(number) & format.mask(),
    };
    [[2, 0], [1, 2], [4, 0]].map(|operands| Step {
        operands: operands.map(value),
        view: [0, 8],
        index: 1,
        action,
    })
}

fn perform(subject: &Subject, arena: &Cell<Arena>, step: &Step) -> Reply {
    // SAFETY: the view is within the arena, and any bits that a step leaves there are a value.
    unsafe { (subject.perform)(arena.as_ptr().cast(), step) }
}

/// Each way to use each type that has its cells in global memory.
fn cases() -> impl Iterator<Item = (&'static Subject, [Step; 3])> {
    let subjects =
        SUBJECTS.iter().filter(|subject| matches!(subject.reach, Reach::Any | Reach::Global));
    subjects.flat_map(|subject| {
        let methods = Method::all(subject.format.kind).filter(|method| {
            method.contended == (subject.family == Family::Contended)
                && !matches!(method.op, Op::Wait | Op::Fence)
        });
        let actions: Vec<_> = match subject.family {
            Family::Racy => Vec::new(),
            Family::Slice => [1, 2, 3, 4, 6].map(Action::SliceAdd).into(),
            _ => methods
                .map(|m| if m.fetches { Action::Fetch(m.op) } else { Action::Write(m.op) })
                .collect(),
        };
        actions.into_iter().map(move |action| (subject, steps(subject.format, action)))
    })
}

#[test]
fn lanes_get_the_results_of_some_serial_order_on_the_host() {
    for (subject, steps) in cases() {
        let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
        let serial = orders.map(|order| {
            let (arena, mut replies) = (Cell::default(), [Reply::Missing; 3]);
            order
                .into_iter()
                .for_each(|lane| replies[lane] = perform(subject, &arena, &steps[lane]));
            (replies, arena.get())
        });
        let name = format!("{} {:?}", subject.name, steps[0].action);
        assert!(serial[0].0[0] != Reply::Missing, "{name}");

        let result = Checker::new().schedules(30).run(|gpu| {
            let (arena, replies) = (Cell::default(), [Reply::Missing; 3].map(Cell::new));
            gpu.launch(grid(1, 3), |item| {
                let (step, reply) =
                    (&steps[item.index() as usize], &replies[item.index() as usize]);
                let is_weak = step.action == Action::Fetch(Op::CompareExchangeWeak);
                reply.set(perform(subject, &arena, step));
                while is_weak && reply.get() == Reply::Refused(step.operands[1]) {
                    reply.set(perform(subject, &arena, step));
                }
            });
            let outcome = (replies.map(Cell::into_inner), arena.get());
            assert!(serial.contains(&outcome), "{name}: {outcome:?}");
        });
        result.unwrap();
    }
}

#[test]
fn each_races_with_a_plain_write_at_the_callers_line() {
    for (subject, [step, ..]) in cases() {
        let result = Checker::new().run(|gpu| {
            let arena = Cell::<Arena>::default();
            gpu.launch(grid(1, 2), |item| match item.index() {
                0 => _ = perform(subject, &arena, &step),
                // SAFETY: the byte is the first of the step's cell, and the simulator stops at a race.
                _ => unsafe {
                    let first = arena.as_ptr().cast::<u8>().add(subject.format.bytes);
                    DeviceCell::from_raw_parts(first, 1)[0].write(0);
                },
            });
        });
        let fault = result.unwrap_err();
        let report = fault.to_string().replace('\\', "/");
        assert!(fault.kind() == FaultKind::DataRace && report.contains(" tests/gpu/"), "{report}");
    }
}
