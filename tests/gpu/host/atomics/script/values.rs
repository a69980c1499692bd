//! The values that scripts use.

use super::action;
use fastrand::Rng;
use gpu_tests::atomics::script::Action;
use operations::{Format, Kind, Op, Precision};

/// The values at which an operation is likeliest to go wrong.
pub fn edges(format: Format) -> Vec<u128> {
    let (mask, top) = (format.mask(), 1 << (format.bits - 1));
    let mut edges = if let Kind::Float(precision) = format.kind {
        let normal = 1 << (precision.digits() - 1);
        // Below 2^-101 the GPU's own f32 add is not exact.
        let [one, infinity, least_exact] =
            [1.0, f64::INFINITY, 2_f64.powi(-101)].map(|value| precision.round(value));
        let sizes = [
            [0, 1, normal - 1, normal, normal + normal / 2],
            [
                least_exact.saturating_sub(normal),
                least_exact.saturating_sub(1),
                least_exact,
                one,
                one + 1,
            ],
            [infinity - 1, infinity, infinity + 1, infinity + normal / 2, top - 1],
        ];
        sizes.as_flattened().iter().flat_map(|&size| [size, size | top]).collect()
    } else {
        let low_half = mask >> (format.bits / 2);
        vec![0, 1, 2, low_half, low_half + 1, top - 1, top, top + 1, mask - 1, mask]
    };
    edges.iter_mut().for_each(|edge| *edge &= mask);
    edges.sort_unstable();
    edges.dedup();
    edges
}

pub fn random(format: Format, rng: &mut Rng) -> u128 {
    rng.u128(..) & format.mask()
}

/// Packs the values of an array into a step's operands.
pub fn pack(format: Format, mut value: impl FnMut() -> u128) -> [u128; 2] {
    [(); 2].map(|()| (0..128).step_by(8 * format.bytes).map(|low| value() << low).sum())
}

/// Picks values for contending threads, such that a lost or repeated step shows in the results.
pub struct ValuePicker {
    format: Format,
    /// The most steps that can reach one cell.
    steps: usize,
    /// Set if the steps add floats.
    sums: Option<Sums>,
    /// A small set of values, so that compare-exchanges often succeed.
    few: [u128; 3],
    /// Whether the first `min`, `max`, `and` or `or` of each lane should change the cell.
    eager: bool,
    edges: Vec<u128>,
}

impl ValuePicker {
    pub fn new(format: Format, mix: &[Action], steps: usize, rng: &mut Rng) -> Self {
        let adds = |&action| matches!(action::op(action), Op::Add | Op::AddFlushing | Op::Sub);
        let flushes = action::op(mix[0]) == Op::AddFlushing;
        let sums = match format.kind {
            Kind::Float(precision) if mix.iter().any(adds) => {
                Some(Sums::new(precision, steps, flushes, rng))
            }
            _ => None,
        };
        let few = [(); 3].map(|()| random(format, rng));
        Self { format, steps, sums, few, eager: rng.bool(), edges: edges(format) }
    }

    /// What a cell starts with.
    pub fn initial(&self, action: Action, rng: &mut Rng) -> u128 {
        let format = self.format;
        let largest = match format.kind {
            Kind::Float(precision) => precision.round(f64::INFINITY),
            Kind::Signed => format.mask() >> 1,
            _ => format.mask(),
        };
        match (&self.sums, action::op(action), format.kind) {
            (Some(sums), ..) => sums.term(rng),
            (_, Op::Min | Op::Minimum, _) if self.eager => largest,
            (_, Op::Max | Op::Maximum, Kind::Float(_)) if self.eager => {
                largest | 1 << (format.bits - 1)
            }
            (_, Op::Max | Op::Maximum, _) if self.eager => !largest & format.mask(),
            (_, Op::Min | Op::Max | Op::Minimum | Op::Maximum, _) => self.any(rng),
            (_, Op::Mul | Op::Div, Kind::Float(precision)) => precision.round(1.0),
            (_, Op::And, _) => format.mask(),
            (_, Op::Or, _) => 0,
            _ => self.few[rng.usize(..3)],
        }
    }

    /// The operands of step `turn`.
    pub fn operands(&self, action: Action, turn: usize, rng: &mut Rng) -> [u128; 2] {
        let format = self.format;
        if let Some(sums) = &self.sums {
            return pack(format, || sums.operand(turn, rng));
        }
        let operand = match (action::op(action), format.kind) {
            (Op::CompareExchange | Op::CompareExchangeWeak, _) => self.few[rng.usize(..3)],
            (Op::And, _) => !self.few_bits(rng) & format.mask(),
            (Op::Or, _) => self.few_bits(rng),
            (Op::Inc | Op::Dec, _) => rng.u128(50..100),
            // No result reveals the order of these steps, so the product must be exact in any
            // order.
            (Op::Mul, Kind::Float(precision)) if !action::returns_old(action) => {
                precision.round(if rng.usize(..self.steps) < 6 { -2.0 } else { -1.0 })
            }
            // Even factors would soon make the product zero.
            (Op::Mul, Kind::Signed | Kind::Unsigned) => random(format, rng) | 1,
            (Op::Mul | Op::Div, Kind::Float(precision)) => {
                precision.round(rng.f64() / 8.0 - 1.0625)
            }
            // Edge values would soon leave every cell at the same extreme.
            (Op::Min | Op::Max | Op::Minimum | Op::Maximum, _) if self.eager => random(format, rng),
            _ => self.any(rng),
        };
        [operand, self.few[rng.usize(..3)]]
    }

    fn any(&self, rng: &mut Rng) -> u128 {
        match rng.u8(..4) {
            0 => self.edges[rng.usize(..self.edges.len())],
            _ => random(self.format, rng),
        }
    }

    /// A mask whose bits are set so rarely that all the steps together do not saturate the cell.
    fn few_bits(&self, rng: &mut Rng) -> u128 {
        let rare = rng.usize(..self.steps) < self.format.bits as usize;
        u128::from(rare) << rng.u32(..self.format.bits) | u128::from(self.eager)
    }
}

/// Multiples of one power of two, small enough that every way to group their sum is exact.
struct Sums {
    precision: Precision,
    unit: f64,
    /// The largest multiple.
    limit: u64,
    /// Only one step in this many may add a nonzero value. It is above 1 only for 16-bit formats.
    period: usize,
    phase: usize,
}

impl Sums {
    fn new(precision: Precision, steps: usize, flushes: bool, rng: &mut Rng) -> Self {
        // The unit is the smallest subnormal, or 1, or one whose multiples lie on both sides of
        // 2^-101.
        let least = precision.widen(1);
        let unit = [least, 1.0, 1.0, 2_f64.powi(-108).max(4.0 * least)]
            [rng.usize(usize::from(flushes)..4)];
        let room = 1_u64 << precision.digits();
        let period = (steps as u64).div_ceil(room - 1) as usize;
        let limit = (room / (steps as u64 + 1)).max(1);
        Self { precision, unit, limit, period, phase: rng.usize(..period) }
    }

    fn term(&self, rng: &mut Rng) -> u128 {
        let multiple = if rng.u8(..16) == 0 { 0 } else { rng.u64(1..=self.limit) };
        self.signed(multiple, rng)
    }

    fn operand(&self, turn: usize, rng: &mut Rng) -> u128 {
        if turn % self.period == self.phase { self.term(rng) } else { self.signed(0, rng) }
    }

    fn signed(&self, multiple: u64, rng: &mut Rng) -> u128 {
        let size = multiple as f64 * self.unit;
        self.precision.round(if rng.bool() { size } else { -size })
    }
}
