//! Builds the kernels.

fn main() {
    device_atomic_build::Kernels::new().build();
}
