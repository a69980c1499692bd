//! Each block's shared memory.

use super::first_bytes;
use core::any::TypeId;
use core::ptr::NonNull;
use rustc_hash::FxHashMap;
use std::alloc::{self, Layout};
use std::collections::{BTreeMap, VecDeque};
use std::vec::Vec;

/// The most shared memory that a block can have, which is an H100's.
pub const MAX_SHARED_BYTES: usize = 227 << 10;

/// The most of it that can be static.
pub const MAX_STATIC_BYTES: usize = 48 << 10;

/// The memory of ended blocks is held until there is this much, so that a pointer into it is caught.
const MAX_RETIRED_BYTES: usize = 16 << 20;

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
    /// The addresses in it that have a shadow.
    pub cells: Vec<usize>,
}

/// The byte at `address` before anything writes it. It avoids small numbers of either sign.
fn poison(address: usize) -> u8 {
    [0xa5, 0x9d, 0xc7, 0xb3, 0x8b, 0xd9, 0x97, 0xad][address % 8]
}

impl Region {
    fn new(block: u32, layout: Layout) -> Self {
        // SAFETY: `SharedMemory::array` passes no layout of size 0.
        let start = NonNull::new(unsafe { alloc::alloc(layout) });
        let start = start.unwrap_or_else(|| alloc::handle_alloc_error(layout));
        for offset in 0..layout.size() {
            // SAFETY: the offset is within the new allocation.
            unsafe { start.add(offset).write(poison(start.addr().get() + offset)) };
        }
        Self { start, layout, block, cells: Vec::new() }
    }

    /// Whether the `size` bytes at `address`, which start with `value`, look unwritten.
    pub fn is_poison(&self, address: usize, size: usize, value: u128) -> bool {
        (address..).zip(value.to_le_bytes()).take(size).all(|(at, byte)| byte == poison(at))
    }

    fn holds(&self, address: usize) -> bool {
        address - self.start.addr().get() < self.layout.size()
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout, and its block has ended.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) };
    }
}

#[derive(Default)]
pub struct SharedMemory {
    /// By start address.
    regions: BTreeMap<usize, Region>,
    /// The arrays of each running block.
    arrays: FxHashMap<u32, Vec<(SharedKey, Layout, NonNull<u8>)>>,
    retired: VecDeque<usize>,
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
        let room = Layout::from_size_align(layout.size().max(1), layout.align());
        let region = Region::new(block, room.expect("one byte fits any alignment"));
        let start = region.start;
        arrays.push((key, layout, start));
        self.regions.insert(start.addr().get(), region);
        start
    }

    /// The total size of the static arrays of `block`.
    pub fn static_bytes(&self, block: u32) -> usize {
        let arrays = self.arrays.get(&block).into_iter().flatten();
        arrays.filter(|array| array.0 != SharedKey::Dynamic).map(|array| array.1.size()).sum()
    }

    pub fn region_mut(&mut self, address: usize) -> Option<&mut Region> {
        let (_, region) = self.regions.range_mut(..=address).next_back()?;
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

    /// Ends the arrays of `block`, and passes `forget` the address of each cell in them.
    pub fn retire(&mut self, block: u32, mut forget: impl FnMut(usize)) {
        for (_, layout, start) in self.arrays.remove(&block).unwrap_or_default() {
            let region = self.regions.get_mut(&start.addr().get()).expect("an array has a region");
            core::mem::take(&mut region.cells).into_iter().for_each(&mut forget);
            self.retired.push_back(start.addr().get());
            self.retired_bytes += layout.size().max(1);
        }
        while self.retired_bytes > MAX_RETIRED_BYTES {
            let oldest = self.retired.pop_front().and_then(|start| self.regions.remove(&start));
            self.retired_bytes -= oldest.expect("retired bytes lie in regions").layout.size();
        }
    }
}
