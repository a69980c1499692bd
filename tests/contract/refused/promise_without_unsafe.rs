//! The compiler cannot check a scope or a space, so naming one is unsafe.

use device_atomic::scope::Block;
use device_atomic::space::Shared;
use device_atomic::{AppendBuffer, AppendState, DeviceAtomic, DeviceAtomicRef};

fn main() {
    let cell = DeviceAtomic::new(0_u32);
    let _ = cell.assume::<Block, Shared>();
    let _ = DeviceAtomicRef::<u32, Block>::from_ptr(cell.as_ptr());
    let _ = DeviceAtomic::<u32, Block>::from_raw_parts(cell.as_ptr(), 1);
    let _ = DeviceAtomic::<u32, Block>::new_scoped(0);
    let _ = DeviceAtomic::assume_slice::<Block, Shared>(&[cell]);
    let _ = AppendBuffer::new(&mut [0], &mut AppendState::new()).assume::<Block, Shared>();
}
