//! Makes atomic cells, and rows of them, targets of a scatter.

use super::reduction::Reduction;
use super::target::{Merge, Part, Target};
use crate::Ordering::Relaxed;
use crate::contract::{Operation, SpaceKind};
use crate::value::wide::{Monoid, WideOf, Widen};
use crate::{DeviceAtomic, Scope, Space, Value};
use core::array;

impl<O: Reduction<T>, T: Value<__Repr: Widen>, S: Scope, A: Space> Target<O>
    for DeviceAtomic<T, S, A>
{
}

impl<O: Reduction<T>, T: Value<__Repr: Widen>, S: Scope, A: Space> Merge<O>
    for DeviceAtomic<T, S, A>
{
    type Operand = T;
    type Bits = WideOf<T>;
    type Partial = [WideOf<T>; 1];
    const HAS_SLOW_ZERO: bool = O::HAS_SLOW_ZERO;
    const SUMS_IN_F32: bool = O::SUMS_IN_F32;
    const IS_IN_SHARED: bool = matches!(A::__SPACE, SpaceKind::Shared);

    #[inline(always)]
    fn monoid() -> Monoid<impl Operation<Self::Bits>, Self::Bits> {
        O::monoid()
    }

    #[inline(always)]
    fn empty() -> Self::Partial {
        [O::monoid().identity]
    }

    #[inline(always)]
    fn split(&self, operand: T, mut put: impl FnMut(usize, Self::Partial)) {
        put(0, [O::admit(self, operand)]);
    }

    #[inline(always)]
    fn apply(cells: &[Self], part: Part, partial: Self::Partial) {
        O::apply(cells, part.index, partial);
    }

    #[inline(always)]
    fn is_negative_zero(&self) -> bool {
        // It is the identity of a float sum.
        T::__Repr::widen(self.load(Relaxed)) == O::monoid().identity
    }
}

impl<O: Reduction<T>, T: Value<__Repr: Widen>, S: Scope, A: Space, const N: usize> Target<O>
    for [DeviceAtomic<T, S, A>; N]
{
}

impl<O: Reduction<T>, T: Value<__Repr: Widen>, S: Scope, A: Space, const N: usize> Merge<O>
    for [DeviceAtomic<T, S, A>; N]
{
    type Operand = [T; N];
    type Bits = WideOf<T>;
    type Partial = [WideOf<T>; N];
    const SUMS_IN_F32: bool = O::SUMS_IN_F32;
    const IS_IN_SHARED: bool = matches!(A::__SPACE, SpaceKind::Shared);

    #[inline(always)]
    fn monoid() -> Monoid<impl Operation<Self::Bits>, Self::Bits> {
        O::monoid()
    }

    #[inline(always)]
    fn empty() -> Self::Partial {
        const { assert!(N > 0, "device-atomic: a row needs at least one cell") };
        [O::monoid().identity; N]
    }

    #[inline(always)]
    fn split(&self, operand: [T; N], mut put: impl FnMut(usize, Self::Partial)) {
        put(0, array::from_fn(|at| O::admit(&self[at], operand[at])));
    }

    #[inline(always)]
    fn apply(cells: &[Self], part: Part, partial: Self::Partial) {
        O::apply(cells.as_flattened(), part.index * N, partial);
    }
}
