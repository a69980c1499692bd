//! The `.approx` and `.full` forms. A card looks these up in tables that are not public, so the
//! results here are the host's, which are at least as close to the truth.

use super::decoded::{Decoded, binary, unary};
use super::format::{Format, Kind};
use super::words::Words;
use rustc_apfloat::Round;

pub fn decode(opcode: &str, words: &mut Words) -> Option<Decoded> {
    let (format, is_pair) = words.parse(Format::or_pair)?;
    let is_full = opcode == "div" && words.take("full");
    if !is_full {
        words.require("approx")?;
    }
    let flushes = words.take("ftz");
    let read = move |bits| format.value(format.read(bits, flushes));
    let least = if flushes { format.value(format.least_normal) } else { 0.0 };
    let write = move |value: f64| {
        let value = if value.abs() < least { 0f64.copysign(value) } else { value };
        format.round(value, Round::NearestTiesToEven)
    };
    let function: fn(f64) -> f64 = match (opcode, format.kind, flushes) {
        ("div", Kind::F32, _) => {
            // The fast division multiplies by a reciprocal, which is flushed if it is subnormal.
            let limit = if is_full { f64::INFINITY } else { f64::from(f32::MIN_POSITIVE.recip()) };
            return Some(binary(move |a, b| match read(b) {
                divisor if divisor.abs() > limit => write(read(a) * 0f64.copysign(divisor)),
                divisor => write(read(a) / divisor),
            }));
        }
        ("rcp", Kind::F64, true) => return Some(upper_word(f64::recip)),
        ("rsqrt", Kind::F64, true) => return Some(upper_word(inverse_root)),
        ("rsqrt", Kind::F32 | Kind::F64, _) => inverse_root,
        ("rcp", Kind::F32, _) => f64::recip,
        ("sqrt", Kind::F32, _) => f64::sqrt,
        ("sin", Kind::F32, _) => f64::sin,
        ("cos", Kind::F32, _) => f64::cos,
        ("lg2", Kind::F32, _) => f64::log2,
        ("ex2", Kind::F32, _) | ("ex2", Kind::F16, false) | ("ex2", Kind::BF16, true) => f64::exp2,
        ("tanh", Kind::F16 | Kind::BF16 | Kind::F32, false) => f64::tanh,
        _ => return None,
    };
    Some(unary(move |a| write(function(read(a)))).paired_if(is_pair))
}

fn inverse_root(value: f64) -> f64 {
    value.sqrt().recip()
}

/// The coarse `f64` forms read and write only the upper 32 bits.
fn upper_word(function: fn(f64) -> f64) -> Decoded {
    let cut = |bits| Format::F64.read(bits & u64::MAX << 32, true);
    unary(move |a| {
        let result = function(f64::from_bits(cut(a)));
        cut(if result.is_nan() { Format::F64.nan() } else { result.to_bits() })
    })
}
