//! The control for `refused/`: similar programs that are correct, and must compile.

use device_atomic::Ordering::Relaxed;
use device_atomic::{DeviceAtomic, DeviceAtomicRef, scope::Block};

fn main() {
    let mut value = 0_u64;
    DeviceAtomicRef::new(&mut value).store(1, Relaxed);
    assert_eq!(value, 1);

    // SAFETY: one thread uses the value.
    let narrow = unsafe { DeviceAtomicRef::<u64, Block>::from_ptr(&raw mut value) };
    assert_eq!(narrow.fetch_inc(9, Relaxed), 1);
    assert_eq!(DeviceAtomic::new(2.0_f32).fetch_mul(2.0, Relaxed), 2.0);
}
