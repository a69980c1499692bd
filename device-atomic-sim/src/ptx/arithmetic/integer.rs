//! Integer arithmetic.

use super::decoded::{Decoded, Shared, binary, ternary, unary};
use super::int::Int;
use super::words::Words;

pub fn decode(opcode: &str, words: &mut Words) -> Option<Decoded> {
    if let "dp4a" | "dp2a" = opcode {
        return dot_product(opcode, words);
    }
    let (int, is_pair) = match words.next_type()? {
        "u16x2" => (Int::new(16, false), true),
        "s16x2" => (Int::new(16, true), true),
        word => (Int::number(word)?, false),
    };
    let has_relu = if is_pair { int.is_signed() } else { int == Int::S32 };
    let decoded = match opcode {
        "add" if int == Int::S32 && words.take("sat") => {
            binary(move |a, b| int.saturate(int.value(a) + int.value(b)))
        }
        "add" => binary(move |a, b| int.wrap(a.wrapping_add(b))),
        "min" if has_relu && words.take("relu") => binary(move |a, b| int.max(int.min(a, b), 0)),
        "max" if has_relu && words.take("relu") => binary(move |a, b| int.max(int.max(a, b), 0)),
        "min" => binary(move |a, b| int.min(a, b)),
        "max" => binary(move |a, b| int.max(a, b)),
        _ if is_pair => return None,
        "sub" if int == Int::S32 && words.take("sat") => {
            binary(move |a, b| int.saturate(int.value(a) - int.value(b)))
        }
        "sub" => binary(move |a, b| int.wrap(a.wrapping_sub(b))),
        "mul" | "mad" => multiply(int, opcode == "mad", words)?,
        "mul24" | "mad24" if int.width == 32 => multiply_24(int, opcode == "mad24", words)?,
        "sad" => ternary(move |a, b, c| int.wrap(int.key(a).abs_diff(int.key(b)).wrapping_add(c))),
        "div" => divide(int, i64::wrapping_div, |a, b| a / b),
        "rem" => divide(int, i64::wrapping_rem, |a, b| a % b),
        "abs" if int.is_signed() => unary(move |a| int.wrap((int.wrap(a) as i64).unsigned_abs())),
        "neg" if int.is_signed() => unary(move |a| int.wrap(a.wrapping_neg())),
        _ => return None,
    };
    Some(decoded.paired_if(is_pair))
}

fn multiply(int: Int, adds: bool, words: &mut Words) -> Option<Decoded> {
    Some(match words.one_of(&["lo", "hi", "wide"])? {
        "lo" => accumulate(int, adds, u64::wrapping_mul),
        "hi" => high(int, adds, words, move |a, b| int.high_product(a, b)),
        _ if int.width == 64 => return None,
        _ => {
            let wide = Int::new(2 * int.width, int.is_signed());
            accumulate(wide, adds, move |a, b| int.wrap(a).wrapping_mul(int.wrap(b)))
        }
    })
}

fn multiply_24(int: Int, adds: bool, words: &mut Words) -> Option<Decoded> {
    let factor = Int::new(24, int.is_signed());
    let product = move |a, b| factor.wrap(a).wrapping_mul(factor.wrap(b));
    Some(match words.one_of(&["lo", "hi"])? {
        "lo" => accumulate(int, adds, product),
        _ => high(int, adds, words, move |a, b| product(a, b) >> 16),
    })
}

/// The `.hi` forms, which alone may saturate.
fn high(int: Int, adds: bool, words: &mut Words, of: impl Fn(u64, u64) -> u64 + Shared) -> Decoded {
    if adds && int == Int::S32 && words.take("sat") {
        return ternary(move |a, b, c| int.saturate(int.value(of(a, b)) + int.value(c)));
    }
    accumulate(int, adds, of)
}

fn accumulate(int: Int, adds: bool, product: impl Fn(u64, u64) -> u64 + Shared) -> Decoded {
    match adds {
        true => ternary(move |a, b, c| int.wrap(product(a, b).wrapping_add(c))),
        false => binary(move |a, b| int.wrap(product(a, b))),
    }
}

/// PTX leaves a division by zero to the machine. A card sets every bit, of a remainder too.
fn divide(
    int: Int,
    signed: impl Fn(i64, i64) -> i64 + Shared,
    unsigned: impl Fn(u64, u64) -> u64 + Shared,
) -> Decoded {
    binary(move |a, b| {
        int.wrap(match (int.wrap(a), int.wrap(b)) {
            (_, 0) => u64::MAX,
            (a, b) if int.is_signed() => signed(a as i64, b as i64) as u64,
            (a, b) => unsigned(a, b),
        })
    })
}

fn dot_product(opcode: &str, words: &mut Words) -> Option<Decoded> {
    let (left, right) = (words.parse(Int::word)?, words.parse(Int::word)?);
    let (count, first) = match opcode {
        "dp4a" => (4, 0),
        _ => (2, if words.one_of(&["lo", "hi"])? == "lo" { 0 } else { 2 }),
    };
    let sum = Int::new(32, left.is_signed() || right.is_signed());
    let (left, right) = (Int::new(32 / count, left.is_signed()), Int::new(8, right.is_signed()));
    Some(ternary(move |a, b, c| {
        let products = (0..count).map(|i| left.element(a, i) * right.element(b, first + i));
        sum.wrap(c.wrapping_add(products.sum::<i128>() as u64))
    }))
}
