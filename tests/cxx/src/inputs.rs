//! The cases, and what it means for two outcomes to agree.

use crate::case::{Case, Form, Kind, Op, Outcome, Slot};
use fastrand::Rng;

fn case(rng: &mut Rng, kind: Kind, (op, form): (Op, Form), old: u128, operand: u128) -> Case {
    let offset = (rng.usize(..16 / kind.size()) * kind.size()) as u32;
    let operand = if matches!(form, Form::Prefix | Form::Postfix) { 1 } else { operand };
    Case {
        slot: kind.put(Slot(rng.u128(..).to_ne_bytes()), offset, old),
        operand: kind.put(Slot::default(), 0, operand),
        expected: kind.put(Slot::default(), 0, if rng.bool() { old } else { operand }),
        kind,
        op,
        form,
        orders: [rng.i32(0..6), rng.i32(0..6)],
        offset,
        owner: 0,
        padding: 0,
    }
}

/// Every spelling of every operation on every type: all pairs of edge values, then `random` seeded
/// pairs.
pub fn cases(random: usize) -> Vec<Case> {
    let mut rng = Rng::with_seed(5);
    let mut cases = Vec::new();
    for kind in Kind::ALL {
        let edges = kind.edges();
        let mut pairs: Vec<_> =
            edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b))).collect();
        pairs.extend((0..random).map(|_| (rng.u128(..), rng.u128(..))));
        for spelling in kind.spellings(false) {
            cases.extend(pairs.iter().map(|&(old, x)| case(&mut rng, kind, spelling, old, x)));
        }
    }
    cases
}

/// For every merged spelling, `count` warps of 32 cases. Runs of lanes share a slot, and in every
/// second warp some lanes sit out. Floats are added as small whole numbers, whose sums are exact in
/// any order.
pub fn warps(count: usize) -> Vec<Case> {
    let mut rng = Rng::with_seed(6);
    let mut cases: Vec<Case> = Vec::new();
    for kind in Kind::ALL {
        let edges = kind.edges();
        for (spelling, warp) in
            kind.spellings(true).into_iter().flat_map(|it| (0..count).map(move |warp| (it, warp)))
        {
            let sums = kind.fraction().is_some()
                && matches!(spelling.0, Op::Add | Op::Sub | Op::AddFlushing);
            let value = |rng: &mut Rng| match rng.bool() {
                _ if sums => kind.whole(rng.i8(1..5) * if rng.bool() { 1 } else { -1 }),
                // A product must not become a NaN, whose payload later lanes would return.
                _ if spelling.0 == Op::Mul && kind.fraction().is_some() => {
                    kind.whole(rng.i8(1..3)) + rng.u128(..99)
                }
                true => edges[rng.usize(..edges.len())],
                false => rng.u128(..),
            };
            let run = [32, 32, 5, 11, 2, 1][warp % 6];
            for lane in 0..32 {
                let (old, operand) = (value(&mut rng), value(&mut rng));
                let mut next = case(&mut rng, kind, spelling, old, operand);
                if sums {
                    for offset in (0..16).step_by(kind.size()) {
                        next.slot = kind.put(next.slot, offset, value(&mut rng));
                    }
                }
                if lane % run != 0 {
                    let Case { slot, offset, .. } = cases[cases.len() - 1];
                    next = Case { slot, offset, ..next };
                }
                next.owner = if warp % 2 == 1 && rng.u8(..4) == 0 { 32 } else { lane - lane % run };
                cases.push(next);
            }
        }
    }
    cases
}

/// Runs a case with the crate, on this host.
pub fn on_host(case: &Case) -> Outcome {
    // SAFETY: the slot is this function's own.
    unsafe { case.run(&mut Slot::default()) }
}

/// What the crate gives if the lanes of each warp take turns, lowest first. A lane whose min, max,
/// and or or would not change the first value goes before them all, as it only loads.
pub fn in_lane_order(warps: &[Case]) -> Vec<Outcome> {
    use Op::*;
    let mut outcomes: Vec<_> =
        warps.iter().map(|case| Outcome { slot: case.slot, ..Outcome::default() }).collect();
    for (index, case) in warps.iter().enumerate().filter(|(_, case)| case.owner < 32) {
        let owner = index / 32 * 32 + case.owner as usize;
        let mut outcome = on_host(case);
        if outcome.slot != case.slot || !matches!(case.op, Min | Max | Minimum | Maximum | And | Or)
        {
            outcome = on_host(&Case { slot: outcomes[owner].slot, ..*case });
            outcomes[owner].slot = outcome.slot;
        }
        outcomes[index] = Outcome { slot: outcomes[index].slot, ..outcome };
    }
    outcomes
}

/// Checks that the outcomes agree bit for bit, except that arithmetic whose result is a NaN may give
/// another payload. Returns how many differed only in that way, or else the first real difference.
pub fn compare(cases: &[Case], rust: &[Outcome], cxx: &[Outcome]) -> Result<usize, String> {
    assert!(rust.len() == cases.len() && cxx.len() == cases.len());
    let mut payloads = 0;
    for ((case, rust), cxx) in
        cases.iter().zip(rust).zip(cxx).filter(|((_, rust), cxx)| rust != cxx)
    {
        if without_payload(case, *rust) != without_payload(case, *cxx) {
            return Err(format!("{case:x?}\nRust: {rust:x?}\nC++:  {cxx:x?}"));
        }
        payloads += 1;
    }
    Ok(payloads)
}

fn without_payload(case: &Case, mut outcome: Outcome) -> Outcome {
    let kind = case.kind;
    let canonical = |slot, offset| match kind.is_nan(kind.get(slot, offset)) {
        true => kind.put(slot, offset, u128::MAX),
        false => slot,
    };
    let computes = matches!(case.op, Op::Add | Op::Sub | Op::AddFlushing | Op::Mul | Op::Div);
    if computes {
        outcome.slot = canonical(outcome.slot, case.offset);
    }
    // 32-bit x86 returns a C++ float in an x87 register, which makes a signalling NaN quiet.
    if computes && case.form == Form::Operator || cfg!(target_arch = "x86") {
        outcome.returned = canonical(outcome.returned, 0);
    }
    outcome
}
