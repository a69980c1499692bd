//! Whole grids add to one address, which the compilers can see is the same in every lane.

use device_atomic::DeviceAtomic;
use device_atomic::Ordering::Relaxed;

#[unsafe(no_mangle)]
extern "ptx-kernel" fn float_totals(
    singles: &[DeviceAtomic<f32>; 3],
    doubles: &[DeviceAtomic<f64>; 3],
) {
    singles[0].fetch_add(1.0, Relaxed);
    singles[1].store_add(1.0, Relaxed);
    singles[2].contended().store_add(1.0);
    doubles[0].fetch_sub(1.0, Relaxed);
    doubles[1].store_sub(1.0, Relaxed);
    doubles[2].contended().store_sub(1.0);
}

#[unsafe(no_mangle)]
extern "ptx-kernel" fn count_up(total: &DeviceAtomic<u32>, adds: u64) {
    for _ in 0..adds {
        total.fetch_add(1, Relaxed);
    }
}
