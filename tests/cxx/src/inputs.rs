//! The cases, and what it means for two outcomes to agree.

use crate::case::{Case, Form, Kind, Op, Outcome};
use fastrand::Rng;

const RANDOM_PAIRS: usize = 500;

/// Every spelling of every operation on every type: all pairs of edge values, then seeded random
/// pairs.
pub fn cases() -> Vec<Case> {
    use Kind::*;
    let mut rng = Rng::with_seed(5);
    let mut cases = Vec::new();
    for kind in [I32, U32, I64, U64, F32, F64, Pointer] {
        let edges = edges(kind);
        let mut pairs: Vec<_> =
            edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b))).collect();
        pairs.extend((0..RANDOM_PAIRS).map(|_| (rng.u64(..), rng.u64(..))));
        let one = if is_narrow(kind) { twice(1) } else { 1 };
        for (op, form) in spellings(kind) {
            cases.extend(pairs.iter().map(|&(slot, operand)| {
                let operand =
                    if matches!(form, Form::Prefix | Form::Postfix) { one } else { operand };
                let expected = if rng.bool() { slot } else { operand };
                let orders = [rng.i32(0..6), rng.i32(0..6)];
                Case { slot, operand, expected, kind, op, form, orders }
            }));
        }
    }
    cases
}

fn spellings(kind: Kind) -> impl Iterator<Item = (Op, Form)> {
    use {Form::*, Op::*};
    let float = matches!(kind, Kind::F32 | Kind::F64);
    let integer = !float && kind != Kind::Pointer;
    let table: [(&[Op], &[Form], bool); 8] = [
        (&[Load, Op::Store], &[Method, Operator], true),
        (&[Exchange], &[Method], true),
        (&[CompareExchange], &[Method, Weak], true),
        (&[Add, Sub], &[Method, Form::Store, Operator], true),
        (&[Add, Sub], &[Prefix, Postfix], !float),
        (&[AddFlushing], &[Method, Form::Store], float),
        (&[Min, Max], &[Method, Form::Store], true),
        (&[And, Or, Xor], &[Method, Form::Store, Operator], integer),
    ];
    table.into_iter().filter(|&(.., has)| has).flat_map(|(ops, forms, _)| {
        ops.iter().flat_map(move |&op| forms.iter().map(move |&form| (op, form)))
    })
}

fn is_narrow(kind: Kind) -> bool {
    matches!(kind, Kind::I32 | Kind::U32 | Kind::F32) || kind == Kind::Pointer && usize::BITS == 32
}

/// A slot with `bits` in both halves, so that its first four bytes hold them in either byte order.
fn twice(bits: u32) -> u64 {
    u64::from(bits) * 0x1_0000_0001
}

/// Zero, subnormals, both sides of 2^-101, one, the largest number, infinity and NaNs, with either
/// sign. As integers they include 0, 1, -1 and both extremes.
fn edges(kind: Kind) -> Vec<u64> {
    if is_narrow(kind) {
        let exponent = |power: u32| power << 23;
        let magnitudes = [
            0,
            1,
            exponent(1) - 1,
            exponent(1),
            0x00c0_0000,
            exponent(25),
            exponent(26) - 1,
            exponent(26),
            exponent(127),
            exponent(255) - 1,
            exponent(255),
            exponent(255) + 1,
            0x7fc0_0000,
            u32::MAX >> 1,
        ];
        magnitudes.into_iter().flat_map(|bits| [bits, bits | 1 << 31]).map(twice).collect()
    } else {
        let exponent = |power: u64| power << 52;
        let magnitudes = [
            0,
            1,
            u32::MAX.into(),
            exponent(1) - 1,
            exponent(1),
            exponent(1023),
            exponent(2047) - 1,
            exponent(2047),
            exponent(2047) + 1,
            0x7ff8 << 48,
            u64::MAX >> 1,
        ];
        magnitudes.into_iter().flat_map(|bits| [bits, bits | 1 << 63]).collect()
    }
}

/// Checks that the outcomes agree bit for bit, except that a sum that is NaN may have a different
/// payload. Returns how many differed only in that way, or else the first real difference.
pub fn compare(cases: &[Case], rust: &[Outcome], cxx: &[Outcome]) -> Result<usize, String> {
    assert!(rust.len() == cases.len() && cxx.len() == cases.len());
    let mut payloads = 0;
    for ((case, rust), cxx) in cases.iter().zip(rust).zip(cxx) {
        if without_payload(case, *rust) != without_payload(case, *cxx) {
            return Err(format!("{case:x?}\nRust: {rust:x?}\nC++:  {cxx:x?}"));
        }
        payloads += usize::from(rust != cxx);
    }
    Ok(payloads)
}

fn without_payload(case: &Case, outcome: Outcome) -> Outcome {
    let canonical = |sum: u64| {
        let mut bytes = sum.to_ne_bytes();
        let [a, b, c, d, ..] = bytes;
        match (case.op, case.kind) {
            (Op::Add | Op::Sub | Op::AddFlushing, Kind::F32)
                if f32::from_ne_bytes([a, b, c, d]).is_nan() =>
            {
                bytes[..4].fill(0xff)
            }
            (Op::Add | Op::Sub | Op::AddFlushing, Kind::F64)
                if f64::from_ne_bytes(bytes).is_nan() =>
            {
                bytes.fill(0xff)
            }
            _ => {}
        }
        u64::from_ne_bytes(bytes)
    };
    let returned =
        if case.form == Form::Operator { canonical(outcome.returned) } else { outcome.returned };
    Outcome { returned: as_returned(case.kind, returned), slot: canonical(outcome.slot), ..outcome }
}

/// 32-bit x86 returns a C++ float in an x87 register, which makes a signalling NaN quiet.
fn as_returned(kind: Kind, bits: u64) -> u64 {
    match kind {
        _ if !cfg!(target_arch = "x86") => bits,
        Kind::F32 if f32::from_bits(bits as u32).is_nan() => bits | 1 << 22,
        Kind::F64 if f64::from_bits(bits).is_nan() => bits | 1 << 51,
        _ => bits,
    }
}
