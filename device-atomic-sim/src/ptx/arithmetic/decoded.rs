//! What a decoder returns.

use super::Formula;
use std::sync::Arc;

/// An instruction whose modifiers are all resolved.
pub struct Decoded {
    pub sources: usize,
    pub formula: Formula,
    pub second: Option<Formula>,
    pub is_bitwise: bool,
}

/// A closure that can go into a [`Formula`].
pub trait Shared: Send + Sync + 'static {}

impl<T: Send + Sync + 'static> Shared for T {}

impl Decoded {
    pub fn new(sources: usize, formula: impl Fn(u64, u64, u64, u64) -> u64 + Shared) -> Self {
        Self { sources, formula: Arc::new(formula), second: None, is_bitwise: false }
    }

    pub fn bitwise(self) -> Self {
        Self { is_bitwise: true, ..self }
    }

    pub fn with_second(self, second: impl Fn(u64, u64, u64, u64) -> u64 + Shared) -> Self {
        Self { second: Some(Arc::new(second)), ..self }
    }

    /// The same on both 16-bit halves of the registers, if `is_pair`.
    pub fn paired_if(self, is_pair: bool) -> Self {
        if !is_pair {
            return self;
        }
        let half = self.formula;
        Self::new(self.sources, move |a, b, c, _| {
            half(a, b, c, 0) & 0xffff | (half(a >> 16, b >> 16, c >> 16, 0) & 0xffff) << 16
        })
    }
}

pub fn unary(formula: impl Fn(u64) -> u64 + Shared) -> Decoded {
    Decoded::new(1, move |a, _, _, _| formula(a))
}

pub fn binary(formula: impl Fn(u64, u64) -> u64 + Shared) -> Decoded {
    Decoded::new(2, move |a, b, _, _| formula(a, b))
}

pub fn ternary(formula: impl Fn(u64, u64, u64) -> u64 + Shared) -> Decoded {
    Decoded::new(3, move |a, b, c, _| formula(a, b, c))
}
