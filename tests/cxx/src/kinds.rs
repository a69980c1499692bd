//! What each type is like: its size, its operations and its edge values.

use crate::case::{Form, Kind, Op, Slot};

impl Kind {
    /// Every type.
    #[rustfmt::skip]
    pub const ALL: [Self; 19] = {
        use Kind::*;
        [I32, U32, I64, U64, F32, F64, Pointer, I8, U8, I16, U16, F16, Bf16, Bool, Enum, Pair, I128, U128, Tagged]
    };

    /// Its size in bytes.
    pub fn size(self) -> usize {
        use Kind::*;
        match self {
            I8 | U8 | Bool => 1,
            I16 | U16 | F16 | Bf16 | Enum => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 | Pair => 8,
            I128 | U128 | Tagged => 16,
            Pointer => size_of::<usize>(),
        }
    }

    /// For a float, the number of bits after its binary point.
    pub fn fraction(self) -> Option<u32> {
        match self {
            Self::Bf16 => Some(7),
            Self::F16 => Some(10),
            Self::F32 => Some(23),
            Self::F64 => Some(52),
            _ => None,
        }
    }

    /// Its highest bit.
    pub fn sign(self) -> u128 {
        1 << (8 * self.size() - 1)
    }

    /// Where a value's bytes are among those of a `u128`.
    fn bytes(self) -> std::ops::Range<usize> {
        if cfg!(target_endian = "big") { 16 - self.size()..16 } else { 0..self.size() }
    }

    /// Returns `slot` with the value of these `bits` at `offset`.
    pub fn put(self, mut slot: Slot, offset: u32, bits: u128) -> Slot {
        let bits = if self == Self::Bool { bits & 1 } else { bits };
        slot.0[offset as usize..][..self.size()].copy_from_slice(&bits.to_ne_bytes()[self.bytes()]);
        slot
    }

    /// The bits of the value at `offset`.
    pub fn get(self, slot: Slot, offset: u32) -> u128 {
        let mut bytes = [0; 16];
        bytes[self.bytes()].copy_from_slice(&slot.0[offset as usize..][..self.size()]);
        u128::from_ne_bytes(bytes)
    }

    /// Whether this is a float, and `bits` is a NaN.
    pub fn is_nan(self, bits: u128) -> bool {
        self.fraction().is_some_and(|fraction| bits & !self.sign() > self.sign() - (1 << fraction))
    }

    /// The bits of a small whole number, as a float of this type.
    pub fn whole(self, number: i8) -> u128 {
        match self {
            Self::Bf16 => half::bf16::from(number).to_bits().into(),
            Self::F16 => half::f16::from(number).to_bits().into(),
            Self::F32 => f32::from(number).to_bits().into(),
            _ => f64::from(number).to_bits().into(),
        }
    }

    /// For a float: zero, subnormals, both sides of the limit for flushing, one, the largest number,
    /// infinity and NaNs. For other types: both ends, and both sides of a carry between the halves.
    /// Each comes with either sign.
    pub fn edges(self) -> Vec<u128> {
        let (sign, half) = (self.sign(), 1 << (4 * self.size()));
        let mut magnitudes = vec![0, 1, sign - 1];
        match self.fraction() {
            None => magnitudes.extend([half - 1, half]),
            Some(fraction) => {
                let (normal, infinity) = (1 << fraction, sign - (1 << fraction));
                let exact = u128::from(fraction + 3) << fraction;
                magnitudes.extend([
                    normal - 1,
                    normal,
                    normal * 3 / 2,
                    exact - normal,
                    exact - 1,
                    exact,
                ]);
                magnitudes.extend([
                    self.whole(1),
                    infinity - 1,
                    infinity,
                    infinity + 1,
                    infinity + normal / 2,
                ]);
            }
        }
        magnitudes.into_iter().flat_map(|bits| [bits, bits | sign]).collect()
    }

    /// Every spelling of every operation that it has, on the cell itself or `merged`.
    pub fn spellings(self, merged: bool) -> Vec<(Op, Form)> {
        use {Form::*, Kind::*, Op::*};
        let (float, pointer) = (self.fraction().is_some(), self == Pointer);
        let natural = matches!(self, U8 | U16 | U32 | U64 | U128);
        let integer = natural || matches!(self, I8 | I16 | I32 | I64 | I128);
        let (number, counter) = (integer || float, integer || pointer);
        let bitwise = counter || self == Bool;
        let table: &[(&[Op], &[Form], bool)] = match merged {
            false => &[
                (&[Load, Op::Store], &[Method, Operator], true),
                (&[Exchange, Update, TryUpdate, TryWait], &[Method], true),
                (&[CompareExchange], &[Method, Weak], true),
                (&[Add, Sub], &[Method, Form::Store, Operator], number || pointer),
                (&[Add, Sub], &[Prefix, Postfix], counter),
                (&[Min, Max], &[Method, Form::Store], number || pointer),
                (&[Mul, Minimum, Maximum], &[Method, Form::Store], number),
                (&[Neg], &[Method], number),
                (&[AddFlushing], &[Method, Form::Store], float),
                (&[Div, Abs], &[Method], float),
                (&[Inc, Dec], &[Method], natural),
                (&[And, Or, Xor], &[Method, Form::Store, Operator], bitwise),
                (&[Nand, Not], &[Method], bitwise),
                (&[BitSet, BitClear, BitToggle], &[Method], counter),
                (&[ByteAdd, ByteSub], &[Method], pointer),
            ],
            true => &[
                (&[Update, TryUpdate], &[Merged], true),
                (&[Add, Sub, Mul, Min, Max], &[Merged, MergedStore], number),
                (&[AddFlushing, Minimum, Maximum], &[Merged, MergedStore], float),
                (&[And, Or, Xor], &[Merged, MergedStore], bitwise),
                (&[Add], &[Span, SpanArray], float),
            ],
        };
        let rows = table.iter().filter(|&&(.., has)| has);
        rows.flat_map(|&(ops, forms, _)| {
            ops.iter().flat_map(move |&op| forms.iter().map(move |&form| (op, form)))
        })
        .collect()
    }
}
