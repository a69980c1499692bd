//! Builds the kernels. A launch picks the best of these builds for its card.

fn main() {
    device_atomic_build::Kernels::new().architectures(["sm_75", "sm_90"]).build();
}
