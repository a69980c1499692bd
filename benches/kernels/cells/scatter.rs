//! The scatter benchmark's kernels: `scatter_TYPE_API` for each type of cell and each API.

use super::operand::unit;
use super::single::thread;
use core::{iter, slice};
use device_atomic::Ordering::Relaxed;
use device_atomic::launch::Item;
use device_atomic::scope::Device;
use device_atomic::{DeviceAtomic, ExactSum, FixedSum, scatter};

type U32 = DeviceAtomic<u32, Device>;
type F32 = DeviceAtomic<f32, Device>;

/// This thread's indices and operands. The loop counts in 32 bits, as the peer's does.
///
/// # Safety
///
/// `indices` points to `updates` values.
#[inline]
unsafe fn share(indices: *const u32, updates: u32) -> impl Iterator<Item = (usize, i32)> {
    let (mut next, threads) = thread();
    let updates = iter::from_fn(move || {
        let i = next;
        next += threads;
        (i < updates).then_some(i)
    });
    // SAFETY: `i` is below `updates`, and the caller guarantees that many indices.
    updates.map(move |i| (unsafe { indices.add(i as usize).read() } as usize, unit(i)))
}

macro_rules! kernels {
    ($($name:ident: $cell:ty = |$cells:ident, $share:ident| $body:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "ptx-kernel" fn $name(
            cells: *const $cell,
            len: u32,
            indices: *const u32,
            updates: u32,
        ) {
            // SAFETY: the launcher passes buffers of these lengths, which only this GPU uses.
            let ($cells, $share) = unsafe {
                (slice::from_raw_parts(cells, len as usize), share(indices, updates))
            };
            $body
        }
    )*};
}

kernels! {
    scatter_u32_plain: U32 = |cells, share| share.for_each(|(at, x)| cells[at].store_add(x as u32, Relaxed));
    scatter_f32_plain: F32 = |cells, share| share.for_each(|(at, x)| cells[at].store_add(x as f32, Relaxed));
    scatter_fixed_plain: FixedSum = |cells, share| share.for_each(|(at, x)| cells[at].add(x.into()));
    scatter_exact_plain: ExactSum<f32> = |cells, share| share.for_each(|(at, x)| cells[at].add(x as f32));

    scatter_u32_contended: U32 = |cells, share| share.for_each(|(at, x)| cells[at].contended().store_add(x as u32));
    scatter_f32_contended: F32 = |cells, share| share.for_each(|(at, x)| cells[at].contended().store_add(x as f32));

    scatter_u32_put: U32 = |cells, share| {
        scatter::add(Item::current(), cells, |bins| share.for_each(|(at, x)| bins.put(at, x as u32)))
    };
    scatter_f32_put: F32 = |cells, share| {
        scatter::add(Item::current(), cells, |bins| share.for_each(|(at, x)| bins.put(at, x as f32)))
    };
    scatter_fixed_put: FixedSum = |cells, share| {
        scatter::add(Item::current(), cells, |bins| share.for_each(|(at, x)| bins.put(at, x.into())))
    };
    scatter_exact_put: ExactSum<f32> = |cells, share| {
        scatter::add(Item::current(), cells, |bins| share.for_each(|(at, x)| bins.put(at, x as f32)))
    };

    scatter_u32_put_all: U32 = |cells, share| {
        scatter::add(Item::current(), cells, |bins| bins.put_all(share.map(|(at, x)| (at, x as u32))))
    };
    scatter_f32_put_all: F32 = |cells, share| {
        scatter::add(Item::current(), cells, |bins| bins.put_all(share.map(|(at, x)| (at, x as f32))))
    };
}

/// Kernels that check the cells, and are not timed. Each thread checks one cell, and if it is wrong
/// stores its index plus one in `wrong`.
macro_rules! checks {
    ($($name:ident: $cell:ty = $is_right:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "ptx-kernel" fn $name(cells: *const $cell, len: u32, sums: *const i32, wrong: &U32) {
            let (index, is_right): (_, fn(&$cell, i32) -> bool) = (thread().0, $is_right);
            // SAFETY: the launcher passes `len` cells and sums.
            if index < len && unsafe { !is_right(&*cells.add(index as usize), *sums.add(index as usize)) } {
                wrong.store(index + 1, Relaxed);
            }
        }
    )*};
}

checks! {
    scatter_u32_check: i32 = |&cell, sum| cell == sum;
    scatter_f32_check: f32 = |&cell, sum| cell == sum as f32;
    scatter_fixed_check: FixedSum = |cell, sum| cell.value() == Ok(sum.into());
    scatter_exact_check: ExactSum<f32> = |cell, sum| cell.value() == sum as f32;
}
