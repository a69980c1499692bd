//! Features that generic libraries rely on, and that a script cannot express.

use device_atomic::prelude::*;
use device_atomic::{compiler_fence, number};

/// Each thread adds 1 to `wide` if the GPU has 128-bit atomics, and otherwise to `narrow`.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn fall_back(wide: *mut u128, narrow: *mut u64) {
    // SAFETY: the test passes a valid `u128` and `u64`, and no other thread sees `own`.
    let (wide, narrow, own) = unsafe {
        let own = DeviceAtomic::<u64, scope::Thread>::new_scoped(0);
        (DeviceAtomic::from_ptr(wide), DeviceAtomic::from_ptr(narrow), own)
    };
    let one = number::add(own.fetch_add(5, AcqRel), 1);
    compiler_fence(SeqCst);
    if DeviceAtomic::<u128>::if_always_lock_free(|| wide.store_add(one.into(), Relaxed)).is_none() {
        narrow.store_add(own.into_inner() - 4, Relaxed);
    }
}

/// Each block collects its threads' indices in shared memory, except for multiples of 3. One thread
/// then appends them all to the grid's buffer.
#[cfg(target_feature = "sm_70")]
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn collect(
    slots: *mut u32,
    capacity: usize,
    state: *mut device_atomic::AppendState,
) {
    use device_atomic::{AppendBuffer, AppendState};

    let item = Item::current();
    item.with_shared_cells(0, |staged: &[DeviceCell<u32>; 128]| {
        item.with_shared_cells(AppendState::new(), |[block_state]: &[_; 1]| {
            // SAFETY: nothing else uses either buffer's memory, and each is used within its scope
            // and space. The block's appends all come before the barrier.
            unsafe {
                let first = staged.as_ptr().cast_mut().cast::<u32>();
                let block = AppendBuffer::from_raw_parts(first, staged.len(), block_state.as_ptr())
                    .assume::<Block, Shared>();
                if !item.index().is_multiple_of(3) {
                    let _ = block.push(item.index() as u32);
                }
                item.barrier();
                if item.local_index() == 0 {
                    let grid = AppendBuffer::from_raw_parts(slots, capacity, state)
                        .assume::<Device, Global>();
                    let _ = grid.extend_from_slice(block.finish().0);
                }
            }
        });
    });
}
