//! The instructions that only compute. A register may hold stray bits above its type's.

use super::memory::Memory;
use super::mnemonic::Mnemonic;
use crate::number::{Format, Kind};
use std::cmp::Ordering::{self, Equal, Greater, Less};

/// An instruction's result, from its source registers as they stand.
pub type Formula = Box<dyn Fn([u128; 4]) -> u128 + Send + Sync>;

/// A formula that is still to be given the instruction's type.
type Step = fn(Format, [u128; 4]) -> u128;

/// `None` if the machine does not know the instruction.
pub fn formula(mnemonic: &Mnemonic) -> Option<Formula> {
    let format = mnemonic.format;
    if mnemonic.find(&["ftz", "sat", "approx", "rz", "rm", "rp", "f16x2", "bf16x2"]).is_some() {
        return None;
    }
    Some(match mnemonic.opcode() {
        "mov" => Box::new(move |[a, ..]| format.wrap(a)),
        "selp" => Box::new(move |[a, b, c, _]| format.wrap(if c & 1 == 1 { a } else { b })),
        "setp" => comparison(mnemonic)?,
        "cvt" => conversion(mnemonic)?,
        "isspacep" => {
            let memory = mnemonic.memory();
            Box::new(move |[a, ..]| (Memory::of(a as u64) == memory).into())
        }
        "cvta" => {
            let base = mnemonic.memory()?.base();
            let shift = if mnemonic.has("to") { base.wrapping_neg() } else { base };
            Box::new(move |[a, ..]| (a as u64).wrapping_add(shift).into())
        }
        _ if format.is_float() => {
            let step = float_step(mnemonic.opcode())?;
            Box::new(move |sources| step(format, sources))
        }
        _ => {
            let step = integer_step(mnemonic)?;
            let bits = if mnemonic.has("wide") { 2 * format.bits } else { format.bits };
            let result = Format { bits, ..format };
            Box::new(move |[a, b, c, d]| result.wrap(step(format, [format.wrap(a), b, c, d])))
        }
    })
}

fn float_step(opcode: &str) -> Option<Step> {
    Some(match opcode {
        "add" => |format, [a, b, ..]| format.compute(a, b, |x, y| x + y),
        "sub" => |format, [a, b, ..]| format.compute(a, b, |x, y| x - y),
        "mul" => |format, [a, b, ..]| format.compute(a, b, |x, y| x * y),
        "div" => |format, [a, b, ..]| format.compute(a, b, |x, y| x / y),
        "neg" => |format, [a, ..]| a ^ format.sign_bit(),
        "abs" => |format, [a, ..]| a & !format.sign_bit(),
        "fma" => |format, [a, b, c, _]| {
            let [x, y, z] = [a, b, c].map(|bits| format.decode(bits));
            format.encode(match format.bits {
                64 => x.mul_add(y, z),
                _ => (x as f32).mul_add(y as f32, z as f32).into(),
            })
        },
        _ => return None,
    })
}

/// The first source is wrapped to the instruction's type, so a signed one is sign-extended.
fn integer_step(mnemonic: &Mnemonic) -> Option<Step> {
    fn product(format: Format, a: u128, b: u128) -> u128 {
        a.wrapping_mul(format.wrap(b))
    }
    Some(match mnemonic.opcode() {
        "add" => |_, [a, b, ..]| a.wrapping_add(b),
        "sub" => |_, [a, b, ..]| a.wrapping_sub(b),
        "mul" if mnemonic.has("hi") => |format, [a, b, ..]| product(format, a, b) >> format.bits,
        "mul" => |format, [a, b, ..]| product(format, a, b),
        "mad" if !mnemonic.has("hi") => {
            |format, [a, b, c, _]| product(format, a, b).wrapping_add(c)
        }
        "div" => |format, [a, b, ..]| {
            (a as i128).checked_div(format.wrap(b) as i128).unwrap_or(-1).cast_unsigned()
        },
        "rem" => |format, [a, b, ..]| {
            (a as i128).checked_rem(format.wrap(b) as i128).unwrap_or(-1).cast_unsigned()
        },
        "neg" => |_, [a, ..]| a.wrapping_neg(),
        "abs" => |_, [a, ..]| a.cast_signed().unsigned_abs(),
        "min" => |format, [a, b, ..]| extreme(format, a, b, Less),
        "max" => |format, [a, b, ..]| extreme(format, a, b, Greater),
        "and" => |_, [a, b, ..]| a & b,
        "or" => |_, [a, b, ..]| a | b,
        "xor" => |_, [a, b, ..]| a ^ b,
        "not" => |_, [a, ..]| !a,
        "shl" => |format, [a, b, ..]| a << (b as u32).min(format.bits),
        "shr" => |format, [a, b, ..]| a >> (b as u32).min(format.bits),
        "shf" => match (mnemonic.has("l"), mnemonic.has("wrap")) {
            (true, true) => |_, [a, b, c, _]| (b << 32 | a) << (c % 32) >> 32,
            (true, false) => |_, [a, b, c, _]| (b << 32 | a) << (c as u32).min(32) >> 32,
            (false, true) => |_, [a, b, c, _]| (b << 32 | a) >> (c % 32),
            (false, false) => |_, [a, b, c, _]| (b << 32 | a) >> (c as u32).min(32),
        },
        "bfe" => |format, [a, start, length, _]| match u32::from(length as u8).min(format.bits) {
            0 => 0,
            bits => Format { bits, ..format }.wrap(a >> u32::from(start as u8).min(format.bits)),
        },
        "bfi" => |_, [field, into, start, length]| {
            let (start, length) = ((start as u8).min(64), (length as u8).min(64));
            let mask = !(!0 << length) << start;
            into & !mask | field << start & mask
        },
        "bfind" if mnemonic.format.kind == Kind::Unsigned => match mnemonic.has("shiftamt") {
            true => |format, [a, ..]| a.checked_ilog2().map_or(!0, |n| format.bits - 1 - n).into(),
            false => |_, [a, ..]| a.checked_ilog2().unwrap_or(!0).into(),
        },
        "clz" => |format, [a, ..]| (a.leading_zeros() - (128 - format.bits)).into(),
        "popc" => |_, [a, ..]| a.count_ones().into(),
        "brev" => |format, [a, ..]| a.reverse_bits() >> (128 - format.bits),
        "prmt" if mnemonic.text == "prmt.b32" => |_, [a, b, selectors, _]| {
            let byte = |selector: u128| {
                let byte = (b << 32 | a).to_le_bytes()[selector as usize & 7];
                if selector & 8 == 0 { byte } else { (byte.cast_signed() >> 7).cast_unsigned() }
            };
            u32::from_le_bytes([0, 4, 8, 12].map(|shift| byte(selectors >> shift))).into()
        },
        _ => return None,
    })
}

fn extreme(format: Format, a: u128, b: u128, wins: Ordering) -> u128 {
    if format.compare(b, a) == Some(wins) { b } else { a }
}

fn conversion(mnemonic: &Mnemonic) -> Option<Formula> {
    let (to, from) = (mnemonic.format, mnemonic.formats().nth(1)?);
    Some(match (from.is_float(), to.is_float()) {
        (false, false) => Box::new(move |[a, ..]| to.wrap(from.wrap(a))),
        (false, true) if to.bits == 32 => {
            Box::new(move |[a, ..]| (from.wrap(a).cast_signed() as f32).to_bits().into())
        }
        (false, true) => Box::new(move |[a, ..]| to.encode(from.wrap(a).cast_signed() as f64)),
        (true, true) if to != from => Box::new(move |[a, ..]| to.encode(from.decode(a))),
        _ => return None,
    })
}

fn comparison(mnemonic: &Mnemonic) -> Option<Formula> {
    let (format, test) = (mnemonic.format, mnemonic.text.split('.').nth(1)?);
    let if_unordered = test.ends_with('u') || test == "nan";
    let holds: fn(Ordering) -> bool = match test.trim_end_matches('u') {
        "eq" => |order| order == Equal,
        "ne" => |order| order != Equal,
        "lt" | "lo" => |order| order == Less,
        "le" | "ls" => |order| order != Greater,
        "gt" | "hi" => |order| order == Greater,
        "ge" | "hs" => |order| order != Less,
        "nan" => |_| false,
        "num" => |_| true,
        _ => return None,
    };
    let combine: fn(bool, bool) -> bool = match mnemonic.find(&["and", "or", "xor"]) {
        Some("and") => |own, other| own & other,
        Some("or") => |own, other| own | other,
        Some(_) => |own, other| own ^ other,
        None => |own, _| own,
    };
    Some(Box::new(move |[a, b, c, _]| {
        combine(format.compare(a, b).map_or(if_unordered, holds), c & 1 == 1).into()
    }))
}

/// What an `atom`, `red` or `redux` makes of the old value, its two operands, and 1 if the memory
/// is global.
pub fn atomic(mnemonic: &Mnemonic) -> Option<Formula> {
    let format = mnemonic.format;
    let names = ["add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"];
    let step: Step = match mnemonic.find(&names)? {
        "add" if mnemonic.has("f32") => |format, [old, b, _, is_global]| {
            let flushes = |bits| is_global == 1 && bits & 0x7f80_0000 == 0;
            let flush = |bits: u128| if flushes(bits) { bits & 1 << 31 } else { bits };
            flush(format.compute(flush(old), flush(b), |x, y| x + y))
        },
        "add" if format.is_float() => |format, [old, b, ..]| format.compute(old, b, |x, y| x + y),
        "add" => |_, [old, b, ..]| old.wrapping_add(b),
        "min" => |format, [old, b, ..]| extreme(format, old, b, Less),
        "max" => |format, [old, b, ..]| extreme(format, old, b, Greater),
        "and" => |_, [old, b, ..]| old & b,
        "or" => |_, [old, b, ..]| old | b,
        "xor" => |_, [old, b, ..]| old ^ b,
        "inc" => |_, [old, b, ..]| if old >= b { 0 } else { old + 1 },
        "dec" => |_, [old, b, ..]| if old == 0 || old > b { b } else { old - 1 },
        "exch" => |_, [_, b, ..]| b,
        _ => |_, [old, expected, new, _]| if old == expected { new } else { old },
    };
    Some(Box::new(move |[old, b, c, is_global]| {
        format.wrap(step(format, [format.wrap(old), format.wrap(b), c, is_global]))
    }))
}
