//! Locks and queues on a host, with values that need dropping, and at their limits.

use device_atomic::sync::{ArrayQueue, Latch, Mutex, QueueSlot, QueueState, Semaphore, SliceQueue};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;

fn panics(run: impl FnOnce()) -> bool {
    catch_unwind(AssertUnwindSafe(run)).is_err()
}

#[test]
fn a_panic_gives_back_a_lock_or_a_permit() {
    let (mutex, permit) = (Mutex::new(1), Semaphore::new(1));
    assert!(panics(|| mutex.with(|_| panic!())) && panics(|| permit.with(|| panic!())));
    assert_eq!((mutex.try_lock().as_deref(), permit.available()), (Some(&1), 1));
}

#[test]
fn an_overflow_panics_and_changes_nothing() {
    let (full, open) = (Semaphore::new(Semaphore::MAX_PERMITS), Latch::new(1));
    open.count_down();
    assert!(panics(|| full.release()) && panics(|| open.count_down()));
    assert_eq!(
        format!("{full:?} {open:?}"),
        "Semaphore { available: 1073741824 } Latch { count: 0 }"
    );
    assert!(panics(|| _ = Semaphore::new(Semaphore::MAX_PERMITS + 1)));
    assert!(panics(|| _ = Latch::new(Latch::MAX_COUNT + 1)));
}

#[test]
fn a_queue_drops_each_value_once() {
    let value = Arc::new(());
    let queue = ArrayQueue::<_, 3>::new();
    for _ in 0..5 {
        _ = [queue.push(value.clone()), queue.push(value.clone())];
        queue.pop();
    }
    assert_eq!((queue.len(), Arc::strong_count(&value)), (2, 3));
    drop(queue);

    let (mut state, mut slots) = (QueueState::new(), [QueueSlot::new()]);
    SliceQueue::new(&mut state, &mut slots).push(value.clone()).unwrap();
    assert_eq!(SliceQueue::new(&mut state, &mut slots).pop(), None);
    assert_eq!(Arc::strong_count(&value), 1);
}

#[test]
fn a_queue_with_no_room_refuses_everything() {
    let queue = ArrayQueue::<u8, 0>::new();
    assert_eq!((queue.push(1), queue.pop()), (Err(1), None));
}

#[test]
fn each_consumer_gets_each_producers_values_in_order() {
    const EACH: usize = 3000;
    let queue = &ArrayQueue::<(usize, usize), 5>::new();
    let consume = || {
        let polls = std::iter::repeat_with(|| queue.pop());
        let yielding = polls.inspect(|value| value.map_or_else(thread::yield_now, drop));
        Vec::from_iter(yielding.flatten().take(EACH))
    };
    let produce = |producer| {
        for value in 0..EACH {
            while queue.push((producer, value)).is_err() {
                thread::yield_now();
            }
        }
    };
    let received = thread::scope(|threads| {
        (0..2).for_each(|producer| drop(threads.spawn(move || produce(producer))));
        [threads.spawn(consume), threads.spawn(consume)].map(|it| it.join().unwrap())
    });
    for (values, producer) in received.iter().flat_map(|values| [(values, 0), (values, 1)]) {
        assert!(values.iter().filter(|it| it.0 == producer).is_sorted());
    }
    let mut all = received.concat();
    all.sort_unstable();
    assert!(
        all.into_iter().eq((0..2).flat_map(|producer| (0..EACH).map(move |it| (producer, it))))
    );
}
