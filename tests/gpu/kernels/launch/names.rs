//! Kernels whose names could collide, with each other or with what the macro adds.

use device_atomic::prelude::*;

macro_rules! writing {
    ($($module:ident: $value:literal),*) => {$(
        /// Has a kernel of the same name as its neighbour's, from the same line of the source.
        pub mod $module {
            /// Writes this module's number.
            #[device_atomic::kernel]
            pub fn mark(out: device_atomic::Output<u32>) {
                super::write(out, $value);
            }
        }
    )*};
}

writing!(first: 1, second: 2);

/// A generic function, of which each kernel here is an instance.
fn write<T: Copy>(out: Output<T>, value: T) {
    out.for_each(|(_, slot)| *slot = value);
}

/// Its parameters have its own name, and those of the variables in a `launch`.
#[kernel(crate = ::device_atomic)]
pub fn r#move(executor: u32, shape: u32, launch: u32, item: u32, r#move: Output<[u32; 4]>) {
    write(r#move, [executor, shape, launch, item]);
}

/// Other launchers know it by its exported name.
#[kernel(name = "exported_fill")]
pub fn exported(value: u32, out: Output<u32>) {
    write(out, value);
}
