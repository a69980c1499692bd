//! The by-value methods keep the handle's borrow.

use device_atomic::{Contended, DeviceAtomic, DeviceAtomicRef};

fn cell() -> &'static DeviceAtomic<u32> {
    let mut value = 0;
    DeviceAtomicRef::new(&mut value).as_cell()
}

fn view() -> Contended<'static, u32> {
    let mut value = 0;
    DeviceAtomicRef::new(&mut value).contended()
}

fn main() {
    let _ = (cell(), view());
}
