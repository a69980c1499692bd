//! Algorithms over the [contract](crate::contract). They name no platform, so loom and the simulator
//! check the code that ships.

pub mod float;
pub mod group;
pub mod merge;
pub mod set_up;
#[allow(dead_code, reason = "only a platform without narrow atomics needs it")]
pub mod subword;
