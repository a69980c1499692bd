//! No safe constructor gives a narrow scope or a named space.

use device_atomic::scope::{Block, System};
use device_atomic::space::Shared;
use device_atomic::{DeviceAtomic, DeviceAtomicRef};

fn main() {
    let _: DeviceAtomicRef<u32, Block> = DeviceAtomicRef::new(&mut 0);
    let _: DeviceAtomicRef<u32, Block> = DeviceAtomicRef::from(&DeviceAtomic::new(0));
    let _: &[DeviceAtomic<u32, System, Shared>] = DeviceAtomic::from_mut_slice(&mut [0]);
    let _ = DeviceAtomic::<u32, Block>::default();
}
