//! The result that every kernel must give, worked out serially.

use super::rows::{BLOCK, Operation, Row, Stream};
use benches::cells::operand::{TINY, bit, grow, level, random, sign, step};
use benches::cells::stream::{digest, hash, zipf};
use half::f16;

/// What a run leaves behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The digest of the cells.
    pub digest: u64,
    /// The sum of the values that the operations returned, in the rows that use them.
    pub sum: u64,
}

/// One row at one number of addresses.
pub struct Case {
    pub row: &'static Row,
    pub addresses: u32,
    /// The size in 32-bit words of the buffer, which starts as zeros.
    pub words: u32,
    /// Empty, unless the stream is Zipf.
    pub indices: Vec<u32>,
    pub expected: Outcome,
}

impl Case {
    pub fn new(row: &'static Row, addresses: u32, blocks: u32) -> Self {
        let operations = row.operations(addresses);
        let index = |i| match row.stream {
            Stream::Zipf => zipf(i, addresses),
            Stream::Shared => i / BLOCK % blocks * addresses + hash(i) % addresses,
            Stream::Uniform | Stream::Known => hash(i) % addresses,
        };
        let bytes = match row.operation {
            Operation::OrU8 => 1,
            Operation::AddU16 | Operation::AddF16 => 2,
            Operation::AddVector => 16,
            _ => 4,
        };
        let copies = if row.stream == Stream::Shared { blocks } else { 1 };
        let words = (copies * addresses * bytes).div_ceil(4);
        let mut buffer = vec![[0; 4]; words as usize];
        let mut sum = 0;
        for i in 0..operations {
            let cell = &mut buffer.as_flattened_mut()[(index(i) * bytes) as usize..];
            sum += row.operation.apply(cell, i);
        }
        let digests =
            (0..).zip(buffer).map(|(index, word)| digest(index, u32::from_le_bytes(word)));
        let expected = Outcome { digest: digests.fold(0, u64::wrapping_add), sum };
        let indices =
            (0..if row.stream == Stream::Zipf { operations } else { 0 }).map(index).collect();
        Self { row, addresses, words, indices, expected }
    }
}

impl Operation {
    /// Runs operation `i` on the start of `cell`, and returns the result that a thread would use.
    fn apply(self, cell: &mut [u8], i: u32) -> u64 {
        let float = |cell: &mut [u8], f: &dyn Fn(f32) -> f32| {
            change(cell, |old| f(f32::from_le_bytes(old)).to_le_bytes());
        };
        let add = |cell, x: u32| {
            change(cell, |old| u32::from_le_bytes(old).wrapping_add(x).to_le_bytes())
        };
        match self {
            Self::Ticket => return u32::from_le_bytes(add(cell, 1)).into(),
            Self::AddU32 => _ = add(cell, random(i)),
            Self::AddF32 => float(cell, &|old| old + step(i, 0)),
            Self::AddTiny => float(cell, &|old| old + TINY),
            Self::MaxRandom => float(cell, &|old| old.max(level(i))),
            Self::MaxRising => float(cell, &|old| old.max(i as f32)),
            Self::Update => float(cell, &grow),
            Self::OrU8 => cell[0] |= bit(i),
            Self::AddU16 => {
                change(cell, |old| {
                    u16::from_le_bytes(old).wrapping_add(random(i) as u16).to_le_bytes()
                });
            }
            Self::AddF16 => {
                _ = change(cell, |old| (f16::from_le_bytes(old) + sign(i)).to_le_bytes())
            }
            Self::AddVector => {
                for (lane, cell) in (0..4).zip(cell.chunks_mut(4)) {
                    float(cell, &|old| old + step(i, lane));
                }
            }
        }
        0
    }
}

/// Replaces the first `N` bytes with `f` of them, and returns the old ones.
fn change<const N: usize>(cell: &mut [u8], f: impl FnOnce([u8; N]) -> [u8; N]) -> [u8; N] {
    let cell = cell.first_chunk_mut().expect("the buffer holds whole cells");
    std::mem::replace(cell, f(*cell))
}
