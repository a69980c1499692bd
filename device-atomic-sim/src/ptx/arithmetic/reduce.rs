//! The operations of `atom`, `red` and `redux`.

use super::float::{Basic, compute};
use super::format::Format;
use super::int::Int;
use super::sign::extreme;
use super::words::Words;
use rustc_apfloat::Round;

type Reduction = fn(u64, u64) -> u64;

/// The words that say where and when, and not what. One of each row may be there.
const QUALIFIERS: &[&[&str]] = &[
    &["relaxed", "acquire", "release", "acq_rel"],
    &["cta", "cluster", "gpu", "sys"],
    &["global", "shared", "shared::cta", "shared::cluster"],
    &["v2", "v4", "v8"],
    &["L2::cache_hint"],
    &["async"],
    &["mbarrier::complete_tx::bytes"],
];

pub fn decode(opcode: &str, words: &mut Words, is_global: bool) -> Option<Reduction> {
    match opcode {
        "atom" | "red" => QUALIFIERS.iter().for_each(|row| _ = words.one_of(row)),
        "redux" => words.require("sync")?,
        _ => return None,
    }
    let name = words.one_of(&["add", "min", "max", "inc", "dec", "and", "or", "xor"])?;
    let word = words.next_type()?;
    match word {
        "u32" | "b32" => integer::<32, false>(name, word),
        "s32" => integer::<32, true>(name, word),
        _ if opcode == "redux" => None,
        "u64" | "b64" => integer::<64, false>(name, word),
        "s64" => integer::<64, true>(name, word),
        "f32" if name == "add" && is_global => Some(add_f32::<true>),
        "f32" if name == "add" => Some(add_f32::<false>),
        "f64" if name == "add" && is_global => Some(add_global_f64),
        "f64" if name == "add" => Some(|old, operand| add_f64(operand, old)),
        _ if !words.take("noftz") => None,
        "f16" => halves::<false, 1>(name),
        "f16x2" => halves::<false, 2>(name),
        "bf16" => halves::<true, 1>(name),
        "bf16x2" => halves::<true, 2>(name),
        _ => None,
    }
}

fn integer<const WIDTH: u32, const SIGNED: bool>(name: &str, word: &str) -> Option<Reduction> {
    Some(match (name, word.starts_with('b')) {
        ("and", true) => |a, b| Int::new(WIDTH, SIGNED).wrap(a & b),
        ("or", true) => |a, b| Int::new(WIDTH, SIGNED).wrap(a | b),
        ("xor", true) => |a, b| Int::new(WIDTH, SIGNED).wrap(a ^ b),
        ("add", false) => |a, b| Int::new(WIDTH, SIGNED).wrap(a.wrapping_add(b)),
        ("min", false) => |a, b| Int::new(WIDTH, SIGNED).min(a, b),
        ("max", false) => |a, b| Int::new(WIDTH, SIGNED).max(a, b),
        ("inc", _) if word == "u32" => |old, limit| match old as u32 {
            old if old >= limit as u32 => 0,
            old => (old + 1).into(),
        },
        ("dec", _) if word == "u32" => {
            |old, limit| (old as u32).wrapping_sub(1).min(limit as u32).into()
        }
        _ => return None,
    })
}

fn add_f32<const FLUSHES: bool>(old: u64, operand: u64) -> u64 {
    const F32: Format = Format::F32;
    let read = |bits| f32::from_bits(F32.read(bits, FLUSHES) as u32);
    match read(old) + read(operand) {
        sum if sum.is_nan() => F32.nan(),
        sum => F32.read(sum.to_bits().into(), FLUSHES),
    }
}

/// The adder at global memory passes a signalling NaN on as it is.
fn add_global_f64(old: u64, operand: u64) -> u64 {
    let nan = [operand, old].into_iter().find(|&bits| Format::F64.is_nan(bits));
    nan.unwrap_or_else(|| add_f64(old, operand))
}

fn add_f64(a: u64, b: u64) -> u64 {
    match f64::from_bits(a) + f64::from_bits(b) {
        sum if sum.is_nan() => add(Format::F64, a, b),
        sum => sum.to_bits(),
    }
}

fn add(format: Format, a: u64, b: u64) -> u64 {
    compute(format, Basic::Add, Round::NearestTiesToEven, [a, b, 0])
}

fn halves<const IS_BF16: bool, const COUNT: u32>(name: &str) -> Option<Reduction> {
    Some(match name {
        "add" => |a, b| each::<IS_BF16, COUNT>(a, b, add),
        "min" => |a, b| each::<IS_BF16, COUNT>(a, b, |format, a, b| extreme(format, false, a, b)),
        "max" => |a, b| each::<IS_BF16, COUNT>(a, b, |format, a, b| extreme(format, true, a, b)),
        _ => return None,
    })
}

fn each<const IS_BF16: bool, const COUNT: u32>(
    a: u64,
    b: u64,
    combine: fn(Format, u64, u64) -> u64,
) -> u64 {
    let format = if IS_BF16 { Format::BF16 } else { Format::F16 };
    let half = |shift: u32| combine(format, a >> shift & 0xffff, b >> shift & 0xffff) << shift;
    (0..COUNT).map(|index| half(16 * index)).sum()
}
