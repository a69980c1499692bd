//! Counters that wrap. These tests start them just short of that, which only this module can do.

use super::{ArrayQueue, Mutex, Semaphore};
use crate::DeviceAtomic;
use crate::Ordering::Relaxed;
use std::thread;
use std::vec::Vec;

/// The count of releases, 100 short of wrapping.
const LATE: u64 = (u32::MAX as u64 - 100) << 32;

fn in_threads<R: Send>(work: impl Fn(u32) -> R + Sync) -> Vec<R> {
    thread::scope(|threads| {
        let work = &work;
        let all = Vec::from_iter((0..4).map(|thread| threads.spawn(move || work(thread))));
        all.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn a_mutex_works_as_its_count_wraps() {
    let count = Mutex::new(0);
    count.line.0.store(LATE, Relaxed);
    let increment = |count: &mut u32| {
        let before = *count;
        thread::yield_now();
        *count = before + 1;
    };
    in_threads(|_| (0..100).for_each(|_| count.with(increment)));
    assert_eq!(count.line.0.load(Relaxed), 299 << 32);
    assert_eq!(count.try_lock().as_deref(), Some(&400));
}

#[test]
fn a_semaphore_works_as_its_count_wraps() {
    let (permits, inside) = (Semaphore::new(2), DeviceAtomic::new(0));
    permits.0.0.store_add(LATE, Relaxed);
    let enter = || {
        assert!(inside.fetch_add(1, Relaxed) < 2);
        thread::yield_now();
        inside.store_sub(1, Relaxed);
    };
    in_threads(|_| (0..100).for_each(|_| permits.with(enter)));
    assert_eq!(permits.available(), 2);
}

#[test]
fn a_waiter_that_sleeps_through_billions_of_releases_is_still_served() {
    let permits = Semaphore::new(0);
    thread::scope(|threads| {
        threads.spawn(|| permits.acquire());
        permits.0.0.wait(0, Relaxed);
        permits.0.0.store_add((3 << 62) - 1, Relaxed);
    });
    assert_eq!(permits.available(), 0);
}

fn queue_wraps<const N: usize>() {
    let (queue, period) = (ArrayQueue::<u32, N>::new(), (1 << 30) / N * N);
    let start = period - 10 * N;
    queue.state.ends.store((start as u64) << 32, Relaxed);
    queue.slots.iter().for_each(|slot| slot.stamp.store(2 * start as u32, Relaxed));
    let mut popped = in_threads(|thread| {
        let exchange = |round| {
            while queue.push(100 * thread + round).is_err() {
                thread::yield_now();
            }
            queue.pop().expect("this thread's value, or another's, is there")
        };
        Vec::from_iter((0..100).map(exchange))
    })
    .concat();
    popped.sort_unstable();
    assert!(popped.into_iter().eq(0..400));
    assert_eq!(queue.state.ends.load(Relaxed), (400 - 10 * N as u64) << 32);
}

#[test]
fn a_queue_of_any_capacity_works_as_its_positions_wrap() {
    queue_wraps::<1>();
    queue_wraps::<3>();
    queue_wraps::<4>();
    queue_wraps::<7>();
}
