//! Others may read the value plainly, or it may be in read-only memory.

use device_atomic::{DeviceAtomic, DeviceAtomicRef};

fn main() {
    let value = 0_u64;
    let _ = DeviceAtomicRef::new(&value);
    let _ = DeviceAtomic::from_mut_slice(&[value][..]);
}
