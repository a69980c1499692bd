//! A block's shared memory. Each array is allocated when a thread first asks for it.

use core::alloc::Layout;
use core::any::TypeId;
use core::ptr::NonNull;
use std::alloc;
use std::sync::Mutex;
use std::vec::Vec;

pub struct SharedArrays {
    /// A number that no other block has.
    pub serial: u64,
    arrays: Mutex<Vec<(TypeId, Allocation)>>,
}

impl SharedArrays {
    pub fn new() -> Self {
        // Not every host has 64-bit atomics.
        static BLOCKS: Mutex<u64> = Mutex::new(0);
        let mut blocks = BLOCKS.lock().unwrap();
        *blocks += 1;
        Self { serial: *blocks, arrays: Mutex::default() }
    }

    /// The memory called `key`, which lives as long as `self`. A key always has the same layout.
    pub fn get(&self, key: TypeId, layout: Layout) -> *mut u8 {
        let mut arrays = self.arrays.lock().unwrap();
        let index = arrays.iter().position(|(found, _)| *found == key).unwrap_or_else(|| {
            arrays.push((key, Allocation::new(layout)));
            arrays.len() - 1
        });
        arrays[index].1.start.as_ptr()
    }
}

struct Allocation {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns plain bytes, which any thread may free.
unsafe impl Send for Allocation {}

impl Allocation {
    /// The bytes are zeroed, because a platform's shared memory may be read before it is written.
    fn new(layout: Layout) -> Self {
        let layout = Layout::from_size_align(layout.size().max(1), layout.align()).unwrap();
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc_zeroed(layout) });
        Self { start: start.unwrap_or_else(|| alloc::handle_alloc_error(layout)), layout }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) };
    }
}
