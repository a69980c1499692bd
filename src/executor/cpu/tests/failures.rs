//! Panics and divergent collectives end a launch with an error.

use super::super::{Cause, Failure};
use super::{Cells, grid, run};
use crate::Ordering::Relaxed;
use crate::launch::Item;
use core::sync::atomic::{AtomicBool, AtomicU32};
use core::time::Duration;
use std::string::{String, ToString};

/// The error of one block of `threads`, all of which have stopped.
fn error(threads: u32, kernel: impl Fn(Item, &Cells) + Send + Sync + 'static) -> String {
    let Failure { cause, still_running } = run(grid(1, threads), 1, kernel).unwrap_err();
    assert!(!still_running, "{cause}");
    cause.to_string()
}

struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

#[test]
fn a_panic_gives_its_thread_message_and_location() {
    let kernel = |item: Item, _: &_| assert!(item.index() != 7, "{} is unlucky", item.index());
    let line = line!() - 1;
    let Cause::Panic { item, message, location } = run(grid(3, 4), 0, kernel).unwrap_err().cause
    else {
        panic!("it failed for another cause");
    };
    assert_eq!((item.block_index(), item.local_index(), &*message), (1, 3, "7 is unlucky"));
    assert_eq!(location.map(|(file, line, _)| (file, line)), Some((file!().into(), line)));
}

#[test]
fn a_panic_stops_a_launch_that_would_take_years() {
    let launch = super::Launch::new(
        crate::launch::NdRange::from_grid([1 << 30, 1 << 15, 1], [64, 1, 1]).unwrap(),
    );
    assert!(!run(launch, 0, |item, _| assert!(item.index() != 100_000)).unwrap_err().still_running);
}

#[test]
fn no_thread_goes_on_from_a_wait_for_one_that_panicked() {
    static WENT_ON: AtomicU32 = AtomicU32::new(0);
    static DROPPED: AtomicU32 = AtomicU32::new(0);
    let waits: [fn(Item, &Cells); 5] = [
        |item, _| item.barrier(),
        |item, _| _ = item.warp().shuffle(1, 0),
        |item, _| item.with_shared(0, |[_]| ()),
        |_, flag| _ = flag[0].wait(0, Relaxed),
        |_, flag| while flag[0].try_wait(0, Relaxed, 2).is_err() {},
    ];
    for (wait, culprit) in waits.into_iter().flat_map(|wait| [(wait, 0), (wait, 7)]) {
        let text = error(8, move |item, flag| {
            let _guard = OnDrop(|| _ = DROPPED.fetch_add(1, Relaxed));
            assert!(item.local_index() != culprit, "the culprit");
            wait(item, flag);
            WENT_ON.fetch_add(1, Relaxed);
        });
        assert!(text.ends_with("the culprit"), "{text}");
    }
    assert_eq!((WENT_ON.load(Relaxed), DROPPED.load(Relaxed)), (0, 10 * 8));
}

#[test]
fn threads_at_different_collectives_are_an_error() {
    let collectives: [fn(Item); 5] = [
        |item| item.barrier(),
        |item| _ = item.barrier_count(true),
        |item| item.with_shared(0, |[_]| ()),
        |item| item.warp().sync(),
        |item| _ = item.warp().ballot(true),
    ];
    for (a, b) in (0..5).flat_map(|a| (0..5).map(move |b| (a, b))) {
        let kernel = move |item: Item, _: &_| collectives[[a, b][item.index() as usize % 2]](item);
        if a == b {
            run(grid(1, 6), 0, kernel).unwrap();
        } else {
            let text = error(6, kernel);
            assert!(
                text.contains("waiting at a different one") && text.contains(file!()),
                "{text}"
            );
        }
    }
}

#[test]
fn a_warp_may_vote_while_another_is_at_a_barrier() {
    let kernel = |item: Item, _: &_| {
        if item.warp().index() == 1 {
            assert_eq!(item.warp().ballot(true), 0xff);
        }
        item.barrier();
    };
    run(grid(1, 40), 0, kernel).unwrap();
}

#[test]
fn a_shuffle_from_a_lane_that_has_ended_is_an_error() {
    let text = error(4, |item, _| {
        if item.local_index() != 2 {
            item.warp().shuffle(1, 2);
        }
    });
    assert!(
        text.contains("lane 2 of the warp, which has ended") && text.contains(file!()),
        "{text}"
    );
}

#[test]
fn a_destructor_may_wait_at_a_barrier_while_its_thread_unwinds() {
    static ARRIVED: AtomicU32 = AtomicU32::new(0);
    static LEFT_EARLY: AtomicBool = AtomicBool::new(false);
    let text = error(4, |item, _| {
        let _guard = OnDrop(|| {
            ARRIVED.fetch_add(1, Relaxed);
            item.barrier();
            LEFT_EARLY.fetch_or(ARRIVED.load(Relaxed) != 4, Relaxed);
        });
        assert!(item.local_index() != 1, "the culprit");
        item.barrier_count(true);
    });
    assert!(text.ends_with("the culprit") && !LEFT_EARLY.load(Relaxed), "{text}");
}

#[test]
fn a_thread_that_cannot_be_stopped_is_left_running() {
    static RELEASED: AtomicBool = AtomicBool::new(false);
    let kernel = |item: Item, _: &_| {
        assert_eq!(item.local_index(), 0);
        while !RELEASED.load(Relaxed) {
            std::thread::sleep(Duration::from_millis(10));
        }
    };
    let failure = super::in_pool(1, || run(grid(1, 2), 0, kernel)).unwrap_err();
    RELEASED.store(true, Relaxed);
    assert!(failure.still_running && matches!(failure.cause, Cause::Panic { .. }));
}
