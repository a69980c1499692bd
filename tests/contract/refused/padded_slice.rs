//! Cells that are larger than their values cannot be viewed as a slice of values.

use device_atomic::{Custom, DeviceAtomic};

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Rgb([u8; 3]);

// SAFETY: an array of bytes has no padding.
unsafe impl bytemuck::NoUninit for Rgb {}

impl Custom for Rgb {
    type Bits = u32;
}

fn main() {
    DeviceAtomic::get_mut_slice(&mut [DeviceAtomic::new(Rgb([0; 3]))]);
}
