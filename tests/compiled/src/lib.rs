//! The kernels that are checked as PTX. All but the proofs are those of the GPU suite.
#![no_std]

#[path = "../../gpu/kernels/launch/collectives.rs"]
pub mod collectives;
pub mod proofs;
#[path = "../../gpu/kernels/launch/scatter.rs"]
pub mod scatter;
#[path = "../../gpu/kernels/launch/sync.rs"]
pub mod sync;
