//! Spin locks that guard plain counters.

use super::Grouping;

/// How a lock is taken and released.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Form {
    /// An Acquire `swap` and a Release `store`.
    Swap,
    /// An Acquire `compare_exchange` and a Release `store_and`.
    CompareExchange,
    /// Relaxed operations, with an Acquire and a Release fence.
    Fence,
    /// Relaxed operations alone.
    Relaxed,
    /// `Swap` on `core::sync::atomic`. Needs sm_70.
    Core,
}

/// A lock and its counter. They are in different cache lines, because an atomic on the lock would
/// otherwise refresh the cached counter too.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Guarded {
    lock: [u32; 32],
    /// The increments that were not lost.
    pub count: u32,
    /// The increments that threads gave up on, having run out of tries.
    pub abandoned: u32,
    padding: [u32; 30],
}

/// What a lock kernel is given.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Job {
    /// The device address of a zeroed [`Guarded`] for each group.
    pub locks: u64,
    /// Which threads share a lock.
    pub grouping: Grouping,
    /// How they use it.
    pub form: Form,
    /// The increments that each thread makes.
    pub rounds: u32,
}

#[cfg(all(target_arch = "nvptx64", not(unoptimized)))]
mod kernel {
    use super::{Form, Guarded, Job};
    use device_atomic::Ordering::{Acquire, Relaxed, Release};
    use device_atomic::launch::Item;
    use device_atomic::{DeviceAtomicRef, Scope, fence};

    crate::atomics::order::at_every_scope!(run(Job):
        lock_block = Block, lock_cluster = Cluster, lock_device = Device, lock_system = System);

    const TRIES: u32 = 1 << 20;

    #[inline(always)]
    unsafe fn run<S: Scope>(job: &Job) {
        let (group, _) = job.grouping.place(Item::current().index() as u32);
        let guarded = (job.locks as *mut Guarded).wrapping_add(group as usize);
        // SAFETY: the job has a lock for each group.
        let (lock, count, abandoned) = unsafe {
            (
                DeviceAtomicRef::<u32, S>::from_ptr((&raw mut (*guarded).lock).cast()),
                &raw mut (*guarded).count,
                DeviceAtomicRef::<u32>::from_ptr(&raw mut (*guarded).abandoned),
            )
        };
        // SAFETY: this runs under the lock. In a control it races, on purpose.
        let increment = || unsafe { *count += 1 };
        let left = match job.form {
            Form::Swap => repeat(
                job.rounds,
                || lock.swap(1, Acquire) == 0,
                increment,
                || lock.store(0, Release),
            ),
            Form::CompareExchange => repeat(
                job.rounds,
                || lock.compare_exchange(0, 1, Acquire, Relaxed).is_ok(),
                increment,
                || lock.store_and(0, Release),
            ),
            Form::Fence => repeat(
                job.rounds,
                || lock.swap(1, Relaxed) == 0,
                || {
                    fence::<S>(Acquire);
                    increment();
                    fence::<S>(Release);
                },
                || lock.store(0, Relaxed),
            ),
            Form::Relaxed => repeat(
                job.rounds,
                || lock.swap(1, Relaxed) == 0,
                increment,
                || lock.store(0, Relaxed),
            ),
            #[cfg(target_feature = "sm_70")]
            Form::Core => {
                // SAFETY: every thread of this launch uses core's atomics on the lock.
                let lock = unsafe { core::sync::atomic::AtomicU32::from_ptr(lock.as_ptr()) };
                repeat(
                    job.rounds,
                    || lock.swap(1, Acquire) == 0,
                    increment,
                    || lock.store(0, Release),
                )
            }
            #[cfg(not(target_feature = "sm_70"))]
            Form::Core => job.rounds,
        };
        abandoned.store_add(left, Relaxed);
    }

    /// Runs `body` under the lock `rounds` times. Returns how many rounds were left when it ran out
    /// of tries.
    ///
    /// No lane spins while another lane of its warp holds the lock, so this cannot deadlock on
    /// sm_6x.
    #[inline(always)]
    fn repeat(
        mut rounds: u32,
        take: impl Fn() -> bool,
        body: impl Fn(),
        release: impl Fn(),
    ) -> u32 {
        let mut tries = TRIES;
        while rounds > 0 && tries > 0 {
            if take() {
                body();
                release();
                rounds -= 1;
            }
            tries -= 1;
        }
        rounds
    }
}
