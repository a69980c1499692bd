fn main() {
    device_atomic_build::Kernels::new().build();
}
