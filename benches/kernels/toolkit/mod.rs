//! The kernels of the fill, append and sum benchmarks. The histogram and scan are the examples' own.

mod by_hand;

use core::slice;
use device_atomic::launch::Item;
use device_atomic::scope::{Device, System};
use device_atomic::space::Generic;
use device_atomic::{AppendBuffer, AppendState, DeviceAtomic, Scope, fill_grid};

/// # Safety
///
/// There are `len` bytes at `dst` and `size` at `pattern`.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn fill(dst: *mut u8, len: usize, pattern: *const u8, size: usize) {
    // SAFETY: the caller's promise.
    unsafe { fill_grid(Item::current(), dst, len, slice::from_raw_parts(pattern, size)) }
        .expect("the pattern divides the length");
}

/// Counts the bytes that are not `pattern` from `start` to `end`, or not 0 outside. It shares
/// nothing with `fill`, and spares copying a gigabyte back for each case.
///
/// # Safety
///
/// There are `len` bytes at `memory` and `size` at `pattern`.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn count_wrong(
    memory: *const u8,
    len: usize,
    start: usize,
    end: usize,
    pattern: *const u8,
    size: usize,
    wrong: &DeviceAtomic<u64>,
) {
    // SAFETY: the caller's promise.
    let [memory, pattern] =
        unsafe { [slice::from_raw_parts(memory, len), slice::from_raw_parts(pattern, size)] };
    let expected = |at| if (start..end).contains(&at) { pattern[(at - start) % size] } else { 0 };
    let count = Item::current().grid_stride(len).filter(|&at| memory[at] != expected(at)).count();
    wrong.contended().store_add(count as u64);
}

/// Appends the index of each value that is at most `most`.
///
/// # Safety
///
/// There are `len` values and `len` slots, the state is empty, and `S` covers the launch.
#[inline(always)]
unsafe fn select<S: Scope>(
    values: *const u32,
    len: usize,
    most: u32,
    slots: *mut u32,
    state: *mut AppendState,
) {
    // SAFETY: the caller's promise.
    let (values, selected) = unsafe {
        (
            slice::from_raw_parts(values, len),
            AppendBuffer::from_raw_parts(slots, len, state).assume::<S, Generic>(),
        )
    };
    for index in Item::current().grid_stride(len) {
        if values[index] <= most {
            // The host checks the state.
            let _ = selected.push(index as u32);
        }
    }
}

macro_rules! selects {
    ($($name:ident: $scope:ty),*) => {$(
        /// # Safety
        ///
        /// The same as for [`select`].
        #[unsafe(no_mangle)]
        unsafe extern "ptx-kernel" fn $name(
            values: *const u32,
            len: usize,
            most: u32,
            slots: *mut u32,
            state: *mut AppendState,
        ) {
            // SAFETY: the caller's promise.
            unsafe { select::<$scope>(values, len, most, slots, state) }
        }
    )*};
}

selects!(select_device: Device, select_system: System);
