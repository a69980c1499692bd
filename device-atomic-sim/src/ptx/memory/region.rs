//! A run of bytes, and which of their bits are defined.

use super::{Cause, Origin, Taint, all_bits};
use core::ops::Range;
use rustc_hash::FxHashMap;
use std::rc::Rc;

#[derive(Default)]
pub struct Region {
    pub bytes: Vec<u8>,
    /// A 1 for each bit that is defined. It is empty while all of them are.
    defined: Vec<u8>,
    /// For each 4-byte word that a thread has stored undefined bits in, where those came from.
    stored: FxHashMap<usize, Stored>,
}

#[derive(Clone)]
struct Stored {
    origin: Rc<Origin>,
    /// Whether it is a value that was meant to be used, and cannot be padding.
    is_result: bool,
}

#[inline]
fn get(bytes: &[u8], offset: usize, size: usize) -> u128 {
    match bytes[offset..offset + size] {
        [a] => a.into(),
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]).into(),
        ref other => {
            let mut wide = [0; 16];
            wide[..size].copy_from_slice(other);
            u128::from_le_bytes(wide)
        }
    }
}

#[inline]
fn set(bytes: &mut [u8], offset: usize, size: usize, value: u128) {
    let (bytes, value) = (&mut bytes[offset..], value.to_le_bytes());
    // Copies of a constant size need no call.
    match size {
        4 => bytes[..4].copy_from_slice(&value[..4]),
        8 => bytes[..8].copy_from_slice(&value[..8]),
        _ => bytes[..size].copy_from_slice(&value[..size]),
    }
}

impl Region {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { bytes, ..Self::default() }
    }

    pub fn unwritten(len: usize) -> Self {
        Self { bytes: vec![0; len], defined: vec![0; len], ..Self::default() }
    }

    /// Makes an [`unwritten`](Self::unwritten) region so again.
    pub fn forget(&mut self) {
        self.defined.fill(0);
        self.stored.clear();
    }

    /// Cuts it, or extends it with defined zeros.
    #[inline]
    pub fn resize(&mut self, len: usize) {
        self.bytes.resize(len, 0);
        if !self.defined.is_empty() {
            self.defined.resize(len, u8::MAX);
        }
    }

    #[inline]
    pub fn load(&self, offset: usize, size: usize) -> u128 {
        get(&self.bytes, offset, size)
    }

    /// Changes the bytes, and not whether they are defined.
    #[inline]
    pub fn replace(&mut self, offset: usize, size: usize, value: u128) {
        set(&mut self.bytes, offset, size, value);
    }

    #[inline]
    pub fn undefined(&self, offset: usize, size: usize) -> u128 {
        if self.defined.is_empty() { 0 } else { !get(&self.defined, offset, size) & all_bits(size) }
    }

    /// The taint of `bits` of the value at `offset`, if a thread stored them. Otherwise they have never
    /// been written.
    pub fn stored_taint(&self, offset: usize, bits: u128) -> Option<Taint> {
        let mut bytes = (0..16).filter(|byte| (bits >> (8 * byte)) as u8 != 0);
        let Stored { origin, is_result } =
            bytes.find_map(|byte| self.stored.get(&((offset + byte) / 4)))?;
        Some(Taint { bits, origin: origin.clone(), is_computed: *is_result })
    }

    /// Notes which bits of the value that was just stored at `offset` are not defined.
    #[inline]
    pub fn set_taint(&mut self, offset: usize, size: usize, taint: Option<&Taint>) {
        match taint {
            Some(taint) => self.store_undefined(offset, size, taint),
            None if self.defined.is_empty() => {}
            None => set(&mut self.defined, offset, size, u128::MAX),
        }
    }

    #[cold]
    fn store_undefined(&mut self, offset: usize, size: usize, taint: &Taint) {
        self.defined.resize(self.bytes.len(), u8::MAX);
        set(&mut self.defined, offset, size, !taint.bits);
        let may_be_padding = taint.bits & all_bits(size) != all_bits(size)
            || matches!(taint.origin.cause, Cause::Unwritten { may_be_padding: true, .. });
        let stored = Stored {
            origin: taint.origin.clone(),
            is_result: taint.is_computed || !may_be_padding,
        };
        self.stored
            .extend((offset / 4..(offset + size).div_ceil(4)).map(|word| (word, stored.clone())));
    }

    /// Notes that the host has written `bytes`.
    pub fn define(&mut self, bytes: Range<usize>) {
        if bytes.len() == self.bytes.len() {
            (self.defined, self.stored) = Default::default();
        } else if !self.defined.is_empty() {
            self.defined[bytes].fill(u8::MAX);
        }
    }

    /// A copy of `bytes`, with all that is known of them.
    pub fn extract(&self, bytes: Range<usize>) -> Self {
        let defined =
            self.defined.get(bytes.clone()).filter(|it| it.iter().any(|&byte| byte != u8::MAX));
        let words = (bytes.start / 4..bytes.end.div_ceil(4))
            .filter(|_| defined.is_some() && !self.stored.is_empty());
        let stored = words
            .filter_map(|word| Some((word - bytes.start / 4, self.stored.get(&word)?.clone())));
        let (stored, defined) = (stored.collect(), defined.unwrap_or_default().into());
        Self { bytes: self.bytes[bytes].into(), defined, stored }
    }

    /// Overwrites the bytes from `offset` on with those of `part`.
    pub fn insert(&mut self, offset: usize, part: &Self) {
        let bytes = offset..offset + part.bytes.len();
        self.bytes[bytes.clone()].copy_from_slice(&part.bytes);
        if part.defined.is_empty() {
            if !self.defined.is_empty() {
                self.defined[bytes].fill(u8::MAX);
            }
            return;
        }
        self.defined.resize(self.bytes.len(), u8::MAX);
        self.defined[bytes.clone()].copy_from_slice(&part.defined);
        if !self.stored.is_empty() {
            (bytes.start / 4..bytes.end / 4).for_each(|word| _ = self.stored.remove(&word));
        }
        self.stored
            .extend(part.stored.iter().map(|(word, stored)| (word + offset / 4, stored.clone())));
    }

    /// The first word among `bytes` that holds a result which is not defined, and where that came from.
    pub fn undefined_result(&self, bytes: Range<usize>) -> Option<(usize, &Origin)> {
        let is_undefined = |word: usize| {
            let (start, end) = (bytes.start.max(4 * word), bytes.end.min(4 * word + 4));
            start < end && self.undefined(start, end - start) != 0
        };
        let results =
            self.stored.iter().filter(|(_, it)| it.is_result && !it.origin.is_excused.get());
        let (word, stored) =
            results.filter(|&(&word, _)| is_undefined(word)).min_by_key(|&(word, _)| word)?;
        Some((4 * word, &stored.origin))
    }
}
