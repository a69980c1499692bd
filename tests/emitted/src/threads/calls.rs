//! The calls that threads make in a [`Contention`](super::contention::Contention) test.

use crate::case::{Method, Op, Type};
use crate::matrix::reference::{Input, new_value};
use crate::number::Format;

/// One operation on `cell` with the operand `x`, in Rust or C++.
#[derive(Clone, Copy)]
pub struct Call {
    pub ty: &'static str,
    pub op: Op,
    pub text: &'static str,
    pub space: &'static str,
    pub operands: Operands,
    /// How many adjacent cells the call adds to. Every second cell gets `2 * x`.
    pub width: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operands {
    /// Values whose sums neither wrap nor round, however they are grouped.
    Ordinary,
    /// Subnormals, whose sums are exact too, but which the `f32` instruction would flush to zero.
    Subnormal,
    /// Values under 2^-101 whose sums round, so only adding them one by one gives the right
    /// results.
    Tiny,
}

impl Call {
    pub const fn new(ty: &'static str, op: Op, text: &'static str) -> Self {
        Self { ty, op, text, space: "Generic", operands: Operands::Ordinary, width: 1 }
    }

    pub const fn with(self, operands: Operands) -> Self {
        Self { operands, ..self }
    }

    /// The name of its kernel.
    pub fn name(self) -> String {
        let name = format!("{} {} {} {}", self.ty, self.text, self.space, self.operands as u8);
        name.replace(|letter: char| !letter.is_alphanumeric(), "_")
    }

    pub fn format(self) -> Format {
        Type(self.ty).format()
    }

    pub fn fetches(self) -> bool {
        !self.text.contains("store_")
    }

    pub fn apply(self, old: u128, x: u128) -> u128 {
        let method = Method { op: self.op, ty: Type(self.ty), fetches: true, contended: true };
        new_value(method, Input { old, x, y: 0 })
    }

    pub fn operand(self, random: &mut fastrand::Rng) -> u128 {
        let (format, count) = (self.format(), random.u128(1..=3));
        match (self.operands, self.op) {
            (Operands::Subnormal, _) => count,
            (Operands::Tiny, _) => format.encode(1e-31 * (0.5 + random.f64())),
            (_, Op::Add | Op::Sub) if format.is_float() => format.encode(count as f64),
            // Make every 32-bit word of a wide value nonzero, as each word is shuffled separately.
            (_, Op::Add | Op::Sub) => format.wrap(count * 0x4_0000_0003_0000_0002_0000_0001),
            _ if format.is_float() => format.encode(random.i32(-999..999).into()),
            (_, Op::Or) => format.wrap(1 << random.u32(..format.bits)),
            _ => format.wrap(random.u128(..)),
        }
    }
}
