//! The inputs of a case, and the results that the `operations` crate expects for them.

use crate::case::{Method, Op, Type};

/// The cell's value, and the operands.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub old: u128,
    pub x: u128,
    pub y: u128,
}

/// Every pair from a set of edge values, which are chosen to take different paths through the code.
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

/// The cell's new value, or `None` for an `Err`. Methods that compare use `x`, and write `y`.
fn outcome(Method { op, ty, .. }: Method, Input { old, x, y }: Input) -> Option<u128> {
    let compares = matches!(op, Op::CompareExchange | Op::CompareExchangeWeak | Op::TryUpdate);
    operations::apply(ty.listed(), op, old, [if compares { y } else { x }, x])
}

/// Whether the method returns an `Err`.
pub fn fails(method: Method, input: Input) -> bool {
    outcome(method, input).is_none()
}

/// The value that the method leaves in the cell. If that is a NaN, its payload may differ.
pub fn new_value(method: Method, input: Input) -> u128 {
    method.ty.format().wrap(outcome(method, input).unwrap_or(input.old))
}

/// The value that the kernel stores for the method's result.
pub fn returned(Method { op, ty, .. }: Method, Input { old, x, y }: Input) -> u128 {
    match op.is_on_one_bit() {
        true if old & operations::tested_bit(ty.listed(), x) != 0 => x,
        true => y,
        false => old,
    }
}

pub fn flushed_sum(Input { old, x, .. }: Input) -> u128 {
    operations::flushed_sum(old, x)
}
