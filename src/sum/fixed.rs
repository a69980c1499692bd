//! The fixed-point sum. It is one word, with two error flags in its low bits and a count of steps
//! above them.

use super::{SumError, raise};
use crate::{DeviceAtomic, Ordering::Relaxed};
use core::{fmt, slice};

const FLAG_BITS: u32 = 2;
const BAD_OPERAND: i64 = 1;
const OVERFLOW: i64 = 2;

/// A sum in 8 bytes that has the same bits in any order, and on any target. It suits large arrays.
///
/// Each operand is rounded to the nearest multiple of [`STEP`](Self::STEP), which is
/// 2<sup>-`FRACTION_BITS`</sup>, with ties to even. The multiples are added exactly. Operands and
/// totals must stay within [`LIMIT`](Self::LIMIT), which is 2<sup>61</sup> steps. There is no limit
/// on the number of adds.
///
/// | `FRACTION_BITS` | Step | Limit |
/// |--:|--:|--:|
/// | 16 | 1.5e-5 | 3.5e13 |
/// | 32 | 2.3e-10 | 5.4e8 |
/// | 48 | 3.6e-15 | 8,192 |
///
/// It never wraps silently: [`value`](Self::value) reports a bad operand, or an overflow of any
/// partial total. No order of adds overflows if the positive operands alone stay within the limit,
/// and the negative ones do too. Otherwise some orders may give an error and others the right
/// value.
///
/// An add is one atomic, and does not order other memory accesses. The sum is a `u64`, which is
/// zero when it is empty.
///
/// ```
/// use device_atomic::FixedSum;
///
/// let sum = FixedSum::<32>::new();
/// std::thread::scope(|threads| {
///     for value in [1e8, 0.25, -1e8] {
///         let sum = &sum;
///         threads.spawn(move || sum.add(value));
///     }
/// });
/// assert_eq!(sum.value(), Ok(0.25));
/// ```
#[doc(alias("deterministic", "reproducible"))]
#[derive(Default)]
#[repr(transparent)]
pub struct FixedSum<const FRACTION_BITS: i32 = 32> {
    pub(crate) word: DeviceAtomic<i64>,
}

const fn power_of_two(exponent: i32) -> f64 {
    assert!(exponent.abs() <= 900, "device-atomic: a `FixedSum` has -900 to 900 fraction bits");
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

impl<const FRACTION_BITS: i32> FixedSum<FRACTION_BITS> {
    /// Every operand is rounded to a multiple of this.
    pub const STEP: f64 = power_of_two(-FRACTION_BITS);

    /// Operands and totals are at least `-LIMIT`, and less than `LIMIT`.
    pub const LIMIT: f64 = Self::STEP * power_of_two(63 - FLAG_BITS as i32);

    /// An empty sum.
    ///
    /// ```
    /// # use device_atomic::FixedSum;
    /// static CHARGE: FixedSum<40> = FixedSum::new();
    /// assert_eq!(CHARGE.value(), Ok(0.0));
    /// ```
    #[inline]
    pub const fn new() -> Self {
        Self { word: DeviceAtomic::new(0) }
    }

    /// Views `words` as sums. The words should be zeros, or a copy of sums with the same
    /// `FRACTION_BITS` from any target.
    ///
    /// # Panics
    ///
    /// If the words are not aligned to 8 bytes, which can happen on i686.
    ///
    /// ```
    /// # use device_atomic::FixedSum;
    /// let mut words = vec![0; 3];
    /// let sums = FixedSum::<32>::from_mut_slice(&mut words);
    /// sums[2].add(0.5);
    /// assert_eq!(sums[2].value(), Ok(0.5));
    /// ```
    #[inline]
    #[track_caller]
    pub fn from_mut_slice(words: &mut [u64]) -> &[Self] {
        let cells = DeviceAtomic::from_mut_slice(words);
        // SAFETY: the cells are aligned and borrowed, and a sum is one cell with any bits.
        unsafe { Self::from_raw_parts(cells.as_ptr().cast_mut().cast(), cells.len()) }
    }

    /// Views the `len` words at `ptr` as sums. A hand-written entry point uses this to take a
    /// buffer.
    ///
    /// # Safety
    ///
    /// The same as for [`DeviceAtomic::from_raw_parts`].
    ///
    /// ```
    /// # use device_atomic::FixedSum;
    /// #[repr(align(8))]
    /// struct Buffer([u64; 2]);
    ///
    /// let mut buffer = Buffer([0; 2]);
    /// // SAFETY: the words are aligned, and nothing else uses them meanwhile.
    /// let sums = unsafe { FixedSum::<32>::from_raw_parts(buffer.0.as_mut_ptr(), 2) };
    /// assert_eq!(sums[1].value(), Ok(0.0));
    /// ```
    #[inline]
    pub const unsafe fn from_raw_parts<'a>(ptr: *mut u64, len: usize) -> &'a [Self] {
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts(ptr.cast(), len) }
    }

    /// Adds `value`, rounded to a whole number of steps. An `f32` converts exactly, by `into()`.
    ///
    /// ```
    /// let sum = device_atomic::FixedSum::<1>::new();
    /// sum.add(1.3);
    /// assert_eq!(sum.value(), Ok(1.5));
    /// ```
    #[inline]
    pub fn add(&self, value: f64) {
        if let Some(digit) = self.digit(value) {
            self.add_digit(digit);
        }
    }

    /// The sum, which is rounded if it has more than 2<sup>53</sup> steps. Zero is +0.0.
    ///
    /// Call it once the adds have finished, such as after a join, a barrier or the end of a kernel.
    /// An overflow is certain to show only after the add that caused it has returned.
    ///
    /// ```
    /// # use device_atomic::{FixedSum, SumError};
    /// let sum = FixedSum::<48>::new();
    /// sum.add(5000.0);
    /// assert_eq!(sum.value(), Ok(5000.0));
    /// sum.add(5000.0);
    /// assert_eq!(sum.value(), Err(SumError::Overflow));
    /// ```
    #[inline]
    pub fn value(&self) -> Result<f64, SumError> {
        Ok(self.steps()? as f64 * Self::STEP)
    }

    /// [`value`](Self::value) as an exact number of steps.
    ///
    /// ```
    /// let sum = device_atomic::FixedSum::<4>::new();
    /// sum.add(-1.5);
    /// assert_eq!(sum.steps(), Ok(-24));
    /// ```
    #[inline]
    pub fn steps(&self) -> Result<i64, SumError> {
        match self.word.load(Relaxed) {
            word if word & BAD_OPERAND != 0 => Err(SumError::Operand),
            word if word & OVERFLOW != 0 => Err(SumError::Overflow),
            word => Ok(word >> FLAG_BITS),
        }
    }
}

/// The steps of an add. `scatter` also runs them on its private copies.
impl<const FRACTION_BITS: i32> FixedSum<FRACTION_BITS> {
    /// Returns what to add to the word for `value`. For a value that is out of range, it sets the
    /// error flag and returns `None`.
    #[inline]
    pub(crate) fn digit(&self, value: f64) -> Option<i64> {
        if !(-Self::LIMIT..Self::LIMIT).contains(&value) {
            raise(&self.word, BAD_OPERAND);
            return None;
        }
        // core has no `round_ties_even`. Floats from 2^52 up are integers, so adding 2^52 and
        // subtracting it again rounds.
        const WHOLE: f64 = power_of_two(52);
        let steps = value * const { power_of_two(FRACTION_BITS) };
        let bias = if steps.abs() < WHOLE { WHOLE.copysign(steps) } else { 0.0 };
        // SAFETY: the value is in range, so there are at most 2^61 steps.
        Some(unsafe { (steps + bias - bias).to_int_unchecked::<i64>() } << FLAG_BITS)
    }

    #[inline]
    pub(crate) fn add_digit(&self, digit: i64) {
        self.check(self.word.fetch_add(digit, Relaxed), digit);
    }

    /// Called after `digit` was added to a word that held `old`. Sets the overflow flag if the word
    /// wrapped.
    #[inline]
    pub(crate) fn check(&self, old: i64, digit: i64) {
        if old.checked_add(digit).is_none() {
            raise(&self.word, OVERFLOW);
        }
    }
}

/// Shows the value, or the error.
impl<const FRACTION_BITS: i32> fmt::Debug for FixedSum<FRACTION_BITS> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.value() {
            Ok(value) => value.fmt(f),
            Err(error) => error.fmt(f),
        }
    }
}
