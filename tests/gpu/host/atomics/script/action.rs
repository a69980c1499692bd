//! Maps a script's actions to the operations and the reference of the `operations` crate.

use gpu_tests::atomics::script::Action::{self, *};
use gpu_tests::atomics::script::{Family, Subject};
use operations::{Format, Method, Op};

/// The actions that a subject has. Waits and fences have tests of their own.
pub fn all(subject: &Subject) -> Vec<Action> {
    match subject.family {
        Family::Slice => [1, 2, 3, 4, 6].map(SliceAdd).into(),
        Family::Racy => vec![Fetch(Op::Add), Write(Op::Add)],
        family => Method::all(subject.format.kind)
            .filter(|method| method.contended == (family == Family::Contended))
            .filter(|method| !matches!(method.op, Op::Wait | Op::Fence))
            .map(|method| if method.fetches { Fetch(method.op) } else { Write(method.op) })
            .collect(),
    }
}

/// What `action` does to each of its cells.
pub fn op(action: Action) -> Op {
    match action {
        Fetch(op) | Write(op) => op,
        SliceAdd(_) => Op::Add,
        Idle | Exit => Op::Load,
    }
}

pub fn returns_old(action: Action) -> bool {
    matches!(action, Fetch(op) if !op.is_on_one_bit())
}

/// How many cells `action` works on.
pub fn width(action: Action) -> usize {
    match action {
        Idle | Exit => 0,
        Fetch(_) | Write(_) => 1,
        SliceAdd(count) => count.into(),
    }
}

/// What `action` leaves in a cell that held `old`, or `None` if it must return `Err`.
pub fn apply(format: Format, action: Action, old: u128, [x, other]: [u128; 2]) -> Option<u128> {
    operations::apply(format, op(action), old, [action.operand(old, x), other])
}
