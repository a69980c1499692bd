//! `core` has no stable 128-bit atomics.

fn main() {
    device_atomic::DeviceAtomic::new(0_u128).load(device_atomic::Ordering::Relaxed);
}
