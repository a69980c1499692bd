//! One example embeds the file that holds its PTX. The simulator runs its source, so any file will do.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=KERNEL_PTX={}/build.rs", env!("CARGO_MANIFEST_DIR"));
}
