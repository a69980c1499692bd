//! The traits that a kind of cell implements so that `scatter` can update it.

use super::arena::Slot;
use crate::bits::Bits;
use crate::contract::Operation;
use crate::value::wide::Monoid;

/// A cell that can be scattered to, with the operation `O`. Sealed.
///
/// | Cell | Operations | [`put`](super::Bins::put) takes | Bytes of a private copy |
/// |---|---|---|---|
/// | [`DeviceAtomic<T>`](crate::DeviceAtomic) | those that `T` has | `T` | those of `T`, and at least 4 |
/// | a [row](super::rows) of `N` of them | the same | `[T; N]` | `N` times that |
/// | [`FixedSum`](crate::FixedSum) | add | `f64` | 8 |
/// | [`ExactSum<T>`](crate::ExactSum) | add | `T` | 64 for `f32`, and 520 for `f64` |
///
/// Generic code can name what `put` takes as `C::Operand`.
#[diagnostic::on_unimplemented(
    message = "`scatter` cannot apply `{O}` to cells of type `{Self}`",
    note = "numbers have add, min and max; integers and `bool` have and and or; sums have add",
    note = "view plain values as cells with `DeviceAtomic::from_mut_slice`"
)]
pub trait Target<O>: Merge<O> {}

/// A word of a cell, whose updates are merged separately from the other words'. Only an `ExactSum`
/// has more than one.
#[derive(Clone, Copy)]
pub struct Part {
    /// Which cell.
    pub index: usize,
    /// Which of its words.
    pub word: usize,
}

impl Part {
    /// A number that no other part of the cells has.
    #[inline(always)]
    pub fn key<O, C: Merge<O>>(self) -> usize {
        self.index * C::PARTS + self.word
    }

    /// The part that has this [`key`](Self::key).
    #[inline(always)]
    pub fn of<O, C: Merge<O>>(key: usize) -> Self {
        Self { index: key / C::PARTS, word: key % C::PARTS }
    }
}

/// How the updates to a kind of cell are merged.
///
/// A *partial* is the total of one or more operands for a [`Part`], which has not yet been applied
/// to it.
pub trait Merge<O>: Sized {
    /// What `put` takes.
    type Operand: Copy;
    type Bits: Bits;
    /// An array of bits, with an element for each cell of a row.
    type Partial: Copy + AsRef<[Self::Bits]> + AsMut<[Self::Bits]>;

    /// How many parts a cell has.
    const PARTS: usize = 1;
    /// The most parts that one operand changes, which is 1 or 2.
    const MOST_CHANGED: usize = 1;
    /// Whether the partials are `f32` sums for cells of a narrower float.
    const SUMS_IN_F32: bool = false;
    /// Whether the cell's type says that it is in shared memory.
    const IS_IN_SHARED: bool = false;
    /// Whether partials can wrap, so that [`handle_carry`](Self::handle_carry) has to be called.
    const CAN_WRAP: bool = false;
    /// Whether a partial of zero bits is slow to apply, and changes a cell only if that
    /// [is -0.0](Self::is_negative_zero).
    const HAS_SLOW_ZERO: bool = false;

    fn monoid() -> Monoid<impl Operation<Self::Bits>, Self::Bits>;

    /// The partial that holds no operands.
    fn empty() -> Self::Partial;

    /// Calls `put` with each word of this cell that `operand` changes, and the partial for that
    /// word. Up to 64 such partials must combine without wrapping, because a warp merges them with
    /// no check.
    fn split(&self, operand: Self::Operand, put: impl FnMut(usize, Self::Partial));

    /// Called after `operand` was combined with `old`, a partial of this cell's `word`. If that
    /// wrapped, it records the carry or the overflow in the cell.
    #[inline(always)]
    fn handle_carry(&self, _word: usize, _old: Self::Bits, _operand: Self::Bits) {}

    /// Applies `partial` to its cell, with Relaxed ordering.
    fn apply(cells: &[Self], part: Part, partial: Self::Partial);

    /// The first half of [`apply`](Self::apply), which waits for no result. It returns the bits that it reads,
    /// for [`finish`](Self::finish). A thread that starts several before it finishes any waits only once.
    #[inline(always)]
    fn start(cells: &[Self], part: Part, partial: Self::Partial) -> Self::Bits {
        Self::apply(cells, part, partial);
        Bits::ZERO
    }

    /// The second half.
    #[inline(always)]
    fn finish(&self, _word: usize, _old: Self::Bits, _partial: Self::Partial) {}

    /// Loads the cell, and compares it with -0.0. It is called only if [`HAS_SLOW_ZERO`](Self::HAS_SLOW_ZERO).
    #[inline(always)]
    fn is_negative_zero(&self) -> bool {
        false
    }

    /// Combines `operand` into a private `slot` of this cell's `word`.
    #[inline(always)]
    fn merge(&self, word: usize, slot: Slot<Self::Bits>, operand: Self::Bits) {
        let handle_carry = |old, operand| self.handle_carry(word, old, operand);
        slot.combine(Self::monoid(), operand, Self::CAN_WRAP.then_some(handle_carry));
    }
}
