//! Relations on a program's instructions.

use super::program::MAX_LEN;
use std::array;
use std::ops::{BitAnd, BitOr};

/// Bit `b` of row `a` says that `a` is related to `b`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Relation([u16; MAX_LEN]);

impl Relation {
    /// The pairs below `len` for which `holds` does.
    pub fn of(len: usize, holds: impl Fn(usize, usize) -> bool) -> Self {
        let row = |a| (0..len).filter(|&b| holds(a, b)).map(|b| 1 << b).sum();
        Self(array::from_fn(|a| if a < len { row(a) } else { 0 }))
    }

    /// Relates each instruction below `len` that `is_in` a set to itself.
    pub fn on(len: usize, is_in: impl Fn(usize) -> bool) -> Self {
        Self(array::from_fn(|a| u16::from(a < len && is_in(a)) << a))
    }

    pub fn has(&self, a: usize, b: usize) -> bool {
        self.0[a] >> b & 1 == 1
    }

    pub fn add(&mut self, a: usize, b: usize) {
        self.0[a] |= 1 << b;
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// One step of this, and then one of `next`.
    pub fn then(self, next: Self) -> Self {
        Self(self.0.map(|mut row| {
            let mut reached = 0;
            while row != 0 {
                reached |= next.0[row.trailing_zeros() as usize];
                row &= row - 1;
            }
            reached
        }))
    }

    pub fn inverse(self) -> Self {
        Self::of(MAX_LEN, |a, b| self.has(b, a))
    }

    /// No step, or one.
    pub fn optional(self) -> Self {
        self | Self::on(MAX_LEN, |_| true)
    }

    /// One step or more.
    pub fn closure(self) -> Self {
        let longer = self | self.then(self);
        if longer == self { self } else { longer.closure() }
    }

    pub fn is_irreflexive(self) -> bool {
        (0..MAX_LEN).all(|a| !self.has(a, a))
    }

    pub fn is_acyclic(self) -> bool {
        self.closure().is_irreflexive()
    }
}

impl BitOr for Relation {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(array::from_fn(|a| self.0[a] | other.0[a]))
    }
}

impl BitAnd for Relation {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(array::from_fn(|a| self.0[a] & other.0[a]))
    }
}
