//! Moves, logic, shifts and fields of bits.

use super::decoded::{Decoded, binary, ternary, unary};
use super::int::Int;
use super::words::Words;

/// What a search gives if it finds no bit.
const NOT_FOUND: u64 = u32::MAX as u64;

pub fn decode(opcode: &str, words: &mut Words) -> Option<Decoded> {
    let word = words.next_type()?;
    rearrange(opcode, word, words).map(Decoded::bitwise).or_else(|| count(opcode, word, words))
}

/// The instructions that make each bit from few others.
fn rearrange(opcode: &str, word: &str, words: &mut Words) -> Option<Decoded> {
    let int = Int::register(word)?;
    let Int { width, mask, .. } = int;
    // Of a position or a length, the 32-bit `bfe` and `bfi` read only the low byte.
    let field = move |operand: u64| operand as u32 & if width == 32 { 0xff } else { u32::MAX };
    let is_untyped = Int::untyped(word).is_some();
    let is_logical = is_untyped || word == "pred";
    Some(match (opcode, word) {
        ("mov", _) => unary(move |a| int.wrap(a)),
        ("selp", _) if word != "pred" => {
            ternary(move |a, b, c| int.wrap(if c & 1 == 1 { a } else { b }))
        }
        ("and", _) if is_logical => binary(move |a, b| a & b & mask),
        ("or", _) if is_logical => binary(move |a, b| (a | b) & mask),
        ("xor", _) if is_logical => binary(move |a, b| (a ^ b) & mask),
        ("not", _) if is_logical => unary(move |a| !a & mask),
        ("lop3", "b32") => Decoded::new(4, look_up),
        ("shl", _) if is_untyped => binary(move |a, b| left(a, b as u32) & mask),
        ("shr", "s16" | "s32" | "s64") => {
            binary(move |a, b| (int.wrap(a) as i64 >> (b as u32).min(63)) as u64)
        }
        ("shr", "b16" | "b32" | "b64" | "u16" | "u32" | "u64") => {
            binary(move |a, b| (a & mask).checked_shr(b as u32).unwrap_or(0))
        }
        ("shf", "b32") => {
            let (is_left, clamps) = (words.one_of(&["l", "r"])? == "l", words.clamps()?);
            ternary(move |a, b, c| {
                let by = limit(c, clamps);
                (b << 32 | a & mask) >> (if is_left { 32 - by } else { by }) & mask
            })
        }
        ("prmt", "b32") => match words.parse(selectors) {
            Some(selectors) => ternary(move |a, b, c| permute(a, b, selectors[c as usize % 4])),
            None => ternary(permute),
        },
        ("brev", "b32" | "b64") => unary(move |a| a.reverse_bits() >> (64 - width)),
        ("bfe", "u32" | "s32" | "u64" | "s64") => {
            ternary(move |a, start, length| extract(int, a, field(start), field(length)))
        }
        ("bfi", "b32" | "b64") => Decoded::new(4, move |a, b, start, length| {
            let place = left(ones(field(length)), field(start));
            (left(a, field(start)) & place | b & !place) & mask
        }),
        ("szext", "u32" | "s32") => {
            let clamps = words.clamps()?;
            binary(move |a, length| extract(int, a, 0, limit(length, clamps)))
        }
        _ => return None,
    })
}

/// The instructions in which one bit of a source can change many of the result.
fn count(opcode: &str, word: &str, words: &mut Words) -> Option<Decoded> {
    let int = Int::register(word)?;
    let Int { width, mask, .. } = int;
    Some(match (opcode, word) {
        ("cnot", "b16" | "b32" | "b64") => unary(move |a| u64::from(a & mask == 0)),
        ("popc", "b32" | "b64") => unary(move |a| (a & mask).count_ones().into()),
        ("clz", "b32" | "b64") => unary(move |a| ((a & mask).leading_zeros() + width - 64).into()),
        ("bfind", "u32" | "s32" | "u64" | "s64") => {
            let gives_shift = words.take("shiftamt");
            unary(move |a| {
                let magnitude = if int.value(a) < 0 { !a } else { a } & mask;
                let result = |top| u64::from(if gives_shift { width - 1 - top } else { top });
                magnitude.checked_ilog2().map_or(NOT_FOUND, result)
            })
        }
        ("fns", "b32") => ternary(|a, base, offset| nth_set(a as u32, base as u32, offset as i32)),
        ("bmsk", "b32") => {
            let clamps = words.clamps()?;
            binary(move |start, length| ones(limit(length, clamps)) << limit(start, clamps) & mask)
        }
        _ => return None,
    })
}

fn left(bits: u64, by: u32) -> u64 {
    bits.checked_shl(by).unwrap_or(0)
}

fn ones(count: u32) -> u64 {
    !left(u64::MAX, count)
}

/// A count of bits under `.clamp` or `.wrap`.
fn limit(count: u64, clamps: bool) -> u32 {
    if clamps { (count as u32).min(32) } else { count as u32 % 32 }
}

fn extract(int: Int, bits: u64, start: u32, length: u32) -> u64 {
    if length == 0 {
        return 0;
    }
    Int::new(length.min(64), int.is_signed()).wrap((int.value(bits) >> start.min(64)) as u64)
}

/// Bit `4a + 2b + c` of `table`, in each position.
fn look_up(a: u64, b: u64, c: u64, table: u64) -> u64 {
    let entry = |index: u32| (table >> index & 1).wrapping_neg();
    let choose = |by: u64, set: u64, clear: u64| by & set | !by & clear;
    let by_c = |index| choose(c, entry(index + 1), entry(index));
    choose(a, choose(b, by_c(6), by_c(4)), choose(b, by_c(2), by_c(0))) & Int::U32.mask
}

/// The plain selectors that stand for a mode of `prmt`, by the two low bits of its own.
fn selectors(mode: &str) -> Option<[u64; 4]> {
    Some(match mode {
        "f4e" => [0x3210, 0x4321, 0x5432, 0x6543],
        "b4e" => [0x5670, 0x6701, 0x7012, 0x0123],
        "rc8" => [0x0000, 0x1111, 0x2222, 0x3333],
        "ecl" => [0x3210, 0x3211, 0x3222, 0x3333],
        "ecr" => [0x0000, 0x1110, 0x2210, 0x3210],
        "rc16" => [0x1010, 0x3232, 0x1010, 0x3232],
        _ => return None,
    })
}

fn permute(a: u64, b: u64, selector: u64) -> u64 {
    let bytes = (b << 32 | a & Int::U32.mask).to_le_bytes();
    let pick = |shift: u32| {
        let byte = bytes[(selector >> shift) as usize % 8];
        if selector >> shift & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }
    };
    u32::from_le_bytes([0, 4, 8, 12].map(pick)).into()
}

/// The position of the set bit that is number `offset` from `base`, upward or downward.
fn nth_set(bits: u32, base: u32, offset: i32) -> u64 {
    if base > 31 {
        return NOT_FOUND;
    }
    let is_set = |position: &u32| bits >> position & 1 == 1;
    let skipped = offset.unsigned_abs().saturating_sub(1) as usize;
    let found = match offset {
        0 => Some(base).filter(is_set),
        1.. => (base..32).filter(is_set).nth(skipped),
        _ => (0..=base).rev().filter(is_set).nth(skipped),
    };
    found.map_or(NOT_FOUND, u64::from)
}
