//! Edge and seeded random operands.
//!
//! The recorded digests depend on every bit of these, so the generator is here and not a library's,
//! whose stream may change between versions.

use crate::form::Case;
use device_atomic_sim::ptx::arithmetic::type_size;

/// `count` cases. The first ones pair every edge of the first source with every edge of the second.
/// The bits above each type are random, as the interpreter must ignore them.
pub fn cases(sources: &[String], count: usize) -> Vec<Case> {
    let kinds: Vec<_> = sources.iter().map(|source| Kind::new(source)).collect();
    let mut random = Random(0);
    let case = |index: usize| {
        let mut case = [0; 4];
        for (value, kind) in case.iter_mut().zip(&kinds) {
            *value = kind.draw(&mut random);
        }
        let (first, second) = (&kinds[0], kinds.get(1).map_or(&[0][..], |kind| &kind.edges));
        if let Some(&edge) = second.get(index / first.edges.len()) {
            (case[0], case[1]) = (first.edges[index % first.edges.len()], edge);
        } else if sources.get(1) == Some(&sources[0]) && random.below(8) == 0 {
            // Near neighbours, of either sign, cancel or tie.
            case[1] = case[0] ^ random.below(4) ^ random.below(2) << (first.width - 1);
        }
        for (value, kind) in case.iter_mut().zip(&kinds) {
            *value = *value & ones(kind.width) | random.next() & !ones(kind.width);
        }
        case
    };
    (0..count).map(case).collect()
}

/// The finalizer of SplitMix64.
pub fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// The width of a float type's elements, and of their fractions.
pub fn float_layout(word: &str) -> Option<(u32, u32)> {
    Some(match word.trim_end_matches("x2") {
        "e4m3" => (8, 3),
        "e5m2" => (8, 2),
        "f16" => (16, 10),
        "bf16" => (16, 7),
        "f32" => (32, 23),
        "f64" => (64, 52),
        _ => return None,
    })
}

pub fn ones(count: u32) -> u64 {
    !u64::MAX.checked_shl(count).unwrap_or(0)
}

struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        mix(self.0)
    }

    fn below(&mut self, limit: u64) -> u64 {
        self.next() % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }

    /// Bits that end in a run, so that rounding meets ties and carries.
    fn runs(&mut self, width: u32) -> u64 {
        let (head, tail) = (self.next(), ones(self.below(u64::from(width) + 1) as u32));
        let half = tail - tail / 2;
        let end = self.pick(&[0, tail, half, half + 1, tail / 2]);
        (self.pick(&[head, head, 0, u64::MAX]) & !tail | end) & ones(width)
    }
}

struct Kind {
    width: u32,
    edges: Vec<u64>,
    shape: Shape,
}

#[derive(Clone, Copy)]
enum Shape {
    OnlyEdges,
    Integer { width: u32 },
    Float { width: u32, fraction: u32 },
}

impl Kind {
    fn new(word: &str) -> Self {
        let listed = |width, edges| Self { width, edges, shape: Shape::OnlyEdges };
        if let Some(digits) = word.strip_prefix("0x") {
            return listed(64, Vec::from_iter(u64::from_str_radix(digits, 16)));
        }
        let width = match word {
            "pred" | "carry" => return listed(1, vec![0, 1]),
            "lane" => return listed(32, (0..32).collect()),
            "offset" => return listed(32, (-34..=34).map(|offset: i64| offset as u64).collect()),
            "count" => {
                let large = [127, 128, 255, 256, 257, 264, 1 << 16, 1 << 31, ones(32)];
                return listed(32, (0..67).chain(large).collect());
            }
            _ => 8 * type_size(word).expect("a type") as u32,
        };
        let element = if word.ends_with("x2") { width / 2 } else { width };
        let (mut edges, shape) = match float_layout(word) {
            Some((width, fraction)) => {
                (float_edges(width, fraction), Shape::Float { width, fraction })
            }
            None => (integer_edges(element), Shape::Integer { width: element }),
        };
        if element < width {
            let pairs = edges.iter().zip(edges.iter().rev());
            edges = pairs.map(|(low, high)| high << element | low).collect();
        }
        Self { width, edges, shape }
    }

    fn draw(&self, random: &mut Random) -> u64 {
        let width = match (self.shape, random.below(4)) {
            (Shape::OnlyEdges, _) | (_, 0) => return random.pick(&self.edges),
            (_, 1) => return random.next(),
            (Shape::Integer { width } | Shape::Float { width, .. }, _) => width,
        };
        let mut element = || match self.shape {
            Shape::Float { fraction, .. } => float(width, fraction, random),
            _ => {
                let magnitude = random.runs(width) >> random.below(width.into());
                random.pick(&[magnitude, magnitude.wrapping_neg()]) & ones(width)
            }
        };
        (0..self.width / width).map(|index| element() << (index * width)).sum()
    }
}

fn integer_edges(width: u32) -> Vec<u64> {
    let powers = [1, 7, 8, 15, 16, 23, 24, 31, 32, 53, 63].into_iter().filter(|&bit| bit < width);
    let around = |bit: u32| [(1 << bit) - 1, 1 << bit, (1 << bit) + 1, u64::MAX << bit];
    powers.flat_map(around).chain([0, u64::MAX]).map(|edge| edge & ones(width)).collect()
}

fn float_edges(width: u32, fraction: u32) -> Vec<u64> {
    let (sign, normal) = (1 << (width - 1), 1 << fraction);
    let (infinity, one) = (sign - normal, sign / 2 - normal);
    let small = [0, 1, normal / 2, normal - 1, normal, normal + 1, 2 * normal - 1];
    let near_one = [one - normal, one - 2, one - 1, one, one + 1, one + normal / 2, one + normal];
    let large = [one + normal + normal / 4, infinity - normal, infinity - 1, infinity];
    let nans = [infinity + 1, infinity + normal / 2, infinity + normal / 4 + 1, sign - 1];
    [&small[..], &near_one, &large, &nans].concat().iter().flat_map(|&x| [x, x | sign]).collect()
}

fn float(width: u32, fraction: u32, random: &mut Random) -> u64 {
    // Where some integer type or narrower format ends, or turns subnormal.
    const LIMITS: &[i64] =
        &[-1022, -149, -133, -126, -63, -24, -16, -14, -9, -6, 7, 15, 23, 31, 52, 63, 127, 1023];
    let bias = ones(width - fraction - 2) as i64;
    let anywhere = random.below(60) as i64 - 30;
    let limit = random.pick(LIMITS);
    let exponent = random.pick(&[0, anywhere, limit, limit]) + random.below(5) as i64 - 2;
    let exponent = if exponent.abs() > bias + 2 { exponent % bias } else { exponent };
    let field = (exponent + bias).clamp(0, 2 * bias) as u64;
    random.below(2) << (width - 1) | field << fraction | random.runs(fraction)
}
