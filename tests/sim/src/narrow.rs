//! Owned cells and append buffers of a narrow scope, and an append buffer in shared memory.

use crate::grid;
use device_atomic::prelude::*;
use device_atomic::{AppendBuffer, AppendState, compiler_fence, sim};

/// One block must pass `test`, and two must get a report that names a line of this file.
fn is_too_narrow_for_two_blocks(test: impl Fn(&sim::Gpu, NdRange)) {
    sim::check(|gpu| test(gpu, grid(1, 4)));
    let fault = sim::Checker::new().run(|gpu| test(gpu, grid(2, 2))).expect_err("it is too narrow");
    assert_eq!(fault.kind(), sim::FaultKind::NarrowScope, "{fault}");
    assert!(fault.to_string().contains(file!()), "{fault}");
}

#[test]
fn a_narrow_owned_cell_is_checked_at_the_callers_line() {
    let calls: [fn(&DeviceAtomic<i32, Block>); 7] = [
        |cell| _ = cell.fetch_mul(3, Relaxed),
        |cell| cell.store_mul(3, Relaxed),
        |cell| _ = cell.fetch_neg(Relaxed),
        |cell| cell.store_maximum(3, Relaxed),
        |cell| _ = cell.bit_toggle(3, Relaxed),
        |cell| cell.contended().store_mul(3),
        |cell| _ = cell.contended().try_update(|old| old.checked_add(1)),
    ];
    for call in calls {
        is_too_narrow_for_two_blocks(|gpu, range| {
            // SAFETY: with two blocks it is not, but the simulator stops at the fault.
            let cell = unsafe { DeviceAtomic::new_scoped(1) };
            gpu.launch(range, |_| {
                call(&cell);
                compiler_fence(SeqCst);
            });
        });
    }
}

#[test]
fn a_narrow_append_buffer_is_checked() {
    is_too_narrow_for_two_blocks(|gpu, range| {
        let (mut slots, mut state) = ([0; 4], AppendState::new());
        // SAFETY: with two blocks it is not, but the simulator stops at the fault.
        let buffer = unsafe { AppendBuffer::new(&mut slots, &mut state).assume::<Block, Global>() };
        gpu.launch(range, |item| _ = buffer.push(item.index()));
        let (values, _) = buffer.finish();
        values.sort_unstable();
        assert_eq!(values, [0, 1, 2, 3]);
    });
}

#[test]
fn a_block_appends_in_its_shared_memory() {
    sim::check(|gpu| {
        let counts = [0; 2].map(DeviceAtomic::new);
        gpu.launch(grid(2, 5), |item| {
            item.with_shared_cells(0, |slots: &[DeviceCell<u64>; 3]| {
                item.with_shared_cells(AppendState::new(), |[state]: &[_; 1]| {
                    // SAFETY: the slots and the state are the block's, and only its appends use them.
                    let buffer = unsafe {
                        let first = slots.as_ptr().cast_mut().cast::<u64>();
                        AppendBuffer::from_raw_parts(first, 3, state.as_ptr())
                            .assume::<Block, Shared>()
                    };
                    let accepted = buffer.push(item.index()).is_ok();
                    counts[item.block_index() as usize].store_add(u32::from(accepted), Relaxed);
                });
            });
        });
        assert_eq!(counts.map(DeviceAtomic::into_inner), [3, 3]);
    });
}
