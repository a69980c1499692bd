//! A cell must have room for its value, and a view must not reach past it.

use device_atomic::{Custom, DeviceAtomic, DeviceAtomicRef};

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Bytes<const N: usize>([u8; N]);

// SAFETY: an array of bytes has no padding.
unsafe impl<const N: usize> bytemuck::NoUninit for Bytes<N> {}

impl<const N: usize> Custom for Bytes<N> {
    type Bits = u32;
}

fn main() {
    let _ = DeviceAtomic::new(Bytes([0; 5]));
    let _ = DeviceAtomicRef::new(&mut Bytes([0; 3]));
}
