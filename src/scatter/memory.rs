//! The kinds of memory in which a scatter can keep its partial totals.

use super::arena::Arena;
use super::target::Merge;
use crate::bits::Op;
use crate::contract::{Block, Platform, Warp, Word};
use crate::launch::{Item, with_all_dynamic};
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
/// | [`Dynamic`] memory | all the shared memory that the launch asked for | the whole block |
/// | [`Lent`] memory | your own buffer | one thread |
///
/// If there is room for a private copy of every cell, no update reaches the cells before the end.
/// [`Target`](super::Target) gives the size of a copy. Otherwise the memory holds a table of the
/// most often updated cells, where each entry takes 8 bytes more than a copy.
///
/// In a `Strided` launch on the CPU executor, an `Item` or `Dynamic` takes up to 16 MiB of the heap instead,
/// if that holds a copy of the cells and the thread has enough updates to repay it.
pub trait Memory: ArenaSource {}

pub trait ArenaSource {
    /// Runs `body` on an arena that is aligned for `B` and for `u32`. Panics unless all the threads
    /// that share the arena pass the same request.
    fn with_arena<B, R, F: FnOnce(Arena) -> R>(self, request: Request, body: F) -> R;
}

/// The size of an `Item`'s memory.
const DEFAULT_BYTES: usize = 16 << 10;

/// What a scatter tells its memory of the cells.
#[derive(Clone, Copy)]
pub struct Request {
    /// It differs between any two slices of cells, in all likelihood.
    pub tag: u64,
    /// The size of a private copy of them, or 0 to stay off the heap.
    #[cfg_attr(not(device_atomic_cpu), expect(dead_code))]
    copy_bytes: usize,
    /// About how many updates the thread has.
    pub updates: u64,
}

impl Request {
    #[inline(always)]
    pub fn of<O, C: Merge<O>>(cells: &[C]) -> Self {
        Self {
            tag: (cells.as_ptr().addr() as u64).rotate_left(32) ^ cells.len() as u64,
            copy_bytes: cells.len().saturating_mul(C::PARTS * size_of::<C::Partial>()),
            updates: Selected::block().map_or(0, Block::run_len),
        }
    }
}

impl Memory for Item {}

impl ArenaSource for Item {
    #[inline(always)]
    #[track_caller]
    fn with_arena<B, R, F: FnOnce(Arena) -> R>(self, request: Request, body: F) -> R {
        with_static::<DEFAULT_BYTES, R, F>(self, request, body)
    }
}

/// An [`Item`] whose scatter takes all the dynamic shared memory that the launch asked for, which is up to
/// 227 KiB on Hopper. It cannot be inside [`with_dynamic_shared`](Item::with_dynamic_shared).
///
/// ```
/// # use device_atomic::{DeviceAtomic, launch::NdRange, scatter};
/// # let item = NdRange::covering(1, 1)?.item(0).unwrap();
/// let mut counts = vec![0_u32; 50_000]; // The launch asks for 200,000 bytes.
/// let cells = DeviceAtomic::from_mut_slice(&mut counts);
/// scatter::add(scatter::Dynamic(item), cells, |bins| bins.put(49_999, 1));
/// assert_eq!(counts[49_999], 1);
/// # Ok::<(), device_atomic::launch::RangeError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Dynamic(pub Item);

impl Memory for Dynamic {}

impl ArenaSource for Dynamic {
    #[inline(always)]
    #[track_caller]
    fn with_arena<B, R, F: FnOnce(Arena) -> R>(self, request: Request, body: F) -> R {
        let item = self.0;
        let Some(block) = item.real_block::<<Selected as Platform>::Block>() else {
            return alone::<DEFAULT_BYTES, R>(request, body);
        };
        with_all_dynamic(
            block,
            request.tag,
            // SAFETY: only this call uses the memory, which is the block's.
            #[inline(always)]
            |start, bytes| body(unsafe { Arena::new(start, bytes, Some(item)) }),
        )
    }
}

/// Runs `body` on `BYTES` of a host thread's stack, or on the heap if that pays.
#[inline(always)]
fn alone<const BYTES: usize, R>(_request: Request, body: impl FnOnce(Arena) -> R) -> R {
    let mut stack = MaybeUninit::<Storage<BYTES>>::uninit();
    let memory = (stack.as_mut_ptr().cast(), BYTES);
    #[cfg(device_atomic_cpu)]
    let mut heap = std::vec::Vec::<Storage<0>>::new();
    #[cfg(device_atomic_cpu)]
    let memory = {
        // Each word of a copy may cost an atomic at the end, so ask for two updates a word.
        let Request { copy_bytes: bytes, updates, .. } = _request;
        let pays = (BYTES + 1..=16 << 20).contains(&bytes) && bytes as u64 / 2 <= updates;
        match pays && heap.try_reserve_exact(bytes.div_ceil(size_of::<Storage<0>>())).is_ok() {
            true => (heap.as_mut_ptr().cast(), bytes),
            false => memory,
        }
    };
    // SAFETY: only this call uses the memory, and `bytes` is the first field of its type.
    body(unsafe { Arena::new(memory.0, memory.1, None) })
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
    fn with_arena<B, R, F: FnOnce(Arena) -> R>(self, request: Request, body: F) -> R {
        const {
            assert!(
                size_of::<Storage<BYTES>>() <= 48 << 10,
                "device-atomic: a `Budget` has at most 49,120 bytes; on a host, use `Lent` memory for more"
            );
        }
        with_static::<BYTES, R, F>(self.0, Request { copy_bytes: 0, ..request }, body)
    }
}

/// Runs `body` on `BYTES` of the block's static shared memory.
#[inline(always)]
#[track_caller]
fn with_static<const BYTES: usize, R, F: FnOnce(Arena) -> R>(
    item: Item,
    request: Request,
    body: F,
) -> R {
    let Some(block) = item.real_block::<<Selected as Platform>::Block>() else {
        return alone::<BYTES, R>(request, body);
    };
    let tag = request.tag;
    let (memory, is_first) = (block.static_shared::<Storage<BYTES>, F>(), item.local_index() == 0);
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
    fn with_arena<B, R, F: FnOnce(Arena) -> R>(self, _: Request, body: F) -> R {
        let (start, bytes) = (self.0.as_mut_ptr().cast::<u8>(), size_of_val(self.0));
        let skipped = start.addr().wrapping_neg() % align_of::<(B, u32)>();
        // SAFETY: the bytes are borrowed exclusively, and any bits are a number.
        body(unsafe {
            Arena::new(start.wrapping_add(skipped), bytes.saturating_sub(skipped), None)
        })
    }
}
