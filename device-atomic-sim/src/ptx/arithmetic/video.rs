//! The video instructions, with no selector on any operand.
//!
//! ptxas emulates the scalar ones in 32 bits. Where an intermediate value needs more, a card's
//! result is not the one that PTX defines, so those forms are unknown here.

use super::compare::Relation;
use super::decoded::{Decoded, Shared, binary, ternary};
use super::int::Int;
use super::words::Words;

pub fn decode(opcode: &str, words: &mut Words) -> Option<Decoded> {
    let name = opcode.strip_prefix('v')?;
    let (name, lanes) = match (name.strip_suffix('2'), name.strip_suffix('4')) {
        (Some(name), _) => (name, 2),
        (_, Some(name)) => (name, 4),
        _ => (name, 1),
    };
    let to = if name == "set" { Int::U32 } else { words.parse(Int::word)? };
    let (left, right) = (words.parse(Int::word)?, words.parse(Int::word)?);
    let is_uniform = to == left && (to == right || name == "shr");
    let may_saturate = match (name, lanes) {
        ("set" | "shl", _) => false,
        ("add" | "mad", 1) => is_uniform && to.is_signed(),
        _ => is_uniform || lanes > 1,
    };
    let saturates = may_saturate && words.take("sat");
    let may_compare = lanes == 1 && is_uniform && matches!(name, "min" | "max");
    let shape = Shape { lanes, to, left, right, saturates, may_compare };
    match (name, lanes) {
        ("add", _) => shape.apply(words, |a, b| a + b),
        ("sub", _) => shape.apply(words, |a, b| a - b),
        ("absdiff", _) => shape.apply(words, |a, b| (a - b).abs()),
        ("min", _) => shape.apply(words, i128::min),
        ("max", _) => shape.apply(words, i128::max),
        ("avrg", 2 | 4) => shape.apply(words, |a, b| (a + b + i128::from(a + b >= 0)) >> 1),
        ("set", _) => {
            let relation = words.parse(Relation::ordered)?;
            shape.apply(words, move |a, b| relation.holds(a, b).into())
        }
        ("shl" | "shr", 1) if right == Int::U32 => {
            let (is_left, clamps) = (name == "shl", words.clamps()?);
            shape.apply(words, move |a, b| {
                let by = if clamps { b.min(32) } else { b % 32 };
                if is_left { a << by } else { a >> by }
            })
        }
        ("mad", 1) => Some(shape.multiply_add(words)),
        _ => None,
    }
}

#[derive(Clone, Copy)]
struct Shape {
    lanes: u32,
    to: Int,
    left: Int,
    right: Int,
    saturates: bool,
    /// Whether `.min` or `.max` may follow, with a third source.
    may_compare: bool,
}

impl Shape {
    fn apply(self, words: &mut Words, f: impl Fn(i128, i128) -> i128 + Shared) -> Option<Decoded> {
        let Self { lanes, to, saturates, .. } = self;
        let element = |int: Int| Int::new(32 / lanes, int.is_signed());
        let (part, left, right) = (element(to), element(self.left), element(self.right));
        let lane = move |a, b, index| match f(left.element(a, index), right.element(b, index)) {
            value if saturates => part.value(part.saturate(value)),
            value => value,
        };
        Some(match (words.one_of(&["add", "min", "max"]), lanes) {
            (None, 1) => binary(move |a, b| to.wrap(lane(a, b, 0) as u64)),
            (None, _) => ternary(move |a, b, _| {
                let place = |i| (lane(a, b, i) as u64 & part.mask) << (i * part.width);
                to.wrap((0..lanes).map(place).sum())
            }),
            (Some("add"), _) if lanes == 1 || !saturates => ternary(move |a, b, c| {
                to.wrap(c.wrapping_add((0..lanes).map(|i| lane(a, b, i)).sum::<i128>() as u64))
            }),
            (Some("min"), _) if self.may_compare => {
                ternary(move |a, b, c| to.wrap(lane(a, b, 0).min(to.value(c)) as _))
            }
            (Some("max"), _) if self.may_compare => {
                ternary(move |a, b, c| to.wrap(lane(a, b, 0).max(to.value(c)) as _))
            }
            _ => return None,
        })
    }

    fn multiply_add(self, words: &mut Words) -> Decoded {
        let Self { to, left, right, saturates, .. } = self;
        let plus = i128::from(words.take("po"));
        let scales: &[_] =
            if [to, left, right] == [Int::S32; 3] { &["shr7", "shr15"] } else { &[] };
        let scale = words.one_of(scales).map_or(0, |word| if word == "shr7" { 7 } else { 15 });
        ternary(move |a, b, c| {
            let value = (left.value(a) * right.value(b) + to.value(c) + plus) >> scale;
            to.wrap(if saturates { to.saturate(value) } else { value as u64 })
        })
    }
}
