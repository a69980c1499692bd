//! Which space an address is in, and whether shared memory has been written.
//!
//! The engine sees only the crate's cells, and a kernel may also write through a raw pointer. So
//! shared memory starts full of poison, and counts as unwritten only while it still holds that.

mod shared;

pub use shared::{SharedKey, SharedMemory};

use super::sites::Caller;
use crate::contract::SpaceKind;
use core::arch::asm;
use core::mem::MaybeUninit;
use device_atomic_sim::Scope;
use device_atomic_sim::shadow::Shadow;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// The cell that an access names, and the promises made about it.
#[derive(Clone, Copy)]
pub struct Target {
    pub address: usize,
    pub size: usize,
    pub scope: Scope,
    pub space: SpaceKind,
    pub caller: Caller,
}

/// A buffer of an executor that a launch has been given.
#[derive(Clone, Copy)]
pub struct LentBuffer {
    /// The kernel's name for the parameter.
    pub name: &'static str,
    pub start: *mut u8,
    pub len: usize,
    /// The size of one value.
    pub element: usize,
    /// Whether the kernel views it as atomics, which a GPU updates through whole words.
    #[cfg_attr(not(device_atomic_cpu), expect(dead_code, reason = "only compiled kernels do"))]
    pub has_atomics: bool,
}

#[derive(Default)]
pub struct Memory {
    pub shared: SharedMemory,
    /// The pages of the host's memory that are known to hold no thread's stack.
    pub global_pages: FxHashSet<usize>,
    /// The shared cells that were set up as `MaybeUninit` and have not been written, with their first bytes.
    uninit: BTreeMap<usize, u128>,
    /// Whether any shared cell has been set up as `MaybeUninit`.
    pub has_uninit_cells: bool,
    /// Whether such cells are filled with poison. Otherwise they hold arbitrary bytes, and a raw pointer
    /// that writes the same bytes goes unnoticed. It is turned on only to confirm a fault.
    pub poisons_uninit: bool,
}

impl Memory {
    /// Whether nothing seems to have written `target`, which is shared and starts with `value`.
    pub fn seems_unwritten(&self, shadow: &Shadow, target: &Target, value: u128) -> bool {
        match self.uninit.get(&target.address) {
            Some(&first) => (first ^ value).trailing_zeros() as usize >= 8 * target.size.min(16),
            None => {
                shared::is_poison(target.address, target.size, value)
                    && !shadow.has_write(target.address as u64)
            }
        }
    }

    /// Whether a cell that seems to be unwritten should be reported.
    ///
    /// A raw pointer could put the poison in a narrow cell by chance. So such a cell is reported only
    /// if the array shows no sign of raw pointers: each changed byte was written through a cell.
    pub fn is_surely_unwritten(
        &self,
        shadow: &Shadow,
        &Target { address, size, .. }: &Target,
    ) -> bool {
        let is_static = self.shared.region(address).is_some_and(|region| region.is_static);
        let is_explained = |byte: usize| match shadow.has_write(byte as u64) {
            true => !self.uninit.contains_key(&(byte - byte % size)),
            // Each cell of a static array has been set up, so this byte belongs to its guard.
            false => is_static,
        };
        // Without poison in its cells, the check confirms the fault by running the schedule again.
        size >= 4
            || (self.has_uninit_cells && !self.poisons_uninit)
            || self.shared.written_bytes(address).all(is_explained)
    }

    /// Makes the cell at `address` count as written.
    pub fn note_write(&mut self, address: usize) {
        self.uninit.remove(&address);
    }

    /// Makes the shared cell at `start`, which has just been set up, count as unwritten.
    ///
    /// # Safety
    ///
    /// The `size` bytes must be valid for writes, and any bytes must be a value of the cell's type.
    pub unsafe fn mark_uninit(&mut self, start: *mut u8, size: usize) {
        self.has_uninit_cells = true;
        // SAFETY: the caller's promise.
        unsafe {
            if self.poisons_uninit {
                shared::fill_with_poison(start, size);
            }
            self.uninit.insert(start.addr(), first_bytes(start, size));
        }
    }

    /// Forgets the shared memory of a block that has ended.
    pub fn retire(&mut self, block: u32, shadow: &mut Shadow) {
        self.shared.retire(block, |bytes| {
            shadow.forget(bytes.start as u64..bytes.end as u64);
            while let Some((&cell, _)) = self.uninit.range(bytes.clone()).next() {
                self.uninit.remove(&cell);
            }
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
