//! What `scatter` needs to know of a kind of cell.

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

/// A part of a cell, which merges on its own. Only an exact sum has more than one.
#[derive(Clone, Copy)]
pub struct Part {
    /// Which cell.
    pub index: usize,
    /// Which of its words.
    pub word: usize,
}

/// A *partial* is one or more operands of a part, combined, that have not yet been applied to it.
pub trait Merge<O>: Sized {
    /// What `put` takes.
    type Operand;
    type Bits: Bits;
    /// An array of bits, with an element for each cell of a row.
    type Partial: Copy + AsRef<[Self::Bits]> + AsMut<[Self::Bits]>;

    /// How many parts a cell has.
    const PARTS: usize = 1;
    /// Whether [`settle`](Self::settle) does anything.
    const SETTLES: bool = false;

    fn monoid() -> Monoid<impl Operation<Self::Bits>, Self::Bits>;

    /// The partial of no operands.
    fn empty() -> Self::Partial;

    /// Gives `put` each word of this cell that `operand` changes, and its partial. Up to 64 of
    /// these partials must combine with no need to settle, as a warp's lanes do.
    fn split(&self, operand: Self::Operand, put: impl FnMut(usize, Self::Partial));

    /// Follows the combining of `operand` with `old`, a partial of this cell's `word`.
    #[inline(always)]
    fn settle(&self, _word: usize, _old: Self::Bits, _operand: Self::Bits) {}

    /// Applies `partial` to memory, Relaxed.
    fn apply(cells: &[Self], part: Part, partial: Self::Partial);

    /// Combines `operand` into a private `slot` of this cell's `word`.
    #[inline(always)]
    fn merge(&self, word: usize, slot: Slot<Self::Bits>, operand: Self::Bits) {
        let settle = |old, operand| self.settle(word, old, operand);
        slot.combine(Self::monoid(), operand, Self::SETTLES.then_some(settle));
    }
}
