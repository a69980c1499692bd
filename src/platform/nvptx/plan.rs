//! The table from an ordering to a PTX instruction and the fences round it.

use core::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

/// What an instruction does to memory. PTX's `red` counts as a `Write`: it cannot acquire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
}

/// Runs `instruction` with the ordering that it must carry itself, which is never SeqCst, between
/// the SeqCst fences that make up the rest of `order`.
///
/// Where instructions carry no ordering (before sm_70), fences supply all of it.
#[inline(always)]
pub fn ordered<R>(
    instructions_order: bool,
    access: Access,
    order: Ordering,
    fence: impl Fn(),
    instruction: impl FnOnce(Ordering) -> R,
) -> R {
    let acquires = access != Access::Write && matches!(order, Acquire | AcqRel | SeqCst);
    let (before, own, after) = match order {
        _ if !instructions_order => (matches!(order, Release | AcqRel | SeqCst), Relaxed, acquires),
        // The fence leads, as in NVIDIA's ABI: a trailing one would not mix with CUDA C++.
        SeqCst if acquires => (true, Acquire, false),
        SeqCst => (true, Relaxed, false),
        _ => (false, order, false),
    };
    if before {
        fence();
    }
    let result = instruction(own);
    if after {
        fence();
    }
    result
}

/// One ordering that meets both of a compare-exchange's, as PTX has room for only one.
#[inline]
pub fn strongest(success: Ordering, failure: Ordering) -> Ordering {
    match (success, failure) {
        (_, SeqCst) => SeqCst,
        (Relaxed, Acquire) => Acquire,
        (Release, Acquire) => AcqRel,
        _ => success,
    }
}
