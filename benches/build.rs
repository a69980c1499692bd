//! Builds the kernels.

fn main() {
    // Vector adds need PTX 8.1.
    device_atomic_build::Kernels::new()
        .architectures(["sm_75", "sm_90"])
        .ptx_version("8.4")
        .build();
}
