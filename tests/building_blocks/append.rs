//! The append buffer, on the host.

use device_atomic::{AppendBuffer, AppendState};
use std::sync::Barrier;
use std::{mem, thread};

const GUARD: usize = usize::MAX;

/// Runs `work` on `threads` threads at once, over a buffer that has a guard slot on each side.
fn race(
    capacity: usize,
    threads: usize,
    work: impl Fn(&AppendBuffer<usize>, usize) + Sync,
) -> (Vec<usize>, AppendState) {
    let (mut memory, mut state) = (vec![GUARD; capacity + 2], AppendState::new());
    let buffer = AppendBuffer::new(&mut memory[1..=capacity], &mut state);
    let start = Barrier::new(threads);
    thread::scope(|scope| {
        for id in 0..threads {
            let (buffer, start, work) = (&buffer, &start, &work);
            scope.spawn(move || {
                start.wait();
                work(buffer, id);
            });
        }
    });
    let (values, state) = buffer.finish();
    let values = values.to_vec();
    assert!(!values.contains(&GUARD), "an unwritten slot is shown");
    let mut outside = memory[..1].iter().chain(&memory[1 + values.len()..]);
    assert!(outside.all(|&slot| slot == GUARD), "a write is outside the values");
    (values, state)
}

#[test]
fn every_push_lands_once_and_an_exact_fit_is_no_overflow() {
    const EACH: usize = 100_000;
    let (mut values, state) = race(4 * EACH, 4, |buffer, id| {
        for value in id * EACH..(id + 1) * EACH {
            buffer.push(value).unwrap();
        }
    });
    values.sort_unstable();
    assert!(values.into_iter().eq(0..4 * EACH));
    assert!(!state.overflowed());
}

#[test]
fn three_of_64_reservations_fit_in_ten_slots() {
    let (values, state) = race(10, 64, |buffer, id| _ = buffer.reserve(3, id));
    assert_eq!((values.len(), state.overflowed(), state.requested()), (9, true, 192));
    assert!(values.chunk_by(|a, b| a == b).map(<[_]>::len).eq([3, 3, 3]));
}

#[test]
fn refused_requests_past_2_to_the_32_do_not_wrap() {
    let (values, state) = race(10, 64, |buffer, id| {
        while buffer.reserve(3, id).is_ok() {}
        // With a 32-bit count, these two requests would together move it back by 3.
        assert!(buffer.reserve(1 << 31, id).is_err());
        assert!(buffer.reserve((1 << 31) - 3, id).is_err());
        assert!(buffer.push(id).is_err());
    });
    assert_eq!((values.len(), state.overflowed()), (9, true));
    assert!(state.requested() > 1 << 37);
}

#[test]
fn refused_requests_past_2_to_the_64_do_not_wrap() {
    let (values, state) = race(10, 1, |buffer, id| {
        buffer.push(id).unwrap();
        // On a 64-bit target, each of these is counted as a request for 2^40 + 1 slots.
        assert!((0..1 << 24).all(|_| buffer.reserve(usize::MAX, id).is_err()));
    });
    assert_eq!(values.len(), 1);
    assert!(state.requested() > 1 << 55);
}

#[test]
fn a_refusal_closes_the_buffer_and_reports_the_sizes() {
    let (values, state) = race(4, 1, |buffer, _| {
        assert_eq!(buffer.extend_from_slice(&[1, 2]), Ok(0));
        let message = buffer.extend_from_slice(&[3, 4, 5]).unwrap_err().to_string();
        assert!(message.contains("3 more") && message.contains("capacity 4"), "{message}");
        assert!(buffer.push(6).is_err());
    });
    assert_eq!((values, state.requested()), (vec![1, 2], 6));
}

#[test]
fn an_empty_request_fits_in_an_empty_buffer() {
    let (_, state) = race(0, 1, |buffer, _| assert_eq!(buffer.extend_from_slice(&[]), Ok(0)));
    assert!(!state.overflowed());
    let (_, state) = race(0, 1, |buffer, id| assert!(buffer.push(id).is_err()));
    assert!(state.overflowed() && state.is_empty());
}

#[test]
fn a_reservation_that_is_abandoned_is_still_written() {
    let (values, _) = race(8, 1, |buffer, _| {
        let _abandoned = mem::ManuallyDrop::new(buffer.reserve(2, 5));
        let (start, slots) = buffer.reserve(2, 6).unwrap();
        slots[0] = start;
    });
    assert_eq!(values, [5, 5, 2, 6]);
}

#[test]
fn a_used_or_forged_state_is_reset() {
    let mut state = AppendState::from([1000, 0]);
    assert_eq!(AppendBuffer::new(&mut [0; 2], &mut state).finish().0, []);
    let mut state = AppendState::from([1000, 3]);
    let mut slots = [mem::MaybeUninit::<u8>::uninit(); 2];
    assert_eq!(AppendBuffer::from_uninit(&mut slots, &mut state).finish().0, []);
}
