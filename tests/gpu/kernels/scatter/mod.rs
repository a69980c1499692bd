//! One scatter for each kind of cell and operation, as a kernel and as a host function.

mod operand;
pub mod subjects;
#[cfg(target_arch = "nvptx64")]
mod totals;
