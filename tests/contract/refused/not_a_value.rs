//! A tuple may have padding, which a compare-exchange would compare.

fn main() {
    let _ = device_atomic::DeviceAtomic::new((0_u8, 0_u32));
}
