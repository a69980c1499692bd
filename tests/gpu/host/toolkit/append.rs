//! `AppendBuffer`.

use crate::{Rig, Test, config, shapes};
use anyhow::Result;
use device_atomic::{AppendState, launch::NdRange};
use harness::launch;
use std::collections::HashSet;

pub const TESTS: &[Test] = &[
    ("append::three_of_64_reservations_fit_in_ten_slots", three_of_64_fit),
    ("append::refused_requests_do_not_wrap", refused_requests_do_not_wrap),
    ("append::mixed_requests_fill_the_buffer_exactly", mixed_requests),
];

const GUARD: u32 = u32::MAX - 1;

/// One launch, in which request `id` is for `count + id % spread` slots.
#[derive(Clone, Copy)]
struct Wave {
    requests: usize,
    count: usize,
    spread: usize,
}

const THREES: Wave = Wave { requests: 64, count: 3, spread: 1 };

/// Launches each wave on the same buffer. Checks that only requests from the first wave were
/// accepted, that each request's slots are adjacent, and that nothing else was written.
fn run(rig: &Rig, range: NdRange, capacity: usize, waves: &[Wave]) -> Result<AppendState> {
    let (gpu, kernel, config) = (&rig.gpu, rig.kernel("append")?, config(range));
    let mut slots = gpu.upload(&vec![GUARD; 2 * (capacity + 64)])?;
    let (mut state, mut accepted) = (gpu.upload(&[[0u64; 2]])?, gpu.upload(&[0u64])?);
    for Wave { requests, count, spread } in waves {
        let (slots, state, accepted) = (&mut slots, &mut state, &mut accepted);
        // SAFETY: the arguments are the kernel's.
        unsafe {
            launch!(
                gpu, &kernel, config, slots, &capacity, state, requests, count, spread, accepted
            )
        }?;
    }
    let state = AppendState::from(gpu.download(&state)?[0]);
    assert_eq!(gpu.download(&accepted)?, [state.len() as u64]);
    assert!(state.len() <= capacity);

    let slots = gpu.download(&slots)?;
    let (written, rest) = slots.as_chunks::<2>().0.split_at(state.len());
    assert!(rest.iter().all(|&slot| slot == [GUARD; 2]), "a write is past the length");
    assert!((0..).zip(written).all(|(at, slot)| slot[1] == at), "a request got the wrong index");
    let mut seen = HashSet::new();
    for group in written.chunk_by(|a, b| a[0] == b[0]) {
        let id = group[0][0] as usize;
        assert!(seen.insert(id) && group.len() == waves[0].count + id % waves[0].spread);
    }
    Ok(state)
}

fn three_of_64_fit(rig: &Rig) -> Result<()> {
    let state = run(rig, NdRange::covering(64, 64)?, 10, &[THREES])?;
    assert_eq!((state.len(), state.overflowed(), state.requested()), (9, true, 192));
    Ok(())
}

fn refused_requests_do_not_wrap(rig: &Rig) -> Result<()> {
    let range = NdRange::covering(1 << 16, 256)?;
    let pushes = Wave { count: 1, ..THREES };
    // The second wave brings the number of requested slots to exactly 2^32.
    let state = run(rig, range, 10, &[THREES, Wave { count: (1 << 26) - 3, ..THREES }, pushes])?;
    assert_eq!((state.len(), state.requested()), (9, (1 << 32) + 64));
    // Each of these requests counts as 2^40 + 1 slots, so their total passes 2^64.
    let huge = Wave { requests: 1 << 24, count: usize::MAX, spread: 1 };
    let state = run(rig, range, 10, &[THREES, huge, pushes])?;
    assert_eq!((state.len(), state.requested() >> 62), (9, 1));
    Ok(())
}

fn mixed_requests(rig: &Rig) -> Result<()> {
    // The requests are for 0 to 4 slots, and 2 on average.
    let wave = Wave { requests: 20_000, count: 0, spread: 5 };
    for range in shapes() {
        let state = run(rig, range, 40_000, &[wave])?;
        assert_eq!((state.len(), state.overflowed()), (40_000, false));
        let state = run(rig, range, 25_001, &[wave])?;
        assert!(state.len() > 25_001 - 4 && state.overflowed());
        assert_eq!(state.requested(), 40_000);
    }
    Ok(())
}
