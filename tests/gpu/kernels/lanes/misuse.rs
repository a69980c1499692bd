//! Safe code that misuses shared memory. It must panic before any thread uses the memory.

use super::Job;
use device_atomic::DeviceAtomic;

pub fn recursion(job: Job) {
    fn descend(job: Job, depth: u32) {
        job.item.with_shared(depth, |[_]| match depth {
            0 => descend(job, 1),
            _ => job.check(false),
        });
    }
    descend(job, core::hint::black_box(0));
}

pub fn too_much(job: Job) {
    job.item.with_dynamic_shared(|memory| job.check(memory.atomics(1 << 18, 0_u32).is_empty()));
}

pub fn early_end(job: Job) {
    if job.item.local_index() != 1 {
        job.item.with_shared(true, |_: &[DeviceAtomic<bool, _, _>; 8]| job.check(false));
    }
}

pub fn two_arrays(job: Job) {
    match job.item.local_index() {
        1 => job.item.with_shared(true, |[_]| job.check(false)),
        _ => job.item.with_shared(7_u8, |[_]| job.check(false)),
    }
}

pub fn two_lengths(job: Job) {
    let len = if job.item.local_index() == 1 { 8 } else { 9 };
    job.item.with_dynamic_shared(|memory| job.check(memory.atomics(len, true).is_empty()));
}
