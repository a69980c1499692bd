//! Where a scatter keeps its partials.

use super::arena::Arena;
use crate::bits::Op;
use crate::contract::{Block, Platform, Warp, Word};
use crate::launch::Item;
use crate::platform::{self, Selected};
use crate::{Number, Ordering::Relaxed, scope, space::Shared};
use core::mem::MaybeUninit;

/// The memory that a scatter merges in, and so the threads that share it. Sealed.
///
/// | Pass | Merges in | Called by |
/// |---|---|---|
/// | an [`Item`] | 16 KiB of the block's shared memory, or of the stack on a host | the whole block |
/// | a [`Budget`] | as many bytes of that as you choose | the whole block |
/// | [`Lent`] memory | your own buffer | one thread |
///
/// If a private copy of every cell fits, as [`Target`](super::Target) counts it, no update goes to
/// memory before the end. Otherwise the memory holds a table of hot cells, at 8 more bytes each.
pub trait Memory: Lend {}

pub trait Lend {
    /// Runs `body` on an arena that is aligned for `B` and for `u32`. Panics unless all the
    /// threads that share it make the same `claim`.
    fn lend<B, R, F: FnOnce(Arena) -> R>(self, claim: u64, body: F) -> R;
}

impl Memory for Item {}

impl Lend for Item {
    #[inline(always)]
    #[track_caller]
    fn lend<B, R, F: FnOnce(Arena) -> R>(self, claim: u64, body: F) -> R {
        Budget::<{ 16 << 10 }>(self).lend::<B, R, F>(claim, body)
    }
}

/// An [`Item`] whose scatter takes `BYTES` of shared memory, or of the stack on a host.
///
/// Each scatter takes 32 bytes more. A kernel has 48 KiB in all for its scatters and its
/// [`with_shared`](Item::with_shared) arrays. The more that a block takes, the fewer fit on a multiprocessor.
///
/// ```
/// # use device_atomic::{DeviceAtomic, launch::NdRange, scatter};
/// # let item = NdRange::covering(1, 1)?.item(0).unwrap();
/// let mut counts = [0_u32; 8192];
/// let cells = DeviceAtomic::from_mut_slice(&mut counts);
/// scatter::add(scatter::Budget::<32768>(item), cells, |bins| bins.put(8000, 1));
/// assert_eq!(counts[8000], 1);
/// # Ok::<(), device_atomic::launch::RangeError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Budget<const BYTES: usize>(pub Item);

impl<const BYTES: usize> Memory for Budget<BYTES> {}

impl<const BYTES: usize> Lend for Budget<BYTES> {
    #[inline(always)]
    #[track_caller]
    fn lend<B, R, F: FnOnce(Arena) -> R>(self, claim: u64, body: F) -> R {
        const {
            assert!(
                size_of::<Storage<BYTES>>() <= 48 << 10,
                "device-atomic: a `Budget` has at most 49,120 bytes; on a host, use `Lent` memory for more"
            );
        }
        let item = self.0;
        let Some(block) = item.real_block::<<Selected as Platform>::Block>() else {
            let mut memory = MaybeUninit::<Storage<BYTES>>::uninit();
            // SAFETY: the memory is this call's own, and starts with its bytes.
            return body(unsafe { Arena::new(memory.as_mut_ptr().cast(), BYTES, None) });
        };
        let (memory, is_first) =
            (block.static_shared::<Storage<BYTES>, F>(), item.local_index() == 0);
        // SAFETY: the memory is this call's own, and readable. Only the first thread writes the claim
        // and the state, and the others read the claim between two barriers.
        unsafe {
            let agreed = platform::word::<u32, scope::Block, Shared>(&raw mut (*memory).agreed);
            if is_first {
                agreed.store(0, Relaxed);
                (*memory).claim = if (*memory).state == OPEN { !claim } else { claim };
                (*memory).state = OPEN;
            }
            item.barrier();
            // Counted by hand. compute-sanitizer reports a `barrier_count` that a warp comes to split,
            // and `Block::set_up` would hang, and not panic, on a thread that is at a plain barrier.
            agreed.rmw::<()>(Op::Add, ((*memory).claim == claim).into(), Relaxed);
            item.barrier();
            assert!(
                !any_lane(block, agreed.load(Relaxed) != item.range().block_len()),
                "every thread of a block must open a scatter, on the same cells, and not from inside \
                 that same call; a thread with no work opens it and puts nothing"
            );
            let result = body(Arena::new(memory.cast(), BYTES, Some(item)));
            if is_first {
                (*memory).state = 0;
            }
            result
        }
    }
}

/// A branch on a vote is one that ptxas knows to be uniform, which saves a kernel registers.
#[inline(always)]
fn any_lane(block: impl Block, vote: bool) -> bool {
    block.warp().any(vote)
}

/// A scatter stays sound whatever its memory holds, so it needs less of a guard than `with_shared`,
/// whose own costs a kernel several registers. This one only makes misuse panic.
#[repr(C, align(16))]
struct Storage<const BYTES: usize> {
    bytes: [u8; BYTES],
    /// The first thread's.
    claim: u64,
    state: u64,
    /// How many threads made the same claim.
    agreed: u32,
}

/// The state of memory that is in use. Arbitrary, so that no leftover bytes equal it.
const OPEN: u64 = 0xbb67_ae85_84ca_a73b;

/// A buffer in which one thread merges its own updates, for more cells than a stack holds.
///
/// Its contents do not matter, and are overwritten. Any number type will do: a buffer of the cells'
/// own type and length holds a copy of them all, for types of 4 bytes or more.
///
/// ```
/// # use device_atomic::{DeviceAtomic, scatter};
/// let mut counts = vec![0_u32; 1 << 16];
/// let cells = DeviceAtomic::from_mut_slice(&mut counts);
/// std::thread::scope(|threads| {
///     for part in [[7, 9], [7, 60_000]] {
///         threads.spawn(move || {
///             let mut copy = vec![0_u32; cells.len()];
///             scatter::add(scatter::Lent(&mut copy), cells, |bins| bins.put_all(part.map(|at| (at, 1))));
///         });
///     }
/// });
/// assert_eq!(counts[7], 2);
/// ```
#[derive(Debug)]
pub struct Lent<'a, T>(pub &'a mut [T]);

impl<T: Number> Memory for Lent<'_, T> {}

impl<T: Number> Lend for Lent<'_, T> {
    #[inline(always)]
    fn lend<B, R, F: FnOnce(Arena) -> R>(self, _: u64, body: F) -> R {
        let (start, bytes) = (self.0.as_mut_ptr().cast::<u8>(), size_of_val(self.0));
        let skipped = start.addr().wrapping_neg() % align_of::<(B, u32)>();
        // SAFETY: the bytes are borrowed exclusively, and any bits are a number.
        body(unsafe {
            Arena::new(start.wrapping_add(skipped), bytes.saturating_sub(skipped), None)
        })
    }
}
