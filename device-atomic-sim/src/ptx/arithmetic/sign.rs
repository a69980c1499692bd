//! The floating-point instructions that never round: signs, minima and maxima.

use super::decoded::{Decoded, binary, unary};
use super::format::{Format, Kind};
use super::words::Words;

pub fn decode(opcode: &str, words: &mut Words) -> Option<Decoded> {
    let (format, is_pair) = words.parse(Format::or_pair)?;
    if opcode == "copysign" && format.width >= 32 {
        return Some(binary(move |a, b| a & format.sign | format.magnitude(b)));
    }
    let flushes = format.has_modifiers() && words.take("ftz");
    let read = move |bits| format.read(bits, flushes);
    let decoded = match opcode {
        "abs" => unary(move |a| unless_nan(format, a, format.magnitude(read(a)))),
        "neg" => unary(move |a| unless_nan(format, a, read(a) ^ format.sign)),
        "min" | "max" => {
            let is_max = opcode == "max";
            let keeps_nan = format.kind != Kind::F64 && words.take("NaN");
            let pick = move |a, b| match keeps_nan && (format.is_nan(a) || format.is_nan(b)) {
                true => format.nan(),
                false => extreme(format, is_max, read(a), read(b)),
            };
            if format.kind != Kind::F64 && words.take("xorsign") {
                words.require("abs")?;
                binary(move |a, b| {
                    let picked = pick(format.magnitude(a), format.magnitude(b));
                    unless_nan(format, picked, picked | (a ^ b) & format.sign)
                })
            } else {
                binary(pick)
            }
        }
        _ => return None,
    };
    Some(decoded.paired_if(is_pair))
}

/// `result`, or what a card's arithmetic makes of `source` if that is a NaN.
pub fn unless_nan(format: Format, source: u64, result: u64) -> u64 {
    match format.kind {
        _ if !format.is_nan(source) => result,
        Kind::F64 => source | format.quiet_bit(),
        _ => format.nan(),
    }
}

/// The greater or the lesser of two values. A NaN loses to a number, and -0 is less than +0.
#[inline]
pub fn extreme(format: Format, is_max: bool, a: u64, b: u64) -> u64 {
    let key = |bits| format.key(bits) - i64::from(bits & format.sign != 0);
    match (format.is_nan(a), format.is_nan(b)) {
        (true, _) => unless_nan(format, b, b),
        (false, false) if (key(a) > key(b)) != is_max => b,
        (false, _) => a,
    }
}
