//! A plain access would race with the atomic ones.

use device_atomic::Ordering::Relaxed;
use device_atomic::{DeviceAtomic, DeviceAtomicRef};

fn main() {
    let mut value = 0_u64;
    let handle = DeviceAtomicRef::new(&mut value);
    let seen = value;
    handle.store(seen, Relaxed);

    let mut values = [0_u32; 4];
    let cells = DeviceAtomic::from_mut_slice(&mut values);
    values[0] = 1;
    cells[1].store(1, Relaxed);
}
