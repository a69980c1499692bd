//! The streams of indices, and what the cells must hold after each.

use super::files::Files;
use crate::table::count;
use Indices::*;
use benches::cells::operand::{random, unit};
use benches::cells::stream::{hash, zipf};
use rayon::prelude::*;
use std::iter;

pub const UPDATES: u32 = 1 << 26;

#[derive(Clone, Copy)]
enum Indices {
    Uniform,
    /// Zipf's law. Multiplying by an odd number spreads the ranks over the cells.
    Zipf,
    /// The uniform indices in sorted order, so that each cell has one run.
    Sorted,
    /// Uniform, except that one cell gets a quarter of the updates in the second half.
    LateHot,
    BytePairs,
    Words,
    /// An embedding's gradient: runs of 64 adjacent cells, for tokens that follow Zipf's law.
    Embedding,
}

#[derive(Clone, Copy)]
pub struct Row {
    kind: Indices,
    pub cells: u32,
    pub updates: u32,
}

const fn row(kind: Indices, cells: u32) -> Row {
    Row { kind, cells, updates: UPDATES }
}

const fn few(kind: Indices, cells: u32, updates: u32) -> Row {
    Row { kind, cells, updates }
}

pub const ROWS: [Row; 28] = [
    row(Uniform, 1),
    row(Uniform, 256),
    row(Uniform, 4096),
    row(Uniform, 1 << 16),
    row(Uniform, 1 << 18),
    row(Uniform, 1 << 20),
    row(Uniform, 1 << 24),
    row(Uniform, 1 << 26),
    row(Zipf, 256),
    row(Zipf, 1 << 16),
    row(Zipf, 1 << 18),
    row(Zipf, 1 << 20),
    row(Zipf, 1 << 24),
    row(Zipf, 1 << 26),
    row(Sorted, 1 << 16),
    row(LateHot, 1 << 16),
    row(BytePairs, 1 << 16),
    row(Words, 1 << 20),
    row(Embedding, 1 << 22),
    few(Uniform, 256, 1 << 12),
    few(Uniform, 256, 1 << 16),
    few(Uniform, 256, 1 << 20),
    few(Uniform, 1 << 16, 1 << 12),
    few(Uniform, 1 << 16, 1 << 16),
    few(Uniform, 1 << 16, 1 << 20),
    few(Uniform, 1 << 24, 1 << 12),
    few(Uniform, 1 << 24, 1 << 16),
    few(Uniform, 1 << 24, 1 << 20),
];

impl Row {
    pub fn label(self) -> String {
        let name = match self.kind {
            Uniform => "uniform",
            Zipf => "Zipf",
            Sorted => "sorted",
            LateHot => "late hot cell",
            BytePairs => "byte pairs",
            Words => "hashed words",
            Embedding => "embedding",
        };
        match self.updates {
            UPDATES => format!("{name}, {}", count(self.cells)),
            updates => format!("{} updates, {}", count(updates), count(self.cells)),
        }
    }

    /// The name by which the command line selects the row.
    pub fn title(self) -> String {
        format!("scatter: {}", self.label())
    }

    /// Whether it is one of the nine rows that the means are taken over.
    pub fn is_main(self) -> bool {
        let is_listed = matches!(self.cells.ilog2(), 0..=16 | 26) && self.updates == UPDATES;
        is_listed && matches!(self.kind, Uniform | Zipf | Sorted)
    }

    pub fn is_embedding(self) -> bool {
        matches!(self.kind, Embedding)
    }

    /// The row's indices. If the files give too few they are repeated, and if the files
    /// give none the result is empty.
    fn indices(self, files: &Files) -> Vec<u32> {
        let Self { kind, cells, updates } = self;
        let each = |index: &(dyn Fn(u32) -> u32 + Sync)| -> Vec<_> {
            (0..updates).into_par_iter().map(|i| index(i) % cells).collect()
        };
        let repeated = |some: Vec<u32>| match some.len() {
            0 => some,
            len => each(&|i| some[i as usize % len]),
        };
        match kind {
            Uniform => each(&hash),
            Zipf => each(&|i| zipf(i, cells).wrapping_mul(0x9e37_79b1)),
            Sorted => {
                let runs = (0..).zip(tally(&each(&hash), cells, |_| 1));
                runs.flat_map(|(cell, len)| iter::repeat_n(cell, len as usize)).collect()
            }
            LateHot => {
                each(&|i| if i > UPDATES / 2 && random(i) < 1 << 30 { 12_345 } else { hash(i) })
            }
            BytePairs => repeated(files.byte_pairs()),
            Words => repeated(files.words()),
            Embedding => {
                each(&|i| zipf(i / 64, cells / 64).wrapping_mul(0x9e37_79b1) << 6 | (i % 64))
            }
        }
    }
}

/// One row's input, and its serial results.
pub struct Case {
    pub row: Row,
    pub indices: Vec<u32>,
    /// Each cell's sum of the updates' operands, which are 1 or -1.
    pub sums: Vec<i32>,
    /// Each cell's number of updates, for CUB's histogram, which can only count.
    pub counts: Vec<i32>,
}

impl Case {
    /// Returns `None`, and prints why, if the row's files hold no data.
    pub fn new(row: Row, files: &Files) -> Option<Self> {
        let indices = row.indices(files);
        if indices.is_empty() {
            eprintln!("skipped `{}`: no data; name files with --binaries and --text", row.title());
            return None;
        }
        let (sums, counts) =
            rayon::join(|| tally(&indices, row.cells, unit), || tally(&indices, row.cells, |_| 1));
        Some(Self { row, indices, sums, counts })
    }
}

fn tally(indices: &[u32], cells: u32, operand: impl Fn(u32) -> i32) -> Vec<i32> {
    let mut totals = vec![0; cells as usize];
    (0..).zip(indices).for_each(|(i, &index)| totals[index as usize] += operand(i));
    totals
}
