//! Each block's shared memory.

use super::first_bytes;
use core::any::TypeId;
use core::ops::Range;
use core::ptr::NonNull;
use device_atomic_sim::shadow::PAGE_BYTES;
use rustc_hash::FxHashMap;
use std::alloc::{self, Layout};
use std::collections::{BTreeMap, VecDeque};
use std::vec::Vec;

/// The memory of an ended block is not used again until there is this much of it. Even then it goes
/// only to another block, so a pointer that has outlived its block still points into shared memory.
const MAX_RETIRED_BYTES: usize = 16 << 20;

/// About what it costs to keep an array, apart from its own bytes.
const REGION_BYTES: usize = 128;

/// Names one of a block's arrays.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SharedKey {
    Dynamic,
    /// The type stands for a call in the source.
    Static(TypeId),
}

/// One array of one block. It starts full of poison, so that a write through a raw pointer shows.
pub struct Region {
    start: NonNull<u8>,
    layout: Layout,
    pub block: u32,
    pub is_static: bool,
}

/// The byte at `address` before anything writes it. It avoids small numbers of either sign.
fn poison(address: usize) -> u8 {
    [0xa5, 0x9d, 0xc7, 0xb3, 0x8b, 0xd9, 0x97, 0xad][address % 8]
}

/// Whether the `size` bytes at `address`, which start with `value`, look unwritten.
pub fn is_poison(address: usize, size: usize, value: u128) -> bool {
    (address..).zip(value.to_le_bytes()).take(size).all(|(at, byte)| byte == poison(at))
}

/// # Safety
///
/// The `size` bytes at `start` must be valid for writes.
pub unsafe fn fill_with_poison(start: *mut u8, size: usize) {
    for offset in 0..size {
        // SAFETY: the caller's promise.
        unsafe { start.add(offset).write(poison(start.addr() + offset)) };
    }
}

impl Region {
    fn new(layout: Layout) -> Self {
        // SAFETY: `SharedMemory::array` passes no layout of size 0.
        let start = NonNull::new(unsafe { alloc::alloc(layout) });
        let start = start.unwrap_or_else(|| alloc::handle_alloc_error(layout));
        Self { start, layout, block: 0, is_static: false }
    }

    fn holds(&self, address: usize) -> bool {
        address - self.start.addr().get() < self.layout.size()
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout, and the launch has ended.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) };
    }
}

#[derive(Default)]
pub struct SharedMemory {
    /// By start address.
    regions: BTreeMap<usize, Region>,
    /// The arrays of each running block.
    arrays: FxHashMap<u32, Vec<(SharedKey, Layout, NonNull<u8>)>>,
    /// Every static array that any block has used.
    declared: Vec<(SharedKey, Layout)>,
    /// The start addresses of the arrays of ended blocks, oldest first.
    retired: FxHashMap<Layout, VecDeque<usize>>,
    retired_bytes: usize,
}

impl SharedMemory {
    /// The start of the array that `block` has under `key`, which is made at the first call.
    pub fn array(&mut self, block: u32, key: SharedKey, layout: Layout) -> NonNull<u8> {
        let arrays = self.arrays.entry(block).or_default();
        if let Some(&(.., start)) = arrays.iter().find(|array| (array.0, array.1) == (key, layout))
        {
            return start;
        }
        // The shadow is forgotten page by page, so an array shares no page with other memory.
        let size = layout.size().max(1).next_multiple_of(PAGE_BYTES);
        let room = Layout::from_size_align(size, layout.align().max(PAGE_BYTES));
        let room = room.expect("no type is nearly as large as memory");
        let reusable =
            self.retired.get_mut(&room).filter(|_| self.retired_bytes > MAX_RETIRED_BYTES);
        let region = match reusable.and_then(VecDeque::pop_front) {
            Some(start) => {
                self.retired_bytes -= room.size() + REGION_BYTES;
                self.regions.get_mut(&start).expect("an array has a region")
            }
            None => {
                let region = Region::new(room);
                self.regions.entry(region.start.addr().get()).or_insert(region)
            }
        };
        (region.block, region.is_static) = (block, key != SharedKey::Dynamic);
        // SAFETY: the region is allocated with this size, and no running block has it.
        unsafe { fill_with_poison(region.start.as_ptr(), room.size()) };
        arrays.push((key, layout, region.start));
        if region.is_static && !self.declared.contains(&(key, layout)) {
            self.declared.push((key, layout));
        }
        region.start
    }

    /// The size of the kernel's static arrays. A GPU gives each block all of them, even those in
    /// branches that the block does not take.
    pub fn static_bytes(&self) -> usize {
        self.declared.iter().map(|(_, layout)| layout.size()).sum()
    }

    pub fn region(&self, address: usize) -> Option<&Region> {
        let (_, region) = self.regions.range(..=address).next_back()?;
        region.holds(address).then_some(region)
    }

    /// The addresses that no longer hold the poison, in the array round `address`.
    pub fn written_bytes(&self, address: usize) -> impl Iterator<Item = usize> {
        self.regions.range(..=address).next_back().into_iter().flat_map(|(&start, region)| {
            (start..start + region.layout.size()).filter(move |&at| {
                // SAFETY: the byte is within the region, which is allocated.
                let byte = unsafe { first_bytes(region.start.as_ptr().add(at - start), 1) };
                byte != poison(at).into()
            })
        })
    }

    /// Ends the arrays of `block`, and passes `forget` the addresses of each.
    pub fn retire(&mut self, block: u32, mut forget: impl FnMut(Range<usize>)) {
        for (.., start) in self.arrays.remove(&block).unwrap_or_default() {
            let region = self.regions.get_mut(&start.addr().get()).expect("an array has a region");
            forget(start.addr().get()..start.addr().get() + region.layout.size());
            self.retired.entry(region.layout).or_default().push_back(start.addr().get());
            self.retired_bytes += region.layout.size() + REGION_BYTES;
        }
    }
}
