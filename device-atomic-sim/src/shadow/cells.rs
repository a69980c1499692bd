//! The histories of the atomic cells in one page.
//!
//! A cell is a range of bytes that has been accessed atomically. If a later atomic access overlaps it
//! with another size, the two become one cell, whose history starts afresh and keeps the releases.

use super::PAGE_BYTES;
use crate::Topology;
use crate::model::{Access, History, Releases, Time, Write};
use core::ops::Range;

pub(super) struct Cells {
    /// For each byte, one more than the index of its cell, or 0.
    at: [u8; PAGE_BYTES],
    list: Vec<Cell>,
}

struct Cell {
    bytes: Range<u8>,
    state: State,
}

enum State {
    Full(Box<History>),
    /// It has been written once and not read. Most cells of a large array are like that, and their
    /// full histories would fill the host's memory.
    Once {
        values: [u64; 2],
        write: Access,
        releases: Releases,
    },
    /// A plain write has changed a part of it. An acquire of the rest still gets these releases.
    Outdated(Releases),
}

impl State {
    fn releases(&self) -> &Releases {
        match self {
            Self::Full(history) => &history.latest().releases,
            Self::Once { releases, .. } | Self::Outdated(releases) => releases,
        }
    }
}

impl Cells {
    pub fn new() -> Self {
        Self { at: [0; PAGE_BYTES], list: Vec::new() }
    }

    /// The smallest range that holds `bytes` and every cell that overlaps them.
    pub fn span(&self, bytes: Range<usize>) -> Range<usize> {
        let cell = |byte: usize| self.index(byte).map(|index| &self.list[index].bytes);
        let start = cell(bytes.start).map_or(bytes.start, |cell| cell.start.into());
        start..cell(bytes.end - 1).map_or(bytes.end, |cell| cell.end.into())
    }

    pub fn overlap(&self, bytes: Range<usize>) -> bool {
        self.at[bytes].iter().any(|&at| at != 0)
    }

    /// The history of the cell that holds `byte`, if it has one.
    pub fn find(&mut self, byte: usize) -> Option<&mut History> {
        let index = self.index(byte)?;
        let state = &mut self.list[index].state;
        if let State::Once { values: [before, after], write, releases } = state {
            let mut history = History::new((*before).into(), Releases::default());
            history.insert_after(0, Write::new((*after).into(), Some(*write), releases.clone()));
            *state = State::Full(Box::new(history));
        }
        match state {
            State::Full(history) => Some(history),
            _ => None,
        }
    }

    /// The history of exactly `bytes`, which hold `value`, and whether it has just been started.
    pub fn open(
        &mut self,
        bytes: Range<usize>,
        value: u128,
        (now, topology): (Time, &Topology),
    ) -> (&mut History, bool) {
        let range = bytes.start as u8..bytes.end as u8;
        let is_exact = self.index(bytes.start).is_some_and(|index| {
            let Cell { bytes, state } = &self.list[index];
            *bytes == range && !matches!(state, State::Outdated(_))
        });
        if !is_exact {
            let (mut releases, mut is_merged) = (Releases::default(), false);
            while let Some(index) = bytes.clone().find_map(|byte| self.index(byte)) {
                releases = releases.continued(self.remove(index).releases().clone(), now, topology);
                is_merged = true;
            }
            let history = History { is_merged, ..History::new(value, releases) };
            self.list.push(Cell { bytes: range, state: State::Full(Box::new(history)) });
            self.at[bytes.clone()].fill(self.list.len() as u8);
        }
        (self.find(bytes.start).expect("the cell has a history"), !is_exact)
    }

    /// Notes a plain write to `bytes`.
    pub fn overwrite(&mut self, bytes: Range<usize>) {
        for byte in bytes.clone() {
            let Some(index) = self.index(byte) else { continue };
            let cell = &mut self.list[index];
            if bytes.start <= cell.bytes.start.into() && usize::from(cell.bytes.end) <= bytes.end {
                self.remove(index);
            } else {
                cell.state = State::Outdated(cell.state.releases().clone());
            }
        }
    }

    pub fn histories(&mut self) -> impl Iterator<Item = &mut History> {
        self.list.iter_mut().filter_map(|cell| match &mut cell.state {
            State::Full(history) => Some(&mut **history),
            _ => None,
        })
    }

    /// Puts each cell that has been written only once into its small form, which loses nothing that
    /// a fault depends on.
    pub fn pack(&mut self) {
        for Cell { state, .. } in self.list.iter_mut().filter(|cell| cell.bytes.len() <= 8) {
            let State::Full(history) = state else { continue };
            let (first, last) = (&history.writes[0], history.latest());
            let is_simple = history.writes.len() == 2
                && !(history.starts_unwritten || history.is_merged || history.is_truncated)
                && history.writes.iter().all(|write| write.readers.is_empty());
            if let Some(write) = last.by.filter(|_| is_simple) {
                let (values, releases) =
                    ([first.value as u64, last.value as u64], last.releases.clone());
                *state = State::Once { values, write, releases };
            }
        }
    }

    /// An estimate of the bytes that it takes.
    pub fn footprint(&self) -> usize {
        let allocated = |cell: &Cell| match &cell.state {
            State::Full(history) => size_of::<History>() + history.footprint(),
            // A release keeps a vector clock alive.
            other => 512 * usize::from(!other.releases().is_empty()),
        };
        size_of::<Self>()
            + self.list.capacity() * size_of::<Cell>()
            + self.list.iter().map(allocated).sum::<usize>()
    }

    fn index(&self, byte: usize) -> Option<usize> {
        usize::from(self.at[byte]).checked_sub(1)
    }

    fn remove(&mut self, index: usize) -> State {
        let Cell { bytes, state } = self.list.swap_remove(index);
        self.at[bytes.start.into()..bytes.end.into()].fill(0);
        if let Some(Cell { bytes, .. }) = self.list.get(index) {
            self.at[bytes.start.into()..bytes.end.into()].fill(index as u8 + 1);
        }
        state
    }
}
