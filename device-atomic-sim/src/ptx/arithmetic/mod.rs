//! PTX's arithmetic: the instructions whose results depend only on their source operands.
//!
//! A mnemonic is decoded once, into a function of up to four registers. The results have the bits
//! that an sm_90 card gives, NaNs included. The `.approx` and `.full` forms are only close, and a
//! `mul` is never fused with an `add`, as ptxas may do if neither names a mode of rounding.
//!
//! A formula ignores the bits of a source above the width of its type. It sign-extends a signed
//! result to 64 bits, and zero-extends any other. A predicate is 0 or 1.

mod approximate;
mod bits;
mod carry;
mod compare;
mod convert;
mod decoded;
mod float;
mod format;
mod int;
mod integer;
mod reduce;
mod sign;
#[cfg(test)]
mod tests;
mod video;
mod words;

use decoded::Decoded;
use format::Format;
use rustc_apfloat::Round;
use std::sync::Arc;
use words::Words;

/// An instruction's result, from its sources in order. Those that it does not have are 0.
pub type Formula = Arc<dyn Fn(u64, u64, u64, u64) -> u64 + Send + Sync>;

/// One result of a decoded instruction.
#[derive(Clone)]
pub struct Operation {
    /// Computes it.
    pub formula: Formula,
    /// Whether each of its bits comes from few bits of the sources, so that undefined bits can be
    /// followed through it.
    pub is_bitwise: bool,
}

/// The result of `mnemonic`, such as `mad.wide.s32`, with that many source operands.
///
/// `addc`, `subc` and `madc` take the carry flag as one more source. It is `None` if any word of
/// the mnemonic is unknown or out of place, or if the instruction takes another number of sources.
pub fn operation(mnemonic: &str, sources: usize) -> Option<Operation> {
    let Decoded { formula, is_bitwise, .. } = decode(mnemonic, sources)?;
    Some(Operation { formula, is_bitwise })
}

/// The `q` of `setp p|q`, or the flag that a `.cc` instruction leaves. It takes the same operands.
pub fn second_result(mnemonic: &str, sources: usize) -> Option<Operation> {
    Some(Operation { formula: decode(mnemonic, sources)?.second?, is_bitwise: false })
}

/// The bits of `value` in the source type of `mnemonic`. An untyped source takes the IEEE format
/// of its width, and a pair has the value in both halves.
pub fn float_literal(mnemonic: &str, value: f64) -> u64 {
    let words = || mnemonic.rsplit('.');
    let by_width = || match words().find_map(type_size) {
        Some(2) => (Format::F16, false),
        Some(4) => (Format::F32, false),
        _ => (Format::F64, false),
    };
    let (format, is_pair) = words().find_map(Format::or_pair).unwrap_or_else(by_width);
    let bits = format.round(value, Round::NearestTiesToEven);
    if is_pair { bits << format.width | bits } else { bits }
}

/// What an `atom`, `red` or `redux` makes of the old value and the operand, for one register.
///
/// It is `None` for `cas` and `exch`. `add.f32` flushes subnormals only in global memory.
pub fn reduction(mnemonic: &str, is_global: bool) -> Option<fn(u64, u64) -> u64> {
    let (opcode, mut words) = Words::of(mnemonic);
    let reduction = reduce::decode(opcode, &mut words, is_global)?;
    words.is_empty().then_some(reduction)
}

/// The bytes of a type such as `u32` or `f16x2`. A predicate takes one.
pub fn type_size(word: &str) -> Option<usize> {
    Some(match word {
        "pred" | "b8" | "u8" | "s8" | "e4m3" | "e5m2" => 1,
        "b16" | "u16" | "s16" | "f16" | "bf16" | "e4m3x2" | "e5m2x2" => 2,
        "b32" | "u32" | "s32" | "f32" | "tf32" | "f16x2" | "bf16x2" | "u16x2" | "s16x2" => 4,
        "b64" | "u64" | "s64" | "f64" => 8,
        "b128" => 16,
        _ => return None,
    })
}

/// Decodes the instructions of one family. It takes from the words those that it understands.
type Family = fn(&str, &mut Words) -> Option<Decoded>;

const FAMILIES: [Family; 9] = [
    bits::decode,
    integer::decode,
    compare::decode,
    convert::decode,
    float::decode,
    sign::decode,
    carry::decode,
    approximate::decode,
    video::decode,
];

fn decode(mnemonic: &str, sources: usize) -> Option<Decoded> {
    let (opcode, words) = Words::of(mnemonic);
    FAMILIES.iter().find_map(|family| {
        let mut words = words.clone();
        family(opcode, &mut words).filter(|found| words.is_empty() && found.sources == sources)
    })
}
