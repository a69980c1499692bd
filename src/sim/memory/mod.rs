//! The shadow of each cell that a launch has accessed, keyed by address.
//!
//! Real memory always holds a cell's latest write. If it holds something else, code that the
//! simulator does not see has put a new cell there, and the shadow starts afresh.

mod heap;
mod shared;

pub use heap::Probing;
pub use shared::{MAX_SHARED_BYTES, MAX_STATIC_BYTES, SharedKey, SharedMemory};

use super::model::{Access, AccessLog, History};
use super::{ScopeKind, Site, SpaceKind};
use core::arch::asm;
use core::mem::MaybeUninit;
use heap::HeapProbe;
use rustc_hash::FxHashMap;
use std::boxed::Box;
use std::collections::hash_map::Entry;

/// The cell that an access names, and the promises made about it.
#[derive(Clone, Copy)]
pub struct Target {
    pub address: usize,
    pub size: usize,
    pub scope: ScopeKind,
    pub space: SpaceKind,
    pub site: Site,
}

/// The real memory behind an atomic cell. It is accessed atomically, as other OS threads may be
/// using the cell too.
pub trait Backing {
    fn load(&self) -> u128;

    /// Stores `new` if the cell holds `old`, and returns whether it did.
    fn replace(&self, old: u128, new: u128) -> bool;
}

pub struct Shadow {
    size: usize,
    /// The first 16 bytes of the latest write.
    pub value: u128,
    /// The block whose shared memory this is.
    pub block: Option<u32>,
    pub history: History,
    pub log: AccessLog,
}

impl Shadow {
    /// Checks the shadow against the `size` bytes of real memory, which start with `value`.
    fn refresh(&mut self, size: usize, value: u128) {
        let common_bits = 8 * size.min(self.size).min(16) as u32;
        if (self.value ^ value).trailing_zeros() < common_bits {
            (self.history, self.log) = Default::default();
        } else if size != self.size {
            self.history = History::default();
        }
        (self.size, self.value) = (size, value);
    }
}

pub struct Memory {
    shadows: FxHashMap<usize, Box<Shadow>>,
    pub shared: SharedMemory,
    pub heap: HeapProbe,
}

impl Memory {
    pub fn new(probing: Probing) -> Self {
        let (shadows, shared) = Default::default();
        Self { shadows, shared, heap: HeapProbe::new(probing) }
    }

    /// The shadow of `target`, whose memory starts with `value`. Before making a new one, it asks
    /// whether it `may_create` it.
    pub fn shadow<E>(
        &mut self,
        target: &Target,
        value: u128,
        may_create: impl FnOnce() -> Result<(), E>,
    ) -> Result<&mut Shadow, E> {
        let Target { address, size, .. } = *target;
        match self.shadows.entry(address) {
            Entry::Occupied(entry) => {
                let shadow = entry.into_mut();
                shadow.refresh(size, value);
                Ok(shadow)
            }
            Entry::Vacant(entry) => {
                may_create()?;
                let (mut history, log) = (History::default(), AccessLog::default());
                let mut block = None;
                match self.shared.region_mut(address) {
                    Some(region) => {
                        region.cells.push(address);
                        history.starts_unwritten = region.is_poison(address, size, value);
                        block = Some(region.block);
                    }
                    None => self.heap.watch(address),
                }
                Ok(entry.insert(Box::new(Shadow { size, value, block, history, log })))
            }
        }
    }

    /// Whether a cell of shared memory that was found holding the poison was surely unwritten. If it
    /// was not, it counts as written from now on.
    ///
    /// A raw pointer could put the poison in a narrow cell by chance. So that is sure only while
    /// every written byte of the array belongs to a known cell of the same size.
    pub fn confirm_unwritten(&mut self, &Target { address, size, .. }: &Target) -> bool {
        let is_known = |byte: usize| {
            self.shadows.get(&(byte - byte % size)).is_some_and(|cell| cell.size == size)
        };
        let is_sure = size >= 4 || self.shared.written_bytes(address).all(is_known);
        self.shadows.entry(address).and_modify(|cell| cell.history.starts_unwritten = is_sure);
        is_sure
    }

    /// The latest atomic write to the cell at `address`.
    pub fn last_write(&self, address: usize) -> Option<Access> {
        self.shadows.get(&address)?.history.writes.back()?.by
    }

    /// Forgets the shared memory of a block that has ended.
    pub fn retire(&mut self, block: u32) {
        self.shared.retire(block, |address| drop(self.shadows.remove(&address)));
    }

    /// Forgets the cells that the kernel is seen to have freed.
    pub fn forget_freed(&mut self) {
        self.heap.probe(|address| drop(self.shadows.remove(&address)));
    }
}

/// Up to 16 of the `size` bytes at `start`, as a little-endian number. Padding gives any value.
///
/// # Safety
///
/// The bytes must be valid for reads.
pub unsafe fn first_bytes(start: *const u8, size: usize) -> u128 {
    let mut bytes = [MaybeUninit::new(0_u8); 16];
    // SAFETY: the caller vouches for the source. The compiler must assume that the asm writes every
    // byte, so none is uninitialized afterwards.
    unsafe {
        start.copy_to_nonoverlapping(bytes.as_mut_ptr().cast(), size.min(16));
        asm!("/* {} */", in(reg) bytes.as_mut_ptr(), options(nostack, preserves_flags));
        u128::from_le_bytes(bytes.as_ptr().cast::<[u8; 16]>().read())
    }
}
