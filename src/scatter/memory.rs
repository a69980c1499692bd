//! The kinds of memory in which a scatter can keep its partial totals.

use super::arena::Arena;
use crate::bits::Op;
use crate::contract::{Block, Platform, Warp, Word};
use crate::launch::Item;
use crate::platform::{self, Selected};
use crate::{Number, Ordering::Relaxed, scope, space::Shared};
use core::mem::MaybeUninit;

/// The memory in which a scatter merges updates. It also decides which threads share the scatter.
/// Sealed.
///
/// | Pass | Merges in | Called by |
/// |---|---|---|
/// | an [`Item`] | 16 KiB of the block's shared memory, or of the stack on a host | the whole block |
/// | a [`Budget`] | as many bytes of that as you choose | the whole block |
/// | [`Lent`] memory | your own buffer | one thread |
///
/// If there is room for a private copy of every cell, no update reaches the cells before the end.
/// [`Target`](super::Target) gives the size of a copy. Otherwise the memory holds a table of the
/// most often updated cells, where each entry takes 8 bytes more than a copy.
pub trait Memory: ArenaSource {}

pub trait ArenaSource {
    /// Runs `body` on an arena that is aligned for `B` and for `u32`. Panics unless all the threads
    /// that share the arena pass the same `tag`.
    fn with_arena<B, R, F: FnOnce(Arena) -> R>(self, tag: u64, body: F) -> R;
}

impl Memory for Item {}

impl ArenaSource for Item {
    #[inline(always)]
    #[track_caller]
    fn with_arena<B, R, F: FnOnce(Arena) -> R>(self, tag: u64, body: F) -> R {
        Budget::<{ 16 << 10 }>(self).with_arena::<B, R, F>(tag, body)
    }
}

/// An [`Item`] whose scatter takes `BYTES` of shared memory, or of the stack on a host.
///
/// Each scatter uses 32 bytes on top of that. A kernel has 48 KiB in all for its scatters and its
/// [`with_shared`](Item::with_shared) arrays. The more a block uses, the fewer blocks fit on a
/// multiprocessor.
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

impl<const BYTES: usize> ArenaSource for Budget<BYTES> {
    #[inline(always)]
    #[track_caller]
    fn with_arena<B, R, F: FnOnce(Arena) -> R>(self, tag: u64, body: F) -> R {
        const {
            assert!(
                size_of::<Storage<BYTES>>() <= 48 << 10,
                "device-atomic: a `Budget` has at most 49,120 bytes; on a host, use `Lent` memory for more"
            );
        }
        let item = self.0;
        let Some(block) = item.real_block::<<Selected as Platform>::Block>() else {
            let mut memory = MaybeUninit::<Storage<BYTES>>::uninit();
            // SAFETY: only this call uses the memory, and `bytes` is its first field.
            return body(unsafe { Arena::new(memory.as_mut_ptr().cast(), BYTES, None) });
        };
        let (memory, is_first) =
            (block.static_shared::<Storage<BYTES>, F>(), item.local_index() == 0);
        // SAFETY: only this call uses the memory, and it is readable. Only the first thread writes
        // the tag and the state, and the others read the tag between two barriers.
        unsafe {
            let agreed = platform::word::<u32, scope::Block, Shared>(&raw mut (*memory).agreed);
            if is_first {
                agreed.store(0, Relaxed);
                let is_open = block.read_frozen(&raw const (*memory).state) == OPEN;
                (*memory).tag = if is_open { !tag } else { tag };
                (*memory).state = OPEN;
            }
            item.barrier();
            // Count the threads that agree with an atomic add. `barrier_count` would make
            // compute-sanitizer report a diverged warp. `Block::set_up` would hang instead of
            // panicking if a thread were at a plain barrier.
            agreed.rmw::<()>(Op::Add, ((*memory).tag == tag).into(), Relaxed);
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

/// Whether any lane of the warp passes `true`. ptxas knows that a branch on a vote is uniform,
/// which saves registers.
#[inline(always)]
fn any_lane(block: impl Block, vote: bool) -> bool {
    block.warp().any(vote)
}

/// A scatter's memory, with the words that detect misuse.
///
/// A scatter is sound whatever its memory holds, so these checks only have to make misuse panic.
/// The stricter guard of `with_shared` would cost a kernel several more registers.
#[repr(C, align(16))]
struct Storage<const BYTES: usize> {
    bytes: [u8; BYTES],
    /// The tag that the block's first thread passed.
    tag: u64,
    state: u64,
    /// How many threads passed the same tag.
    agreed: u32,
}

/// The `state` of memory that is in use. The value is arbitrary, and unlikely to be left over by
/// other code.
const OPEN: u64 = 0xbb67_ae85_84ca_a73b;

/// A buffer in which one thread merges its own updates. Use it when the cells are too many for the
/// stack.
///
/// Its contents do not matter, and are overwritten. It can hold any number type. For cells of 4
/// bytes or more, a buffer of the same type and length has room for a copy of every cell.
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

impl<T: Number> ArenaSource for Lent<'_, T> {
    #[inline(always)]
    fn with_arena<B, R, F: FnOnce(Arena) -> R>(self, _: u64, body: F) -> R {
        let (start, bytes) = (self.0.as_mut_ptr().cast::<u8>(), size_of_val(self.0));
        let skipped = start.addr().wrapping_neg() % align_of::<(B, u32)>();
        // SAFETY: the bytes are borrowed exclusively, and any bits are a number.
        body(unsafe {
            Arena::new(start.wrapping_add(skipped), bytes.saturating_sub(skipped), None)
        })
    }
}
