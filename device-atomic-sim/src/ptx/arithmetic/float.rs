//! Floating-point arithmetic that rounds correctly.

use super::decoded::{Decoded, Shared, ternary};
use super::format::{Format, Kind};
use super::words::Words;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};
use std::cmp::Ordering;

const NEAREST: Round = Round::NearestTiesToEven;

/// The NaN of an invalid `f64` operation, such as 0 × ∞.
pub const INVALID_F64: u64 = 0xfff8 << 48;

/// An operation of IEEE 754.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basic {
    Add,
    Sub,
    Mul,
    Fma,
    Div,
    Rcp,
    Sqrt,
}

impl Basic {
    fn sources(self) -> usize {
        match self {
            Self::Rcp | Self::Sqrt => 1,
            Self::Fma => 3,
            _ => 2,
        }
    }
}

pub fn decode(opcode: &str, words: &mut Words) -> Option<Decoded> {
    let (format, is_pair) = words.parse(Format::or_pair)?;
    let is_half = format.width == 16;
    let basic = match opcode {
        "add" => Basic::Add,
        "sub" => Basic::Sub,
        "mul" => Basic::Mul,
        "fma" => Basic::Fma,
        _ if is_half => return None,
        "mad" => Basic::Fma,
        "div" => Basic::Div,
        "rcp" => Basic::Rcp,
        "sqrt" => Basic::Sqrt,
        _ => return None,
    };
    let is_simple = matches!(basic, Basic::Add | Basic::Sub | Basic::Mul);
    let round = words.rounding().or(is_simple.then_some(NEAREST))?;
    if is_half && round != NEAREST {
        return None;
    }
    let flushes = format.has_modifiers() && words.take("ftz");
    // A card ignores it here.
    let _flushes = (format.kind, basic) == (Kind::F64, Basic::Rcp) && words.take("ftz");
    let saturates =
        format.has_modifiers() && (is_simple || basic == Basic::Fma) && words.take("sat");
    let rectifies = is_half && basic == Basic::Fma && !saturates && words.take("relu");

    let mut decoded = match (format.kind, round) {
        (Kind::F32, NEAREST) => native_f32(basic),
        (Kind::F64, NEAREST) => native_f64(basic),
        _ => ternary(move |a, b, c| compute(format, basic, round, [a, b, c])),
    };
    if flushes {
        let plain = decoded.formula;
        let flush = move |bits| format.read(bits, true);
        decoded = ternary(move |a, b, c| {
            let sources @ [a, b, c] = [a, b, c].map(flush);
            let result = plain(a, b, c, 0);
            let is_marginal = format.magnitude(result) == format.least_normal;
            match is_marginal && is_tiny(format, basic, round, sources) {
                true => result & format.sign,
                false => flush(result),
            }
        });
    }
    if saturates || rectifies {
        let plain = decoded.formula;
        let clamp = if saturates { Format::saturate } else { Format::rectify };
        decoded = ternary(move |a, b, c| clamp(format, plain(a, b, c, 0)));
    }
    Some(Decoded { sources: basic.sources(), ..decoded }.paired_if(is_pair))
}

/// Whether a result that rounded to the least normal number did so only because subnormals have
/// fewer digits. `.ftz` rounds as if the exponent had no limit, which twice the result shows.
#[cold]
fn is_tiny(format: Format, basic: Basic, round: Round, [a, b, c]: [u64; 3]) -> bool {
    let twice = |bits| compute(format, Basic::Add, round, [bits, bits, 0]);
    let doubled = match basic {
        Basic::Mul | Basic::Div | Basic::Fma => {
            compute(format, basic, round, [twice(a), b, twice(c)])
        }
        Basic::Rcp => compute(format, Basic::Div, round, [twice(format.one), a, 0]),
        // So small a sum is exact, and no root is so small.
        Basic::Add | Basic::Sub | Basic::Sqrt => return false,
    };
    format.magnitude(doubled) < 2 * format.least_normal
}

fn native_f32(basic: Basic) -> Decoded {
    fn with(formula: impl Fn(f32, f32, f32) -> f32 + Shared) -> Decoded {
        let read = |bits| f32::from_bits(bits as u32);
        ternary(move |a, b, c| match formula(read(a), read(b), read(c)) {
            result if result.is_nan() => Format::F32.nan(),
            result => result.to_bits().into(),
        })
    }
    match basic {
        Basic::Add => with(|a, b, _| a + b),
        Basic::Sub => with(|a, b, _| a - b),
        Basic::Mul => with(|a, b, _| a * b),
        Basic::Fma => with(f32::mul_add),
        Basic::Div => with(|a, b, _| a / b),
        Basic::Rcp => with(|a, _, _| a.recip()),
        Basic::Sqrt => with(|a, _, _| a.sqrt()),
    }
}

fn native_f64(basic: Basic) -> Decoded {
    fn with(basic: Basic, formula: impl Fn(f64, f64, f64) -> f64 + Shared) -> Decoded {
        let read = f64::from_bits;
        ternary(move |a, b, c| match formula(read(a), read(b), read(c)) {
            result if result.is_nan() => nan_f64(basic, [a, b, c]),
            result => result.to_bits(),
        })
    }
    match basic {
        Basic::Add => with(basic, |a, b, _| a + b),
        Basic::Sub => with(basic, |a, b, _| a - b),
        Basic::Mul => with(basic, |a, b, _| a * b),
        Basic::Fma => with(basic, f64::mul_add),
        Basic::Div => with(basic, |a, b, _| a / b),
        Basic::Rcp => with(basic, |a, _, _| a.recip()),
        Basic::Sqrt => with(basic, |a, _, _| a.sqrt()),
    }
}

/// The NaN of an `f64` operation: a source's, made quiet, if there is one.
#[cold]
fn nan_f64(basic: Basic, [a, b, c]: [u64; 3]) -> u64 {
    let by_priority: &[u64] = match basic {
        Basic::Rcp | Basic::Sqrt => &[a],
        Basic::Div => &[a, b],
        Basic::Add | Basic::Sub | Basic::Mul => &[b, a],
        Basic::Fma => &[b, c, a],
    };
    let source = by_priority.iter().find(|&&bits| Format::F64.is_nan(bits));
    source.map_or(INVALID_F64, |bits| bits | Format::F64.quiet_bit())
}

/// Any operation in any mode of rounding, in software.
pub fn compute(format: Format, basic: Basic, round: Round, sources: [u64; 3]) -> u64 {
    let sources = sources.map(|bits| format.read(bits, false));
    let result = match format.kind {
        Kind::F64 => soft::<Double>(format, basic, round, sources),
        Kind::F32 => soft::<Single>(format, basic, round, sources),
        Kind::BF16 => soft::<BFloat>(format, basic, round, sources),
        _ => soft::<Half>(format, basic, round, sources),
    };
    match format.kind {
        _ if !format.is_nan(result) => result,
        Kind::F64 => nan_f64(basic, sources),
        _ => format.nan(),
    }
}

fn soft<F: Float>(format: Format, basic: Basic, round: Round, sources: [u64; 3]) -> u64 {
    let [a, b, c] = sources.map(|bits| F::from_bits(bits.into()));
    let result = match basic {
        Basic::Add => a.add_r(b, round),
        Basic::Sub => a.sub_r(b, round),
        Basic::Mul => a.mul_r(b, round),
        Basic::Fma => a.mul_add_r(b, c, round),
        Basic::Div => a.div_r(b, round),
        Basic::Rcp => F::from_bits(format.one.into()).div_r(a, round),
        Basic::Sqrt => return square_root(format, sources[0], round),
    };
    result.value.to_bits() as u64
}

/// `rustc_apfloat` has no root. The nearest one is at most one step from the wanted one, and its
/// square, which is exact in 128 bits, tells on which side it lies.
fn square_root(format: Format, bits: u64, round: Round) -> u64 {
    let exact = |bits| -> Quad {
        Double::from_bits(format.value(bits).to_bits().into()).convert(&mut false).value
    };
    let root = format.round(format.value(bits).sqrt(), NEAREST);
    match ((exact(root) * exact(root)).value.partial_cmp(&exact(bits)), round) {
        (Some(Ordering::Less), Round::TowardPositive) => root + 1,
        (Some(Ordering::Greater), Round::TowardZero | Round::TowardNegative) => root - 1,
        _ => root,
    }
}
