//! What the GPU that we are compiling for can do.

const fn number(digits: &str) -> u32 {
    match u32::from_str_radix(digits, 10) {
        Ok(number) => number,
        Err(_) => panic!("the build script writes a number"),
    }
}

/// Whether the compiler emits at least this sm and this PTX version (84 is 8.4).
const fn has(sm: u32, ptx: u32) -> bool {
    number(env!("DEVICE_ATOMIC_SM")) >= sm && number(env!("DEVICE_ATOMIC_PTX")) >= ptx
}

/// Whether the GPU has PTX's formal memory model. Its instructions then take orderings, and its
/// lanes make progress independently.
pub const MEMORY_MODEL: bool = has(70, 60);
pub const WARP_MATCH: bool = has(70, 60);
pub const ACTIVEMASK: bool = has(70, 62);
pub const NANOSLEEP: bool = has(70, 63);
pub const F16_PAIRS: bool = has(70, 62);
pub const REDUX: bool = has(80, 70);
pub const BF16_PAIRS: bool = has(90, 78);
pub const CLUSTERS: bool = has(90, 78);
pub const F32_VECTORS: bool = has(90, 81);
/// 128-bit atomics. PTX 8.3 has them too, but not at System scope, which is the default.
pub const B128: bool = has(90, 84);
