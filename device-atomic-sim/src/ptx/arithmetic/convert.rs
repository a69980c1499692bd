//! `cvt`.

use super::decoded::{Decoded, Shared, binary, unary};
use super::format::{Format, Kind};
use super::int::Int;
use super::words::Words;
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, Round};

const NEAREST: Round = Round::NearestTiesToEven;

pub fn decode(opcode: &str, words: &mut Words) -> Option<Decoded> {
    if opcode != "cvt" {
        return None;
    }
    if words.take("pack") {
        return pack(words);
    }
    let (to, from) = (words.next_type()?, words.next_type()?);
    match (Int::stored(to), Int::stored(from)) {
        (Some(to), Some(from)) if words.take("sat") => {
            Some(unary(move |a| to.saturate(from.value(a))))
        }
        (Some(to), Some(from)) => Some(unary(move |a| to.wrap(from.wrap(a))).bitwise()),
        (Some(to), None) => float_to_int(to, Format::named(from)?, words),
        (None, Some(from)) => int_to_float(Format::named(to)?, from, words),
        (None, None) if (to, from) == ("tf32", "f32") => to_tf32(words),
        (None, None) => match (Format::named(to), Format::named(from)) {
            (Some(to), Some(from)) => Some(unary(between_floats(to, from, false, words)?)),
            _ => to_pair(to, from, words),
        },
    }
}

/// `cvt.pack` saturates two integers, and shifts them into the third.
fn pack(words: &mut Words) -> Option<Decoded> {
    words.require("sat")?;
    let to = words.parse(|word| match word {
        "u2" | "s2" => Some(Int::new(2, word == "s2")),
        "u4" | "s4" => Some(Int::new(4, word == "s4")),
        _ => Int::stored(word).filter(|int| int.width <= 16),
    })?;
    words.require("s32")?;
    let sources = if to.width == 16 { 2 } else { words.require("b32").map(|()| 3)? };
    let narrow = move |bits| to.saturate(Int::S32.value(bits)) & to.mask;
    Some(Decoded::new(sources, move |a, b, c, _| {
        Int::U32.wrap((c << to.width | narrow(a)) << to.width | narrow(b))
    }))
}

fn to_whole(round: Round) -> fn(f64) -> f64 {
    match round {
        Round::TowardZero => f64::trunc,
        Round::TowardNegative => f64::floor,
        Round::TowardPositive => f64::ceil,
        _ => f64::round_ties_even,
    }
}

fn float_to_int(to: Int, from: Format, words: &mut Words) -> Option<Decoded> {
    let whole = to_whole(words.integer_rounding()?);
    let flushes = from.kind == Kind::F32 && words.take("ftz");
    // It saturates with or without this.
    words.take("sat");
    let of_nan = if to.width == 64 || from.width == 64 { to.wrap(1 << (to.width - 1)) } else { 0 };
    Some(unary(move |a| match whole(from.value(from.read(a, flushes))) {
        value if value.is_nan() => of_nan,
        value if to.is_signed() => to.saturate((value as i64).into()),
        value => (value as u64).min(to.mask),
    }))
}

fn int_to_float(to: Format, from: Int, words: &mut Words) -> Option<Decoded> {
    fn soft<F: Float>(value: i128, round: Round) -> u64 {
        F::from_i128_r(value, round).value.to_bits() as u64
    }
    let round = words.rounding()?;
    // No whole number is subnormal.
    let _flushes = to.kind == Kind::F32 && words.take("ftz");
    if to.kind != Kind::BF16 && words.take("sat") {
        return Some(unary(move |a| if from.value(a) > 0 { to.one } else { 0 }));
    }
    let fits_i64 = from.is_signed() || from.width < 64;
    Some(match (to.kind, round, fits_i64) {
        (Kind::F32, NEAREST, true) => unary(move |a| (from.wrap(a) as i64 as f32).to_bits().into()),
        (Kind::F32, NEAREST, false) => unary(|a| (a as f32).to_bits().into()),
        (Kind::F64, NEAREST, true) => unary(move |a| (from.wrap(a) as i64 as f64).to_bits()),
        (Kind::F64, NEAREST, false) => unary(|a| (a as f64).to_bits()),
        (Kind::F64, ..) => unary(move |a| soft::<Double>(from.value(a), round)),
        (Kind::F32, ..) => unary(move |a| soft::<Single>(from.value(a), round)),
        (Kind::BF16, ..) => unary(move |a| soft::<BFloat>(from.value(a), round)),
        _ => unary(move |a| soft::<Half>(from.value(a), round)),
    })
}

/// Converts one float, which may be an element of a pair.
fn between_floats(
    to: Format,
    from: Format,
    is_pair: bool,
    words: &mut Words,
) -> Option<impl Fn(u64) -> u64 + Shared + use<>> {
    let whole = if to == from { words.integer_rounding().map(to_whole) } else { None };
    let round = match to == from {
        true => NEAREST,
        false => words.rounding().or((to.width >= from.width).then_some(NEAREST))?,
    };
    let flushes = !is_pair && [to.kind, from.kind].contains(&Kind::F32) && words.take("ftz");
    let saturates = !is_pair && words.take("sat");
    let has_clamps = is_pair || to.width == 16 && from.kind == Kind::F32;
    let rectifies = has_clamps && words.take("relu");
    let stays_finite = has_clamps && words.take("satfinite");
    if to.width == 8 && !(stays_finite && round == NEAREST) {
        return None;
    }
    let limit = if stays_finite { to.value(to.largest()) } else { f64::INFINITY };
    // A card moves these bits with no arithmetic, so a NaN stays as it is.
    let is_copy = (to == from || (to.kind, from.kind) == (Kind::F32, Kind::BF16))
        && to.width >= 32
        && whole.is_none()
        && !flushes;
    // It does not flush on the way to `f16`, which only directed rounding can tell.
    let flushes_source = flushes && from.kind == Kind::F32 && to.kind != Kind::F16;
    Some(move |bits| {
        let mut result = if is_copy {
            from.read(bits, false) << (to.width - from.width)
        } else if from.is_nan(bits) {
            convert_nan(to, from, if flushes_source { from.nan() } else { bits })
        } else {
            let value = from.value(from.read(bits, flushes_source));
            let value = whole.map_or(value, |whole| whole(value)).max(-limit).min(limit);
            to.read(to.round(value, round), flushes && to.kind == Kind::F32)
        };
        if saturates {
            result = to.saturate(result);
        }
        if rectifies { to.rectify(result) } else { result }
    })
}

/// A conversion from or to `f64` keeps the sign and the top of the payload.
fn convert_nan(to: Format, from: Format, bits: u64) -> u64 {
    if to.width < 64 && from.width < 64 {
        return to.nan();
    }
    let fraction = |format: Format| format.least_normal.trailing_zeros();
    let payload = bits << (64 - fraction(from)) >> (64 - fraction(to));
    let sign = if bits & from.sign == 0 { 0 } else { to.sign };
    sign | to.infinity | to.quiet_bit() | payload
}

fn to_pair(to: &str, from: &str, words: &mut Words) -> Option<Decoded> {
    let element = |word| match word {
        "e4m3x2" => Some(Format::E4M3),
        "e5m2x2" => Some(Format::E5M2),
        _ => Format::or_pair(word).and_then(|(format, is_pair)| is_pair.then_some(format)),
    };
    let to = element(to)?;
    if from == "f32" {
        let one = between_floats(to, Format::F32, true, words)?;
        return Some(binary(move |a, b| one(a) << to.width | one(b)));
    }
    let from = element(from)?;
    let (Kind::F16, 8) =
        (if to.width == 8 { (from.kind, to.width) } else { (to.kind, from.width) })
    else {
        return None;
    };
    let one = between_floats(to, from, true, words)?;
    Some(unary(move |a| one(a >> from.width) << to.width | one(a)))
}

/// A `tf32` is an `f32` whose 13 low bits do not count.
fn to_tf32(words: &mut Words) -> Option<Decoded> {
    const STEP: u64 = 1 << 13;
    const F32: Format = Format::F32;
    let mode = words.one_of(&["rna", "rn", "rz"])?;
    let (if_even, if_odd) = match mode {
        "rna" => (STEP / 2, STEP / 2),
        "rn" => (STEP / 2 - 1, STEP / 2),
        _ => (0, 0),
    };
    let back = if words.take("satfinite") { STEP } else { 0 };
    let is_away = mode == "rna";
    let rectifies = !is_away && words.take("relu");
    Some(unary(move |a| {
        if F32.is_nan(a) {
            // `.rna` is integer arithmetic, which cuts a NaN short and may leave a number.
            return if is_away { F32.read(a, false) - back } else { F32.nan() } & !(STEP - 1);
        }
        let raised = F32.magnitude(a) + if a & STEP == 0 { if_even } else { if_odd };
        let result = a & F32.sign | (raised & !(STEP - 1)).min(F32.infinity - back);
        if rectifies { F32.rectify(result) } else { result }
    }))
}
