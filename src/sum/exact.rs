//! The exact sum. It is a Kulisch long accumulator, whose words overlap so that carries are rare.
//!
//! Word `k` is a signed 64-bit integer, in units of 2^(32 k) times the smallest subnormal. The sum
//! is the total of all the words. An add can tell from the old value that it has wrapped a word,
//! and then carries the lost 2^64 into word `k + 2`. Both steps are integer adds, so the result
//! does not depend on their order.

use super::format::{self, Format, Summand};
use super::{SumError, raise, round};
use crate::{DeviceAtomic, Ordering::Relaxed};
use core::{fmt, mem, slice};

// The low byte of the last word holds these flags, and the word's count is above them.
const FLAG_BITS: u32 = 8;
const POSITIVE_INFINITY: i64 = 1;
const NEGATIVE_INFINITY: i64 = 2;
const NAN: i64 = POSITIVE_INFINITY | NEGATIVE_INFINITY;
const NEGATIVE_ZERO: i64 = 4;
/// Set if an operand was +0.0, or if a word returned to zero. A sum of zero is then +0.0 and not
/// -0.0.
const POSITIVE_ZERO: i64 = 8;
const OVERFLOW: i64 = 16;

/// The exact sum of `f32`s or `f64`s, rounded once. It has the same bits in any order, and on any
/// target.
///
/// It can add up to 2<sup>64</sup> values of any size. Partial sums may exceed the float's range,
/// and only the final rounding can overflow to infinity. Infinities, NaN and signed zeros add as
/// IEEE 754 says, and an empty sum is +0.0.
///
/// An add is one atomic for `f32`, and two for `f64`. Adds do not order other memory accesses. On
/// every target the sum consists of [`WORDS`](Self::WORDS) `u64`s, which are all zero when it is
/// empty.
///
/// ```
/// use device_atomic::ExactSum;
///
/// let sum = ExactSum::<f32>::new();
/// std::thread::scope(|threads| {
///     for value in [1e30, 1.0, -1e30] {
///         let sum = &sum;
///         threads.spawn(move || sum.add(value));
///     }
/// });
/// assert_eq!(sum.value(), 1.0);
/// ```
#[doc(alias("deterministic", "reproducible", "superaccumulator"))]
#[repr(transparent)]
pub struct ExactSum<T: Summand> {
    words: <T::__Format as Format>::Words,
}

impl<T: Summand> ExactSum<T> {
    /// The size of a sum in `u64`s: 10 for `f32`, and 67 for `f64`.
    pub const WORDS: usize = size_of::<Self>() / 8;

    /// An empty sum.
    ///
    /// ```
    /// # use device_atomic::ExactSum;
    /// static ENERGY: ExactSum<f64> = ExactSum::new();
    /// assert_eq!(ENERGY.value(), 0.0);
    /// ```
    #[inline]
    pub const fn new() -> Self {
        // SAFETY: the words are integer cells.
        unsafe { mem::zeroed() }
    }

    /// Views `words` as sums. The words should be zeros, or a copy of sums from any target.
    ///
    /// # Panics
    ///
    /// If the number of words is not a multiple of [`WORDS`](Self::WORDS), or if they are not
    /// aligned to 8 bytes, which can happen on i686.
    ///
    /// ```
    /// # use device_atomic::ExactSum;
    /// let mut words = vec![0; 3 * ExactSum::<f32>::WORDS];
    /// let sums = ExactSum::<f32>::from_mut_slice(&mut words);
    /// sums[2].add(0.5);
    /// assert_eq!(sums[2].value(), 0.5);
    /// ```
    #[track_caller]
    pub fn from_mut_slice(words: &mut [u64]) -> &[Self] {
        let (len, each) = (words.len(), Self::WORDS);
        assert!(len % each == 0, "{len} words are not a whole number of sums of {each} words each");
        let cells = DeviceAtomic::from_mut_slice(words);
        // SAFETY: the cells are aligned and borrowed, and a sum is `each` cells with any bits.
        unsafe { Self::from_raw_parts(cells.as_ptr().cast_mut().cast(), len / each) }
    }

    /// Views the words at `ptr` as `len` sums. A hand-written entry point uses this to take a
    /// buffer.
    ///
    /// # Safety
    ///
    /// The same as for [`DeviceAtomic::from_raw_parts`], for `len * WORDS` words.
    ///
    /// ```
    /// # use device_atomic::ExactSum;
    /// #[repr(align(8))]
    /// struct Buffer([u64; 20]);
    ///
    /// let mut buffer = Buffer([0; 20]);
    /// // SAFETY: the words are aligned, and nothing else uses them meanwhile.
    /// let sums = unsafe { ExactSum::<f32>::from_raw_parts(buffer.0.as_mut_ptr(), 2) };
    /// assert_eq!(sums[1].value(), 0.0);
    /// ```
    #[inline]
    pub const unsafe fn from_raw_parts<'a>(ptr: *mut u64, len: usize) -> &'a [Self] {
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts(ptr.cast(), len) }
    }

    /// Adds `value`, with no rounding.
    ///
    /// ```
    /// let sum = device_atomic::ExactSum::<f64>::new();
    /// (0..10).for_each(|_| sum.add(0.1));
    /// assert_eq!(sum.value(), 1.0);
    /// ```
    #[inline]
    pub fn add(&self, value: T) {
        self.for_each_digit(value, |word, digit| self.add_digit(word, digit));
    }

    /// Adds the total of `other`, with no rounding. All adds to `other` must have finished.
    ///
    /// ```
    /// # use device_atomic::ExactSum;
    /// let (sum, other) = (ExactSum::<f32>::new(), ExactSum::new());
    /// sum.add(-1e30);
    /// other.add(1e30);
    /// other.add(1.0);
    /// sum.merge(&other);
    /// assert_eq!(sum.value(), 1.0);
    /// ```
    pub fn merge(&self, other: &Self) {
        self.raise(other.flags());
        // Start with the highest word, so that a sum merged with itself does not read its own
        // carries.
        for (word, count) in other.counts().enumerate().rev().filter(|&(_, count)| count != 0) {
            self.add_digit(word, count);
        }
    }

    /// The sum, rounded to nearest with ties to even. It is NaN if [`try_value`](Self::try_value)
    /// would return an error, which needs more than 2<sup>64</sup> operands.
    ///
    /// Call it once the adds have finished, such as after a join, a barrier or the end of a kernel.
    /// It reads several words, so during an add it may return a value that the sum never had.
    ///
    /// ```
    /// let sum = device_atomic::ExactSum::<f32>::new();
    /// sum.add(f32::MAX);
    /// sum.add(f32::MAX);
    /// assert_eq!(sum.value(), f32::INFINITY);
    /// sum.add(f32::MIN);
    /// assert_eq!(sum.value(), f32::MAX);
    /// ```
    pub fn value(&self) -> T {
        self.try_value().unwrap_or(Self::nan())
    }

    /// Like [`value`](Self::value), but returns an error if the sum has overflowed its words.
    ///
    /// ```
    /// # use device_atomic::{ExactSum, SumError};
    /// let sum = ExactSum::<f32>::new();
    /// sum.add(f32::MAX);
    /// (0..80).for_each(|_| sum.merge(&sum));
    /// assert_eq!(sum.try_value(), Err(SumError::Overflow));
    /// ```
    pub fn try_value(&self) -> Result<T, SumError> {
        let (flags, sign) = (self.flags(), T::__Format::SIGN);
        let only_negative_zeros = || flags == NEGATIVE_ZERO && self.counts().all(|word| word == 0);
        Ok(T::__Format::from_bits(match flags & NAN {
            _ if flags & OVERFLOW != 0 => return Err(SumError::Overflow),
            NAN => return Ok(Self::nan()),
            POSITIVE_INFINITY => T::__Format::INFINITY,
            NEGATIVE_INFINITY => T::__Format::INFINITY | sign,
            _ if only_negative_zeros() => sign,
            _ => round::nearest::<T::__Format>(self.counts()),
        }))
    }
}

/// The steps of an add. `scatter` also runs them on its private copies.
impl<T: Summand> ExactSum<T> {
    const LAST: usize = Self::WORDS - 1;
    /// How many words an operand can be added to. The last two words receive only carries.
    pub(crate) const OPERAND_WORDS: usize = Self::WORDS - 2;

    #[inline]
    pub(crate) fn words(&self) -> &[DeviceAtomic<i64>] {
        self.words.as_ref()
    }

    /// The most words that one operand changes.
    pub(crate) const MOST_DIGITS: usize = 1 + T::__Format::SPLIT as usize;

    /// Calls `add` with each word that `value` changes, and the digit to add to it. A zero, an
    /// infinity or a NaN only sets a flag.
    #[inline(always)]
    pub(crate) fn for_each_digit(&self, value: T, add: impl FnMut(usize, i64)) {
        let (bits, sign) = (T::__Format::to_bits(value), T::__Format::SIGN);
        let (magnitude, infinity) = (bits & !sign, T::__Format::INFINITY);
        if (1..infinity).contains(&magnitude) {
            return format::for_each_digit::<T::__Format>(bits, add);
        }
        self.raise(match (magnitude, bits == magnitude) {
            (0, true) => POSITIVE_ZERO,
            (0, false) => NEGATIVE_ZERO,
            _ if magnitude > infinity => NAN,
            (_, true) => POSITIVE_INFINITY,
            (_, false) => NEGATIVE_INFINITY,
        });
    }

    #[inline]
    pub(crate) fn add_digit(&self, mut word: usize, mut digit: i64) {
        while let Some(cell) = self.words().get(word) {
            let step = if word == Self::LAST { digit << FLAG_BITS } else { digit };
            let Some(carry) = self.carry(cell.fetch_add(step, Relaxed), step) else { return };
            (word, digit) = (word + 2, carry);
        }
        self.raise(OVERFLOW);
    }

    /// Called after `digit` was added to a word that held `old`. If the word wrapped, it returns
    /// the carry to add two words higher.
    #[inline]
    pub(crate) fn carry(&self, old: i64, digit: i64) -> Option<i64> {
        let new = old.wrapping_add(digit);
        // This avoids `overflowing_add`, because on s390x LLVM 22 miscompiles its flag when the
        // result is also compared with zero.
        let wrapped = (new < old) != (digit < 0);
        if new == 0 {
            self.raise(POSITIVE_ZERO);
        }
        wrapped.then_some(digit >> 63 | 1)
    }

    #[inline]
    fn raise(&self, flags: i64) {
        raise(&self.words()[Self::LAST], flags);
    }

    fn flags(&self) -> i64 {
        self.words()[Self::LAST].load(Relaxed) & ((1 << FLAG_BITS) - 1)
    }

    /// The words, lowest first, without the flags.
    fn counts(&self) -> impl DoubleEndedIterator<Item = i64> + ExactSizeIterator + Clone {
        let words = self.words().iter().enumerate();
        words.map(|(word, cell)| {
            cell.load(Relaxed) >> if word == Self::LAST { FLAG_BITS } else { 0 }
        })
    }

    /// A sum always returns this NaN, so that even its NaNs are reproducible.
    fn nan() -> T {
        T::__Format::from_bits(T::__Format::INFINITY | 1 << (T::__Format::FRACTION_BITS - 1))
    }
}

impl<T: Summand> Default for ExactSum<T> {
    #[inline]
    fn default() -> Self {
        Self::new()
    }
}

/// Shows the value.
impl<T: Summand + fmt::Debug> fmt::Debug for ExactSum<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value().fmt(f)
    }
}
