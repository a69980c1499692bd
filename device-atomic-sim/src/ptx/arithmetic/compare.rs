//! Comparisons, and choices that depend on one.

use super::decoded::{Decoded, Shared, binary, ternary, unary};
use super::format::Format;
use super::int::Int;
use super::words::Words;

/// The outcomes for which a comparison holds, as a set of bits.
#[derive(Clone, Copy)]
pub struct Relation(u8);

const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
const UNORDERED: u8 = 8;

impl Relation {
    /// The six that every number has.
    pub fn ordered(word: &str) -> Option<Self> {
        Some(Self(match word {
            "eq" => EQUAL,
            "ne" => LESS | GREATER,
            "lt" => LESS,
            "le" => LESS | EQUAL,
            "gt" => GREATER,
            "ge" => GREATER | EQUAL,
            _ => return None,
        }))
    }

    fn unsigned(word: &str) -> Option<Self> {
        let aliases = [("lo", "lt"), ("ls", "le"), ("hi", "gt"), ("hs", "ge")];
        Self::ordered(aliases.iter().find(|alias| alias.0 == word).map_or(word, |alias| alias.1))
    }

    fn float(word: &str) -> Option<Self> {
        match (word, word.strip_suffix('u')) {
            ("num", _) => Some(Self(LESS | EQUAL | GREATER)),
            ("nan", _) => Some(Self(UNORDERED)),
            (_, Some(ordered)) => Some(Self(Self::ordered(ordered)?.0 | UNORDERED)),
            _ => Self::ordered(word),
        }
    }

    #[inline]
    pub fn holds<T: Ord>(self, a: T, b: T) -> bool {
        self.0 >> (a.cmp(&b) as i8 + 1) & 1 == 1
    }
}

pub fn decode(opcode: &str, words: &mut Words) -> Option<Decoded> {
    match opcode {
        "setp" => compare(None, words),
        "set" => compare(Some(words.next_type()?), words),
        "slct" => select(words),
        "testp" => classify(words),
        _ => None,
    }
}

/// `set` has the type of its destination, and `setp` has none.
fn compare(destination: Option<&str>, words: &mut Words) -> Option<Decoded> {
    let source = words.next_type()?;
    if let Some((format, is_pair)) = Format::or_pair(source) {
        let relation = words.parse(Relation::float)?;
        let flushes = format.has_modifiers() && words.take("ftz");
        let key = move |bits| format.key(format.read(bits, flushes));
        return deliver(destination, is_pair, words, move |a, b| {
            match format.is_nan(a) || format.is_nan(b) {
                true => relation.0 & UNORDERED != 0,
                false => relation.holds(key(a), key(b)),
            }
        });
    }
    let (int, relation) = match Int::number(source) {
        Some(int) if int.is_signed() => (int, words.parse(Relation::ordered)?),
        Some(int) => (int, words.parse(Relation::unsigned)?),
        None => (Int::untyped(source)?, Relation::ordered(words.one_of(&["eq", "ne"])?)?),
    };
    deliver(destination, false, words, move |a, b| relation.holds(int.key(a), int.key(b)))
}

/// Combines the outcome of `test` with a predicate, if there is one, and gives it its type.
fn deliver(
    destination: Option<&str>,
    is_pair: bool,
    words: &mut Words,
    test: impl Fn(u64, u64) -> bool + Copy + Shared,
) -> Option<Decoded> {
    // Bit `2 * outcome + predicate` of the table is the result.
    let (sources, table) = match words.one_of(&["and", "or", "xor"]) {
        None => (2, 0b1100),
        Some("and") => (3, 0b1000),
        Some("or") => (3, 0b1110),
        Some(_) => (3, 0b0110),
    };
    let combine = move |outcome: bool, c: u64| table >> (2 * u64::from(outcome) + (c & 1)) & 1;
    let first = move |a, b, c, _| combine(test(a, b), c);
    let upper = move |a: u64, b: u64, c, _| combine(test(a >> 16, b >> 16), c);
    let Some(destination) = destination else {
        let decoded = match sources {
            2 => binary(move |a, b| test(a, b).into()),
            _ => Decoded::new(3, first),
        };
        return Some(match is_pair {
            true => decoded.with_second(upper),
            false => decoded.with_second(move |a, b, c, _| combine(!test(a, b), c)),
        });
    };
    let truth = match Format::or_pair(destination) {
        Some((format, are_two)) if are_two == is_pair && format.width <= 32 => format.one,
        _ if is_pair => Int::word(destination).map(|_| 0xffff)?,
        _ => Int::number(destination).filter(|int| int.width <= 32)?.wrap(u64::MAX),
    };
    let int = Int::register(destination)?;
    Some(match is_pair {
        true => Decoded::new(sources, move |a, b, c, d| {
            int.wrap(truth * (first(a, b, c, d) | upper(a, b, c, d) << 16))
        }),
        false => Decoded::new(sources, move |a, b, c, d| truth * first(a, b, c, d)),
    })
}

fn select(words: &mut Words) -> Option<Decoded> {
    let int = Int::register(words.next_type()?).filter(|int| int.width >= 16)?;
    let choose = move |a, b, is_first| int.wrap(if is_first { a } else { b });
    let decoded = match words.next_type()? {
        "s32" => ternary(move |a, b, c| choose(a, b, c as i32 >= 0)),
        "f32" => {
            let flushes = words.take("ftz");
            let read = move |c| f32::from_bits(Format::F32.read(c, flushes) as u32);
            ternary(move |a, b, c| choose(a, b, read(c) >= 0.0))
        }
        _ => return None,
    };
    Some(decoded.bitwise())
}

fn classify(words: &mut Words) -> Option<Decoded> {
    let format = words.parse(Format::named).filter(|format| format.width >= 32)?;
    let Format { infinity, least_normal, .. } = format;
    // PTX counts zero as normal.
    let (magnitudes, or_zero) = words.parse(|word| match word {
        "finite" => Some((0..infinity, false)),
        "infinite" => Some((infinity..infinity + 1, false)),
        "number" => Some((0..infinity + 1, false)),
        "notanumber" => Some((infinity + 1..format.sign, false)),
        "normal" => Some((least_normal..infinity, true)),
        "subnormal" => Some((1..least_normal, false)),
        _ => None,
    })?;
    Some(unary(move |a| {
        let magnitude = format.magnitude(a);
        u64::from(magnitudes.contains(&magnitude) || or_zero && magnitude == 0)
    }))
}
