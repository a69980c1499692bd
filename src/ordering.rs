//! Fences, and the orderings that each kind of access may have.

use crate::Ordering::{self, AcqRel, Acquire, Relaxed, Release};
use crate::Scope;
use crate::contract::Platform;
use crate::platform::Selected;

/// Orders this thread's memory accesses for the threads in scope `S`, as
/// [`core::sync::atomic::fence`] does.
///
/// An Acquire fence pairs with an earlier load or `fetch_*`. It does not pair with a `store_*`,
/// which does not count as a read.
///
/// # Panics
///
/// If `order` is Relaxed.
///
/// ```
/// use device_atomic::{DeviceAtomic, Ordering::*, fence, scope::System};
///
/// let (data, ready) = (DeviceAtomic::new(0), DeviceAtomic::new(false));
/// std::thread::scope(|threads| {
///     threads.spawn(|| {
///         data.store(7, Relaxed);
///         fence::<System>(Release);
///         ready.store(true, Relaxed);
///     });
///     ready.wait(false, Relaxed);
///     fence::<System>(Acquire);
///     assert_eq!(data.load(Relaxed), 7);
/// });
/// ```
#[inline]
#[track_caller]
#[doc(alias("atomic_thread_fence", "threadfence"))]
pub fn fence<S: Scope>(order: Ordering) {
    if matches!(order, Relaxed) {
        panic!("there is no such thing as a relaxed fence; use Acquire, Release, AcqRel or SeqCst");
    }
    Selected::fence::<S>(order);
}

/// Keeps the Rust compiler from moving memory accesses across it, and emits no instruction. To order
/// accesses for another thread, use a [`fence`].
///
/// Unlike [`core::sync::atomic::compiler_fence`], it also compiles in an NVIDIA kernel.
///
/// # Panics
///
/// If `order` is Relaxed.
///
/// ```
/// use device_atomic::{DeviceAtomic, Ordering::*, compiler_fence};
///
/// let (data, ready) = (DeviceAtomic::new(0), DeviceAtomic::new(false));
/// data.store(7, Relaxed);
/// compiler_fence(Release);
/// ready.store(true, Relaxed);
/// assert_eq!(data.into_inner(), 7);
/// ```
#[inline]
#[track_caller]
pub fn compiler_fence(order: Ordering) {
    if matches!(order, Relaxed) {
        panic!(
            "there is no such thing as a relaxed compiler fence; use Acquire, Release, AcqRel or SeqCst"
        );
    }
    Selected::compiler_fence(order);
}

#[inline]
#[track_caller]
pub(crate) fn for_load(order: Ordering) -> Ordering {
    match order {
        Release => {
            panic!("there is no such thing as a release load; use Relaxed, Acquire or SeqCst")
        }
        AcqRel => {
            panic!("there is no such thing as an acquire-release load; use Acquire or SeqCst")
        }
        _ => order,
    }
}

#[inline]
#[track_caller]
pub(crate) fn for_store(order: Ordering) -> Ordering {
    match order {
        Acquire => {
            panic!("there is no such thing as an acquire store; use Relaxed, Release or SeqCst")
        }
        AcqRel => {
            panic!("there is no such thing as an acquire-release store; use Release or SeqCst")
        }
        _ => order,
    }
}

#[inline]
#[track_caller]
pub(crate) fn for_failure(order: Ordering) -> Ordering {
    match order {
        Release => panic!("there is no such thing as a release failure ordering; use Relaxed"),
        AcqRel => {
            panic!("there is no such thing as an acquire-release failure ordering; use Acquire")
        }
        _ => order,
    }
}
