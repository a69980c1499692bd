//! The shadow of each cell that a launch has accessed, keyed by address.
//!
//! Real memory always holds a cell's latest write. If it holds something else, code that the
//! simulator does not see has put a new cell there, and the shadow starts afresh.

mod heap;
mod packed;
mod shared;

pub use heap::Probing;
pub use shared::{MAX_SHARED_BYTES, MAX_STATIC_BYTES, SharedKey, SharedMemory};

use super::model::{Access, AccessLog, History, Time};
use super::topology::{ThreadId, Topology};
use super::{ScopeKind, Site, SpaceKind};
use core::arch::asm;
use core::mem::MaybeUninit;
use heap::HeapProbe;
use packed::Packed;
use rustc_hash::FxHashMap;
use std::boxed::Box;
use std::collections::hash_map::Entry;

/// The fewest steps between two counts of the memory in use.
const CENSUS_STEPS: u64 = 1 << 17;

/// About the most bytes that one step adds.
const BYTES_FOR_A_STEP: usize = 512;

/// Shadows are packed once there are this many. Below that, it would cost time and save little.
const MANY_CELLS: usize = 1 << 17;

/// Checks that are slow or intrusive, and so are turned on only to confirm a fault.
#[derive(Clone, Copy)]
pub struct Probes {
    pub heap: Probing,
    /// Whether shared cells that are set up as `MaybeUninit` are filled with poison. Otherwise they
    /// hold arbitrary bytes, and a raw pointer that writes the same bytes goes unnoticed.
    pub poisons_uninit: bool,
}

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
    fn new(size: usize, value: u128) -> Self {
        Self { size, value, block: None, history: History::default(), log: AccessLog::default() }
    }

    /// An estimate of the bytes that it takes, with its entry in a hash map.
    fn footprint(&self) -> usize {
        size_of::<Self>() + 96 + self.history.footprint() + self.log.footprint()
    }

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
    packed: FxHashMap<usize, Box<Packed>>,
    packed_bytes: usize,
    next_census: Time,
    topology: Topology,
    poisons_uninit: bool,
    /// Whether any shared cell has been set up as `MaybeUninit`.
    pub has_uninit_cells: bool,
    pub shared: SharedMemory,
    pub heap: HeapProbe,
}

impl Memory {
    pub fn new(Probes { heap, poisons_uninit }: Probes, topology: Topology) -> Self {
        Self {
            shadows: FxHashMap::default(),
            packed: FxHashMap::default(),
            packed_bytes: 0,
            next_census: CENSUS_STEPS,
            topology,
            poisons_uninit,
            has_uninit_cells: false,
            shared: SharedMemory::default(),
            heap: HeapProbe::new(heap),
        }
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
                if let Some(packed) = self.packed.remove(&address) {
                    self.packed_bytes -= packed.footprint();
                    let shadow = entry.insert(Box::new(packed.unpack(&self.topology)));
                    shadow.refresh(size, value);
                    return Ok(shadow);
                }
                may_create()?;
                let mut shadow = Box::new(Shadow::new(size, value));
                match self.shared.region_mut(address) {
                    Some(region) => {
                        region.cells.push(address);
                        shadow.history.starts_unwritten = region.is_poison(address, size, value);
                        shadow.block = Some(region.block);
                    }
                    None => self.heap.watch(address),
                }
                Ok(entry.insert(shadow))
            }
        }
    }

    /// Whether an access by `thread` to `address` would conflict with one by another thread.
    pub fn conflicts_with(&self, address: usize, thread: ThreadId, writes: bool) -> bool {
        match self.shadows.get(&address) {
            Some(shadow) => shadow.log.conflicts_with(thread, writes),
            None => self.packed.get(&address).is_some_and(|cell| {
                cell.access.thread() != thread && (writes || cell.access.kind.writes())
            }),
        }
    }

    /// Whether the shadows fit in about `limit` bytes. Now and then it packs and counts them.
    #[inline]
    pub fn has_room(&mut self, now: Time, limit: usize) -> bool {
        now < self.next_census || self.take_census(now, limit)
    }

    #[cold]
    fn take_census(&mut self, now: Time, limit: usize) -> bool {
        // Old writes may take a quarter of the memory. Dropping them is better than refusing to go on.
        let long = self.shadows.values().map(|cell| &cell.history).filter(|old| old.is_long());
        if long.map(History::footprint).sum::<usize>() > limit / 4 {
            self.shadows.values_mut().for_each(|shadow| shadow.history.shorten());
        }
        let (packs, mut bytes) = (self.shadows.len() + self.packed.len() >= MANY_CELLS, 0);
        self.shadows.retain(|&address, shadow| {
            let Some(packed) = packs.then(|| Packed::new(shadow)).flatten() else {
                bytes += shadow.footprint();
                return true;
            };
            self.packed_bytes += packed.footprint();
            self.packed.insert(address, Box::new(packed));
            false
        });
        let Some(room) = limit.checked_sub(bytes + self.packed_bytes) else { return false };
        // A census visits every full shadow, so it waits until it is worth that, or room runs short.
        let steps = (4 * self.shadows.len()).min(room / BYTES_FOR_A_STEP);
        self.next_census = now + CENSUS_STEPS.max(steps as u64);
        true
    }

    /// Makes the shared cell at `start`, which has just been set up, count as unwritten.
    ///
    /// # Safety
    ///
    /// The cell must be valid for writes, and any bytes must be a value of its type.
    pub unsafe fn mark_uninit(&mut self, start: *mut u8) {
        let Some(shadow) = self.shadows.get_mut(&start.addr()) else { return };
        (shadow.history.starts_unwritten, self.has_uninit_cells) = (true, true);
        if self.poisons_uninit {
            // SAFETY: the caller's promise. The shadow has the size of the write that set the cell up.
            unsafe {
                shared::fill_with_poison(start, shadow.size);
                shadow.value = first_bytes(start, shadow.size);
            }
        }
    }

    /// Whether a cell of shared memory that seems to be unwritten should be reported. If not, it
    /// counts as written from now on.
    ///
    /// A raw pointer could put the poison in a narrow cell by chance. So such a cell is reported only
    /// if the array shows no sign of raw pointers: each changed byte was written through a cell.
    pub fn confirm_unwritten(&mut self, &Target { address, size, .. }: &Target) -> bool {
        let is_static = self.shared.region_mut(address).is_some_and(|region| region.is_static);
        let is_explained = |byte: usize| match self.shadows.get(&(byte - byte % size)) {
            Some(cell) => {
                cell.size == size && cell.log.has_writes() && !cell.history.is_unwritten()
            }
            // Each cell of a static array has been set up, so this byte belongs to its guard.
            None => is_static,
        };
        // Without poison in its cells, the check confirms the fault by running the schedule again.
        let is_sure = size >= 4
            || (self.has_uninit_cells && !self.poisons_uninit)
            || self.shared.written_bytes(address).all(is_explained);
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
    #[inline]
    pub fn forget_freed(&mut self) {
        self.heap.probe(|address| {
            self.shadows.remove(&address);
            self.packed_bytes -= self.packed.remove(&address).map_or(0, |cell| cell.footprint());
        });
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
