//! `ExactSum` and `FixedSum`, against big-integer arithmetic.

mod exact;
mod fixed;
mod oracle;
mod threads;
