//! Builds the kernels.

fn main() {
    device_atomic_build::Kernels::new().architectures(["sm_75", "sm_90"]).build();
}
