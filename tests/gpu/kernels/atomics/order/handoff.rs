//! Message passing in which the reader has the payload's old value in its cache.
//!
//! Either side may be a kernel thread or a host thread: both run this source.

use device_atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use device_atomic::{DeviceAtomic, Scope, Value, fence};

/// How the flag is written and read. By default the writer does a Release `store` of a `u32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Form {
    /// Relaxed on both sides: the control.
    Relaxed,
    /// An Acquire `load`.
    Load,
    /// A SeqCst `store` and `load`.
    SeqCst,
    /// Relaxed accesses, with a Release and an Acquire fence.
    Fence,
    /// A Release `store_add` and an Acquire `fetch_or`.
    Rmw,
    /// A compare-exchange that succeeds, with (Acquire, Relaxed).
    CompareExchange,
    /// A compare-exchange that fails, with (Release, Acquire).
    FailedRelease,
    /// A compare-exchange that fails, with (Relaxed, Acquire).
    FailedRelaxed,
    /// A Release `store_add` on an `f32`, and an Acquire `fetch_add` of zero.
    FloatAdd,
    /// A Release `store_max` on an `f64`, and an Acquire `fetch_min` of NaN.
    FloatExtreme,
    /// A Release `store_add` on a `u8`, and a compare-exchange that fails with (Relaxed, Acquire).
    /// Needs sm_70.
    Byte,
    /// An Acquire `try_wait_until`. Needs sm_70.
    Wait,
    /// A Release `store` and an Acquire `load` of a `u128`. Needs sm_90.
    Wide,
}

/// What a writer and a reader share, apart from the payloads. The flag and the request each have
/// their own cache line.
#[repr(C, align(128))]
#[derive(Clone, Copy, Debug)]
pub struct Channel {
    flag: [u32; 32],
    /// The round that the reader is ready for.
    request: [u32; 32],
    /// The device address of two zeroed `u32` for each round: the payload, and its neighbour.
    pub payloads: u64,
    /// How the flag is used.
    pub form: Form,
    /// How many payloads to pass.
    pub rounds: u32,
    /// The number of rounds in which the reader saw the flag. It is below `rounds` if either side
    /// gave up waiting.
    pub received: u32,
    /// The number of those rounds in which the reader then read an old payload.
    pub stale: u32,
}

impl Channel {
    /// A channel that has not been used.
    pub fn new(form: Form, rounds: u32, payloads: u64) -> Self {
        Self { flag: [0; 32], request: [0; 32], payloads, form, rounds, received: 0, stale: 0 }
    }
}

/// Answers each request by writing the round's number to the payload with a plain store, and then
/// to the flag. Gives up when `keep_waiting` returns false.
#[inline(always)]
pub unsafe fn write<S: Scope>(channel: *mut Channel, mut keep_waiting: impl FnMut() -> bool) {
    // SAFETY: the channel is valid. Each payload is written once, before its flag.
    unsafe {
        let (form, payloads) = ((*channel).form, (*channel).payloads as *mut [u32; 2]);
        let request = cell::<u32, S>(&raw mut (*channel).request);
        for round in 1..(*channel).rounds + 1 {
            while request.load(Relaxed) != round {
                if !keep_waiting() {
                    return;
                }
            }
            (*payloads.add(round as usize - 1))[0] = round;
            raise::<S>(form, &raw mut (*channel).flag, round);
        }
    }
}

/// In each round, loads the payload's cache line, requests the payload, waits for the flag, and
/// reads the payload with a plain load. Gives up when `keep_waiting` returns false.
#[inline(always)]
pub unsafe fn read<S: Scope>(channel: *mut Channel, mut keep_waiting: impl FnMut() -> bool) {
    // SAFETY: the channel is valid. Only the control's read races, and it does so on purpose.
    unsafe {
        let (form, payloads) = ((*channel).form, (*channel).payloads as *const [u32; 2]);
        let request = cell::<u32, S>(&raw mut (*channel).request);
        let (mut received, mut stale) = (0, 0);
        'rounds: for round in 1..(*channel).rounds + 1 {
            let payload = payloads.add(round as usize - 1);
            // Reading the payload's neighbour caches the line without a race. The neighbour is
            // zero, and adding it makes the request wait for that read.
            request.store(round + (*payload)[1], Relaxed);
            while !is_raised::<S>(form, &raw mut (*channel).flag, round) {
                if !keep_waiting() {
                    break 'rounds;
                }
            }
            stale += u32::from((*payload)[0] != round);
            received += 1;
        }
        ((*channel).received, (*channel).stale) = (received, stale);
    }
}

#[inline(always)]
unsafe fn cell<'a, T: Value, S: Scope>(line: *mut [u32; 32]) -> &'a DeviceAtomic<T, S> {
    // SAFETY: a cache line is aligned for any value, and both sides view it as the same type.
    unsafe { &*line.cast() }
}

#[inline(always)]
unsafe fn raise<S: Scope>(form: Form, flag: *mut [u32; 32], round: u32) {
    // SAFETY: the caller passes the flag of a valid channel.
    unsafe {
        let word = cell::<u32, S>(flag);
        match form {
            Form::Relaxed => word.store(round, Relaxed),
            Form::SeqCst => word.store(round, SeqCst),
            Form::Fence => {
                fence::<S>(Release);
                word.store(round, Relaxed);
            }
            Form::Rmw => word.store_add(1, Release),
            Form::FloatAdd => cell::<f32, S>(flag).store_add(1.0, Release),
            Form::FloatExtreme => cell::<f64, S>(flag).store_max(round.into(), Release),
            #[cfg(target_feature = "sm_70")]
            Form::Byte => cell::<u8, S>(flag).store_add(1, Release),
            #[cfg(target_feature = "sm_90")]
            Form::Wide => cell::<u128, S>(flag).store(u128::from(round) << 64, Release),
            _ => word.store(round, Release),
        }
    }
}

#[inline(always)]
unsafe fn is_raised<S: Scope>(form: Form, flag: *mut [u32; 32], round: u32) -> bool {
    // SAFETY: the caller passes the flag of a valid channel.
    unsafe {
        let word = cell::<u32, S>(flag);
        match form {
            Form::Relaxed => word.load(Relaxed) == round,
            Form::Load => word.load(Acquire) == round,
            Form::SeqCst => word.load(SeqCst) == round,
            Form::Fence => (word.load(Relaxed) == round).then(|| fence::<S>(Acquire)).is_some(),
            Form::Rmw => word.fetch_or(0, Acquire) == round,
            Form::CompareExchange => word.compare_exchange(round, round, Acquire, Relaxed).is_ok(),
            Form::FailedRelease => word.compare_exchange(!0, 0, Release, Acquire) == Err(round),
            Form::FailedRelaxed => word.compare_exchange(!0, 0, Relaxed, Acquire) == Err(round),
            Form::FloatAdd => cell::<f32, S>(flag).fetch_add(0.0, Acquire) == round as f32,
            Form::FloatExtreme => cell::<f64, S>(flag).fetch_min(f64::NAN, Acquire) == round.into(),
            #[cfg(target_feature = "sm_70")]
            Form::Byte => {
                let (now, never) = (round as u8, round as u8 ^ 0x80);
                cell::<u8, S>(flag).compare_exchange(never, 0, Relaxed, Acquire) == Err(now)
            }
            #[cfg(target_feature = "sm_70")]
            Form::Wait => word.try_wait_until(Acquire, 4, |flag| flag == round).is_ok(),
            #[cfg(target_feature = "sm_90")]
            Form::Wide => cell::<u128, S>(flag).load(Acquire) == u128::from(round) << 64,
            #[cfg(not(target_feature = "sm_90"))]
            _ => panic!("this build lacks that form"),
        }
    }
}

#[cfg(all(target_arch = "nvptx64", not(unoptimized)))]
mod kernel {
    use super::{Channel, read, write};
    use device_atomic::launch::Item;
    use device_atomic::scope::{Device, System};

    /// A `keep_waiting` function that allows some seconds of polling in total.
    fn poll_limit() -> impl FnMut() -> bool {
        let mut polls = 0_u32;
        move || {
            polls += 1;
            polls < 1 << 24
        }
    }

    /// Each channel has two blocks of one thread: a writer and a reader.
    #[unsafe(no_mangle)]
    unsafe extern "ptx-kernel" fn handoff(channels: *mut Channel) {
        let thread = Item::current().index() as usize;
        // SAFETY: the host has made the channels.
        unsafe {
            match thread % 2 {
                0 => write::<Device>(channels.add(thread / 2), poll_limit()),
                _ => read::<Device>(channels.add(thread / 2), poll_limit()),
            }
        }
    }

    /// One thread, whose partner is on the host.
    #[unsafe(no_mangle)]
    unsafe extern "ptx-kernel" fn handoff_with_host(channel: *mut Channel, writes: u64) {
        // SAFETY: the host has made the channel.
        unsafe {
            match writes {
                0 => read::<System>(channel, poll_limit()),
                _ => write::<System>(channel, poll_limit()),
            }
        }
    }
}
