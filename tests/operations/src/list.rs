//! The operations, the types that have each, and the methods that spell it.

use crate::Kind;
use Op::*;

/// What an operation does to a value. Most are named after a method: `Add` is `fetch_add`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
#[allow(missing_docs)]
pub enum Op {
    Load,
    Store,
    Swap,
    CompareExchange,
    CompareExchangeWeak,
    Update,
    TryUpdate,
    Wait,
    Fence,
    Add,
    AddFlushing,
    Sub,
    Mul,
    Div,
    Neg,
    Abs,
    Min,
    Max,
    Minimum,
    Maximum,
    And,
    Or,
    Xor,
    Nand,
    Not,
    BitSet,
    BitClear,
    BitToggle,
    Inc,
    Dec,
    PtrAdd,
    PtrSub,
    ByteAdd,
    ByteSub,
}

impl Op {
    /// Whether it treats a float as a number, and so may change a NaN's payload.
    pub fn is_arithmetic(self) -> bool {
        matches!(self, Add | AddFlushing | Sub | Mul | Div | Min | Max | Minimum | Maximum)
    }

    /// Whether its operand is a bit index, and its result is that bit's old value.
    pub fn is_on_one_bit(self) -> bool {
        matches!(self, BitSet | BitClear | BitToggle)
    }
}

/// One method that performs an operation, such as `fetch_add` or `contended().store_add`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Method {
    /// What it does.
    pub op: Op,
    /// Whether it has a result.
    pub fetches: bool,
    /// Whether it is on `contended()`, and not on the cell.
    pub contended: bool,
}

/// A method's `fetches` and `contended`.
type Form = (bool, bool);
const FETCH: Form = (true, false);
const STORE: Form = (false, false);
const CONTENDED_FETCH: Form = (true, true);
const CONTENDED_STORE: Form = (false, true);
const EVERY_FORM: &[Form] = &[FETCH, STORE, CONTENDED_FETCH, CONTENDED_STORE];

impl Method {
    /// Every method of a type of this kind.
    pub fn all(kind: Kind) -> impl Iterator<Item = Self> {
        let (float, pointer) = (matches!(kind, Kind::Float(_)), kind == Kind::Pointer);
        let integer = matches!(kind, Kind::Signed | Kind::Unsigned);
        let (number, bitwise) = (integer || float, integer || kind == Kind::Bool);
        let table: [(bool, &[Op], &[Form]); 13] = [
            (true, &[Load, Swap, CompareExchange, CompareExchangeWeak, Wait], &[FETCH]),
            (true, &[Store, Fence], &[STORE]),
            (true, &[Update], &[FETCH, CONTENDED_FETCH, CONTENDED_STORE]),
            (true, &[TryUpdate], &[FETCH, CONTENDED_FETCH]),
            (number, &[Add, Sub, Mul, Min, Max, Minimum, Maximum], EVERY_FORM),
            (number, &[Neg], &[FETCH]),
            (float, &[AddFlushing], EVERY_FORM),
            (float, &[Div, Abs], &[FETCH]),
            (bitwise, &[And, Or, Xor], EVERY_FORM),
            (bitwise, &[Nand, Not], &[FETCH]),
            (integer || pointer, &[BitSet, BitClear, BitToggle], &[FETCH]),
            (kind == Kind::Unsigned, &[Inc, Dec], &[FETCH]),
            (pointer, &[And, Or, Xor, PtrAdd, PtrSub, ByteAdd, ByteSub], &[FETCH]),
        ];
        table.into_iter().filter(|&(has, ..)| has).flat_map(|(_, ops, forms)| {
            let methods = move |&op| {
                forms.iter().map(move |&(fetches, contended)| Self { op, fetches, contended })
            };
            ops.iter().flat_map(methods)
        })
    }
}
