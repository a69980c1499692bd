//! Maps each ordering to the ordering of a PTX instruction, and to the fences before and after it.

use core::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

/// What an instruction does to memory. PTX's `red` counts as a `Write`, because it cannot acquire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
}

/// Implements `order` as one `instruction` with SeqCst fences before or after it, as needed.
/// `instruction` is given the ordering that it must have itself, which is never SeqCst.
///
/// Before sm_70, instructions have no orderings, so the fences provide all of it.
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
        // The fence comes first, as in NVIDIA's ABI. A trailing fence would not be compatible with
        // CUDA C++.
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

/// Returns one ordering that is as strong as both of a compare-exchange's, because PTX takes only
/// one.
#[inline]
pub fn strongest(success: Ordering, failure: Ordering) -> Ordering {
    match (success, failure) {
        (_, SeqCst) => SeqCst,
        (Relaxed, Acquire) => Acquire,
        (Release, Acquire) => AcqRel,
        _ => success,
    }
}
