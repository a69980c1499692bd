//! What each operation must return and leave, in plain arithmetic.

use crate::case::{Method, Op, STRIDE, Type};
use crate::number::Format;
use std::cmp::Ordering::{self, Greater, Less};

/// The cell's value, and the operands.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub old: u128,
    pub x: u128,
    pub y: u128,
}

/// Every pair of some values that take different paths.
pub fn inputs(ty: Type) -> Vec<Input> {
    let format = ty.format();
    let (sign, mixed) = (format.sign_bit(), 0x0123_4567_89ab_cdef_7edc_ba98_7654_3256);
    let edges = if ty == Type::BOOL {
        vec![0, 1]
    } else if format.is_float() {
        let numbers = [1.5, -2.25, 0.0, -0.0, f64::INFINITY, 2_f64.powi(-101), 2_f64.powi(-102)];
        let infinity = format.encode(f64::INFINITY);
        let largest_subnormal = (1 << infinity.trailing_zeros()) - 1;
        let others = [sign | largest_subnormal, infinity + 1, sign | (infinity + 1)];
        numbers.map(|number| format.encode(number)).into_iter().chain(others).collect()
    } else {
        [0, 3, mixed, sign | mixed >> 4, !0].map(|bits| format.wrap(bits)).into()
    };
    let pairs = edges.iter().flat_map(|&old| edges.iter().map(move |&x| (old, x)));
    pairs
        .map(|(old, x)| Input {
            old,
            x,
            y: format.wrap(if ty == Type::BOOL { x ^ 1 } else { !mixed }),
        })
        .collect()
}

/// Whether the method returns an `Err`.
pub fn fails(op: Op, Input { old, x, .. }: Input) -> bool {
    match op {
        Op::Exchange | Op::ExchangeWeak => old != x,
        Op::Wait => old == x,
        _ => false,
    }
}

/// The value that the method leaves. Of a NaN, the payload is not promised.
pub fn new_value(Method { op, ty, .. }: Method, Input { old, x, y }: Input) -> u128 {
    let format = ty.format();
    let ones = if ty == Type::BOOL { 1 } else { !0 };
    format.wrap(match op {
        Op::Exchange | Op::ExchangeWeak if old == x => y,
        Op::Exchange | Op::ExchangeWeak | Op::Load | Op::Wait | Op::Fence => old,
        Op::Store | Op::Swap | Op::Update => x,
        Op::Add if format.is_float() => format.compute(old, x, |a, b| a + b),
        Op::AddFlushing => format.compute(old, x, |a, b| a + b),
        Op::Sub if format.is_float() => format.compute(old, x, |a, b| a - b),
        Op::Mul => format.compute(old, x, |a, b| a * b),
        Op::Div => format.compute(old, x, |a, b| a / b),
        Op::Add | Op::ByteAdd => old.wrapping_add(x),
        Op::Sub | Op::ByteSub => old.wrapping_sub(x),
        Op::PtrAdd => old.wrapping_add(x * STRIDE),
        Op::PtrSub => old.wrapping_sub(x * STRIDE),
        Op::Min => extreme(format, old, x, Less),
        Op::Max => extreme(format, old, x, Greater),
        Op::And => old & x,
        Op::Or => old | x,
        Op::Xor => old ^ x,
        Op::Nand => old & x ^ ones,
        Op::Not => old ^ ones,
        Op::Inc if old < x => old + 1,
        Op::Inc => 0,
        Op::Dec if (1..=x).contains(&old) => old - 1,
        Op::Dec => x,
    })
}

/// The `f32` sum if subnormal operands and results become zeros of the same sign.
pub fn flushed_sum(Input { old, x, .. }: Input) -> u128 {
    let flush = |value: f32| if value.is_subnormal() { 0_f32.copysign(value) } else { value };
    let [old, x] = [old, x].map(|bits| flush(f32::from_bits(bits as u32)));
    flush(old + x).to_bits().into()
}

fn extreme(format: Format, old: u128, x: u128, wins: Ordering) -> u128 {
    let x_wins = match format.compare(x, old) {
        None => format.is_nan(old),
        // Of two zeros, the one with the sign bit is the lesser.
        Some(order) => order.then(old.cmp(&x)) == wins,
    };
    if x_wins { x } else { old }
}
