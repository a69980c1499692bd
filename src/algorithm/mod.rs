//! Algorithms that use only the traits of the [contract](crate::contract). They are the same on
//! every platform, so loom and the simulator check the code that really runs on a GPU.

pub mod float;
pub mod group;
pub mod merge;
pub mod set_up;
#[allow(dead_code, reason = "only a platform without narrow atomics needs it")]
pub mod subword;
