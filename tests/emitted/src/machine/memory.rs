//! Address spaces, whose every access is checked against the bounds of one allocation.

use crate::number::Format;
use anyhow::{Context, Result};

/// What unwritten memory and registers hold, and what a shuffle reads from an absent lane.
pub const UNDEFINED: u128 = u128::from_le_bytes([0xcd; 16]);

/// Where memory is. Each kind has its own window of generic addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Global,
    /// Each block has its own, at the same addresses.
    Shared,
    /// The shared memory of another block in the cluster.
    Neighbour,
    /// Each thread has its own, at the same addresses.
    Stack,
}

impl Memory {
    pub const WINDOW: u64 = 1 << 40;

    pub const fn base(self) -> u64 {
        self as u64 * Self::WINDOW
    }

    pub fn of(address: u64) -> Option<Self> {
        let all = [Self::Global, Self::Shared, Self::Neighbour, Self::Stack];
        all.get((address / Self::WINDOW) as usize).copied()
    }
}

#[derive(Clone, Default)]
pub struct Allocation {
    /// Its address is a multiple of this, and of nothing larger.
    pub alignment: usize,
    pub bytes: Vec<u8>,
}

/// The allocations of one window. They lie far apart, so that an overrun hits none.
#[derive(Clone, Default)]
pub struct Arena(Vec<Allocation>);

impl Arena {
    const SPACING: u64 = 1 << 20;

    /// Returns its address within the window.
    pub fn push(&mut self, allocation: Allocation) -> u64 {
        let alignment = allocation.alignment as u64;
        self.0.push(allocation);
        self.0.len() as u64 * Self::SPACING + alignment
    }

    pub fn pop(&mut self) {
        self.0.pop();
    }

    /// Aligns the first allocation, unless that has been done, and returns its address.
    pub fn align_first(&mut self, alignment: usize) -> u64 {
        if self.0[0].alignment == 0 {
            self.0[0].alignment = alignment;
        }
        Self::SPACING + self.0[0].alignment as u64
    }

    pub fn resize_first(&mut self, size: usize) {
        self.0[0].bytes.resize(size, UNDEFINED as u8);
    }

    /// The `size` bytes at `address`, which may be generic.
    #[inline]
    pub fn bytes(&mut self, address: u64, size: usize) -> Result<&mut [u8]> {
        let (index, offset) = (address % Memory::WINDOW / Self::SPACING, address % Self::SPACING);
        let allocation = self.0.get_mut((index as usize).wrapping_sub(1));
        let bytes = allocation.and_then(|Allocation { alignment, bytes }| {
            bytes.get_mut((offset as usize).checked_sub(*alignment)?..)?.get_mut(..size)
        });
        bytes.with_context(|| format!("{size} bytes at {address:#x} are out of bounds"))
    }
}

pub fn decode(bytes: &[u8], format: Format) -> u128 {
    let mut wide = [0; 16];
    wide[..bytes.len()].copy_from_slice(bytes);
    format.wrap(u128::from_le_bytes(wide))
}

pub fn encode(bytes: &mut [u8], value: u128) {
    bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
}
