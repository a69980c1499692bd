//! The axes of the matrix: operation, type, ordering, scope and space.

use crate::number::{Format, Kind};
pub use operations::Op;
use std::fmt;
pub use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

pub const SCOPES: [&str; 6] = ["Thread", "Warp", "Block", "Cluster", "Device", "System"];
pub const SPACES: [&str; 3] = ["Generic", "Global", "Shared"];

/// A value type, by its name in Rust.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type(pub &'static str);

impl Type {
    pub const BOOL: Self = Self("bool");
    pub const POINTER: Self = Self("*mut [u32; 3]");
    /// A user's own types: one that fills its cell, and two that leave spare bytes.
    pub const CUSTOM: [Self; 3] = [Self("Pair"), Self("Rgb"), Self("Point")];

    fn all() -> impl Iterator<Item = Self> {
        let numbers = "u8 i8 u16 i16 u32 i32 u64 i64 usize isize u128 i128 f16 bf16 f32 f64";
        numbers.split(' ').map(Self).chain([Self::BOOL, Self::POINTER]).chain(Self::CUSTOM)
    }

    /// The type's format on a GPU.
    pub fn format(self) -> Format {
        match self {
            Self::BOOL => Format::unsigned(8),
            Self::POINTER | Self("usize" | "Pair") => Format::unsigned(64),
            Self("Rgb") => Format::unsigned(24),
            Self("Point") => Format::unsigned(96),
            Self("isize") => Format { kind: Kind::Signed, bits: 64 },
            Self(name) => Format::named(name).expect("the other types are named by their width"),
        }
    }

    /// The format of the type's cell, including any spare bytes, which must stay zero.
    pub fn cell(self) -> Format {
        Format { bits: self.format().bits.next_power_of_two(), ..self.format() }
    }

    /// The type's format as the `operations` crate describes it.
    pub fn listed(self) -> operations::Format {
        let format = self.format();
        let kind = match (self, format.kind) {
            (Self::BOOL, _) => operations::Kind::Bool,
            (Self::POINTER, _) => operations::Kind::Pointer,
            _ if Self::CUSTOM.contains(&self) => operations::Kind::Custom,
            (_, Kind::Unsigned) => operations::Kind::Unsigned,
            (_, Kind::Signed) => operations::Kind::Signed,
            (_, Kind::Float | Kind::Bfloat) => operations::Kind::Float(format.precision()),
        };
        let bits = if self == Self::BOOL { 1 } else { format.bits };
        operations::Format { kind, bytes: self.cell().bytes() as usize, bits }
    }
}

/// One method on one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Method {
    pub op: Op,
    pub ty: Type,
    /// Whether it returns the old value.
    pub fetches: bool,
    pub contended: bool,
}

impl Method {
    pub fn all() -> Vec<Self> {
        let methods = |ty: Type| {
            let listed = operations::Method::all(ty.listed().kind);
            listed.map(move |operations::Method { op, fetches, contended }| Self {
                op,
                ty,
                fetches,
                contended,
            })
        };
        // A fence has no type, so it is tested only once, under `u32`.
        Type::all()
            .flat_map(methods)
            .filter(|method| method.op != Op::Fence || method.ty == Type("u32"))
            .collect()
    }

    /// Every ordering that the method accepts, paired with each failure ordering that is tested.
    pub fn orderings(self) -> Vec<(Ordering, Ordering)> {
        const ALL: &[Ordering] = &[Relaxed, Acquire, Release, AcqRel, SeqCst];
        const LOADS: &[Ordering] = &[Relaxed, Acquire, SeqCst];
        let (orders, failures): (&[_], &[_]) = match self.op {
            _ if self.contended => (&[Relaxed], &[Relaxed]),
            Op::Load | Op::Wait => (LOADS, &[Relaxed]),
            Op::CompareExchange | Op::CompareExchangeWeak | Op::Update => (ALL, LOADS),
            // `update` is built on `try_update`, and already tests every pair.
            Op::TryUpdate => (&[Release], &[Relaxed, Acquire]),
            Op::Fence => (&ALL[1..], &[Relaxed]),
            _ if self.fetches => (ALL, &[Relaxed]),
            _ => (&[Relaxed, Release, SeqCst], &[Relaxed]),
        };
        orders.iter().flat_map(|&order| failures.iter().map(move |&other| (order, other))).collect()
    }
}

/// One entry of the matrix. Its `Display` form is the name of its kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Case {
    pub method: Method,
    pub order: Ordering,
    pub failure: Ordering,
    pub scope: &'static str,
    pub space: &'static str,
}

impl Case {
    /// The method's name.
    fn name(self) -> String {
        let Method { op, fetches, .. } = self.method;
        let words = format!("{op:?}").chars().fold(String::new(), |mut words, letter| {
            words.extend((letter.is_uppercase() && !words.is_empty()).then_some('_'));
            words.push(letter.to_ascii_lowercase());
            words
        });
        let prefix = match op {
            Op::Wait => "try_",
            Op::Load | Op::Store | Op::Swap | Op::Fence | Op::TryUpdate => "",
            Op::CompareExchange | Op::CompareExchangeWeak => "",
            _ if !fetches => "store_",
            _ if op == Op::Update || op.is_on_one_bit() => "",
            _ => "fetch_",
        };
        format!("{prefix}{words}")
    }

    /// The call on `cell`, with the operands `x` and `y`.
    pub fn call(self) -> String {
        let (name, Self { method, order, failure, scope, .. }) = (self.name(), self);
        let x = if method.ty == Type::POINTER { "x.addr()" } else { "x" };
        let closure = match method.op {
            Op::TryUpdate => format!(
                "|old| {{
                    let bits = |value| {{
                        let mut bits = 0_u128;
                        unsafe {{ (&raw mut bits).cast::<{}>().write(value) }};
                        bits
                    }};
                    (bits(old) != bits(x)).then_some(y)
                }}",
                method.ty.0
            ),
            _ => "|_| x".into(),
        };
        let arguments = match method.op {
            Op::Update | Op::TryUpdate if method.contended => closure,
            _ if method.contended => "x".into(),
            Op::Fence => return format!("fence::<{scope}>({order:?})"),
            Op::Load | Op::Not | Op::Neg | Op::Abs => format!("{order:?}"),
            Op::CompareExchange | Op::CompareExchangeWeak => {
                format!("x, y, {order:?}, {failure:?}")
            }
            Op::Update | Op::TryUpdate => format!("{order:?}, {failure:?}, {closure}"),
            Op::Wait => format!("x, {order:?}, 2"),
            Op::Store | Op::Swap => format!("x, {order:?}"),
            op if op.is_on_one_bit() => format!("{x} as u32, {order:?}"),
            _ => format!("{x}, {order:?}"),
        };
        let view = if method.contended { ".contended()" } else { "" };
        format!("cell{view}.{name}({arguments})")
    }

    /// Statements that take the operands from `io[0]` and `io[1]`, and put the result of `call` in
    /// `io[2]`, or in `io[3]` if it is an `Err`. An operation that returns one bit stores `x` if
    /// the bit was set, and `y` if it was clear.
    pub fn statements(self, call: &str) -> String {
        let keep = match self.method.op {
            Op::CompareExchange | Op::CompareExchangeWeak | Op::TryUpdate | Op::Wait => {
                "match result { Ok(old) => io[2] = old, Err(old) => io[3] = old }"
            }
            op if op.is_on_one_bit() => "io[2] = if result { x } else { y };",
            _ if self.method.fetches => "io[2] = result;",
            _ => "",
        };
        format!(
            "use device_atomic::prelude::AddressBits as _; let [x, y, ..] = *io; let result = {call}; {keep}"
        )
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { method, order, failure, scope, space } = *self;
        let ty = if method.ty == Type::POINTER { "pointer" } else { method.ty.0 };
        let view = if method.contended { "contended_" } else { "" };
        write!(f, "{view}{}_{ty}_{order:?}_{failure:?}_{scope}_{space}", self.name())
    }
}
