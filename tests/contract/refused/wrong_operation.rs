//! Each type has only the operations that make sense for it.

use device_atomic::DeviceAtomic;
use device_atomic::Ordering::Relaxed;

fn main() {
    DeviceAtomic::new(true).fetch_add(true, Relaxed);
    DeviceAtomic::new(1.0_f32).store_or(1.0, Relaxed);
    DeviceAtomic::new(1_i32).fetch_inc(9, Relaxed);
    DeviceAtomic::new(1_u32).fetch_div(2, Relaxed);
    DeviceAtomic::new(1.0_f32).bit_set(0, Relaxed);
}
