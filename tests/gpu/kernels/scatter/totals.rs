//! Float adds whose total overflows, or loses a digit, if it is rounded on its own.

use device_atomic::{ContendedSlice, Float, prelude::*};
use half::{bf16, f16};

/// Adds this thread's operand to each of the cells, in a different way for each.
///
/// # Safety
///
/// There is an operand for each thread.
#[inline(always)]
unsafe fn add<T: Float>(cells: &[DeviceAtomic<T>; 8], operands: *const T) {
    let item = Item::current();
    // SAFETY: the caller's promise.
    let x = unsafe { operands.add(item.index() as usize).read() };
    cells[0].contended().store_add(x);
    cells[1].contended().fetch_add(x);
    ContendedSlice::new(cells).store_add_array(2, [x, x]);
    scatter::add(item, &cells[4..5], |bins| bins.put(0, x));
    scatter::add(scatter::Budget::<0>(item), &cells[5..6], |bins| bins.put(0, x));
    scatter::add(item, scatter::rows(&cells[6..]), |bins| bins.put(0, [x, x]));
}

macro_rules! kernels {
    ($($name:ident: $float:ty),*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "ptx-kernel" fn $name(cells: &[DeviceAtomic<$float>; 8], operands: *const $float) {
            // SAFETY: the launcher passes an operand for each thread.
            unsafe { add(cells, operands) }
        }
    )*};
}

kernels!(totals_f16: f16, totals_bf16: bf16, totals_f32: f32, totals_f64: f64);
