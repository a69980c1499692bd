//! Builds the kernels, for the card that the simulator stands for.

fn main() {
    device_atomic_build::Kernels::new().architectures(["sm_90"]).build();
}
