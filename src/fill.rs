//! Setting memory to a repeated pattern.

use crate::launch::Item;
use core::mem::MaybeUninit;
use core::{array, fmt, slice};

/// Repeats `pattern` over `dst`. The pattern may have any size, and `dst` any alignment.
///
/// # Errors
///
/// If the pattern is empty, or its length does not divide the length of `dst`. Nothing is written
/// then.
///
/// ```
/// let mut pixels = [0; 6];
/// device_atomic::fill(&mut pixels, &[255, 128, 0])?;
/// assert_eq!(pixels, [255, 128, 0, 255, 128, 0]);
/// # Ok::<(), device_atomic::FillError>(())
/// ```
#[doc(alias = "memset")]
#[inline]
pub fn fill(dst: &mut [u8], pattern: &[u8]) -> Result<(), FillError> {
    fill_typed(dst, pattern)
}

/// [`fill()`] for elements of any type.
///
/// # Errors
///
/// In the same cases as [`fill()`], with lengths counted in elements.
///
/// ```
/// // Each pair is a minimum and a maximum that have seen nothing yet.
/// let mut bounds = [0.0; 4];
/// device_atomic::fill_typed(&mut bounds, &[f32::MAX, f32::MIN])?;
/// assert_eq!(bounds, [f32::MAX, f32::MIN, f32::MAX, f32::MIN]);
/// # Ok::<(), device_atomic::FillError>(())
/// ```
pub fn fill_typed<T: Copy>(dst: &mut [T], pattern: &[T]) -> Result<(), FillError> {
    /// The part that is copied from stops growing at this size, so that it stays in the L1 cache.
    const SOURCE_BYTES: usize = 8 << 10;

    check(dst.len(), pattern.len())?;
    if size_of_val(dst) == 0 {
        return Ok(());
    }
    // The part that is already filled is a longer pattern. Copying from it lets `memcpy` use its
    // widest stores.
    let mut done = pattern.len();
    dst[..done].copy_from_slice(pattern);
    while done * size_of::<T>() < SOURCE_BYTES && done <= dst.len() / 2 {
        dst.copy_within(..done, done);
        done *= 2;
    }
    let (source, rest) = dst.split_at_mut(done);
    for part in rest.chunks_mut(done) {
        part.copy_from_slice(&source[..part.len()]);
    }
    Ok(())
}

/// Does one work item's share of repeating `pattern` over the `len` elements at `dst`.
///
/// The fill is complete once every item of the range has made the same call. The range may have any
/// size and shape. Everything but the two ends is written with aligned 16-byte stores. It is
/// fastest with about one item for each 256 bytes.
///
/// # Errors
///
/// In the same cases as [`fill_typed`]. Every item gets the same result.
///
/// # Safety
///
/// `dst` must be valid for writes of `len` elements, and must not overlap `pattern`. Each item of
/// one range must call this at most once, and nothing else may use the memory until the fill is
/// complete.
///
/// ```
/// use device_atomic::{fill_grid, launch::NdRange};
///
/// let mut keys = vec![0u32; 1000];
/// // In a kernel, each thread passes `Item::current()`.
/// for item in NdRange::covering(64, 32)?.items() {
///     // SAFETY: `keys` is used by nothing else until the loop ends.
///     unsafe { fill_grid(item, keys.as_mut_ptr(), keys.len(), &[u32::MAX]) }?;
/// }
/// assert_eq!(keys, [u32::MAX; 1000]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[inline]
pub unsafe fn fill_grid<T: Copy>(
    item: Item,
    dst: *mut T,
    len: usize,
    pattern: &[T],
) -> Result<(), FillError> {
    check(len, pattern.len())?;
    if size_of::<T>() > 0 {
        // SAFETY: any memory can be viewed as `Byte`s, and the caller promises that `dst` is valid.
        unsafe {
            let pattern = slice::from_raw_parts(pattern.as_ptr().cast(), size_of_val(pattern));
            fill_share(item, dst.cast(), len * size_of::<T>(), pattern);
        }
    }
    Ok(())
}

/// Any byte. Unlike a `u8`, it may be padding or part of a pointer.
type Byte = MaybeUninit<u8>;

/// The unit of a GPU's widest store.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Chunk([Byte; CHUNK]);

const CHUNK: usize = 16;

/// The size of a GPU's cache line. The first chunk starts at a line, so that a warp writes whole
/// lines.
const LINE: usize = 128;

/// # Safety
///
/// The same as for [`fill_grid`], and the pattern must not be empty.
#[inline]
unsafe fn fill_share(item: Item, dst: *mut Byte, len: usize, pattern: &[Byte]) {
    let head = (dst.addr().wrapping_neg() % LINE).min(len);
    let chunks = (len - head) / CHUNK;
    let middle = chunks * CHUNK;
    for index in item.grid_stride(len - middle) {
        let offset = if index < head { index } else { index + middle };
        // SAFETY: the offset is in the head or the tail, and goes to this item alone.
        unsafe { dst.add(offset).write(pattern[offset % pattern.len()]) };
    }

    // Treat the middle as a table, whose rows each hold a whole number of patterns and of cache
    // lines. All the chunks in a column are then equal, so an item builds its chunk only once.
    let common = pattern.len().trailing_zeros().min(LINE.ilog2());
    let period = (pattern.len() >> common).saturating_mul(LINE / CHUNK);
    let items = usize::try_from(item.range().len()).unwrap_or(usize::MAX);
    let width = (items - items % period).max(period).min(chunks);
    for column in item.grid_stride(width) {
        let chunk = chunk_at(head + column * CHUNK, pattern);
        let mut index = column;
        while index < chunks {
            // SAFETY: the chunk is aligned, lies in the middle, and goes to this item alone.
            unsafe { dst.add(head).cast::<Chunk>().add(index).write(chunk) };
            index += width;
        }
    }
}

/// The chunk that belongs `offset` bytes into the filled memory.
#[inline]
fn chunk_at(offset: usize, pattern: &[Byte]) -> Chunk {
    let mut next = offset % pattern.len();
    Chunk(array::from_fn(|_| {
        let byte = pattern[next];
        next = if next + 1 < pattern.len() { next + 1 } else { 0 };
        byte
    }))
}

#[inline]
fn check(len: usize, pattern_len: usize) -> Result<(), FillError> {
    if len.checked_rem(pattern_len) == Some(0) {
        Ok(())
    } else {
        Err(FillError { len, pattern_len })
    }
}

/// The error for a pattern that is empty, or whose length does not divide the destination's.
///
/// ```
/// let error = device_atomic::fill(&mut [0; 10], b"abc").unwrap_err();
/// assert_eq!((error.len, error.pattern_len), (10, 3));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FillError {
    /// The destination's length, in elements.
    pub len: usize,
    /// The pattern's length, in elements.
    pub pattern_len: usize,
}

impl fmt::Display for FillError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { len, pattern_len } = *self;
        write!(f, "cannot fill a length of {len} with a pattern of length {pattern_len}; ")?;
        match len.checked_rem(pattern_len) {
            Some(over) => write!(f, "fill a multiple of {pattern_len}, such as {}", len - over),
            None => f.write_str("give a pattern that is not empty"),
        }
    }
}

impl core::error::Error for FillError {}
