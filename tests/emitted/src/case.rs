//! The axes of the matrix: operation, type, ordering, scope and space.

use crate::number::{Format, Kind};
use std::fmt;
pub use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

pub const SCOPES: [&str; 6] = ["Thread", "Warp", "Block", "Cluster", "Device", "System"];
pub const SPACES: [&str; 3] = ["Generic", "Global", "Shared"];

/// The size of what [`Type::POINTER`] points to.
pub const STRIDE: u128 = 12;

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

    /// On a GPU.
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

    /// The format with the spare bytes, which must stay zero.
    pub fn cell(self) -> Format {
        Format { bits: self.format().bits.next_power_of_two(), ..self.format() }
    }
}

/// What an operation does to the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Load,
    Store,
    Swap,
    Exchange,
    ExchangeWeak,
    Update,
    Wait,
    Fence,
    Add,
    AddFlushing,
    Sub,
    Min,
    Max,
    And,
    Or,
    Xor,
    Nand,
    Not,
    Inc,
    Dec,
    Mul,
    Div,
    PtrAdd,
    PtrSub,
    ByteAdd,
    ByteSub,
}

impl Op {
    /// These also have a `store_` form, and both forms on `contended()`.
    const REDUCTIONS: [Self; 8] = [
        Self::Add,
        Self::AddFlushing,
        Self::Sub,
        Self::Min,
        Self::Max,
        Self::And,
        Self::Or,
        Self::Xor,
    ];

    fn all(ty: Type) -> Vec<Self> {
        use Op::*;
        let own: &[Self] = match (ty, ty.format().kind) {
            _ if Type::CUSTOM.contains(&ty) => &[],
            (Type::BOOL, _) => &[And, Or, Xor, Nand, Not],
            (Type::POINTER, _) => &[And, Or, Xor, PtrAdd, PtrSub, ByteAdd, ByteSub],
            (_, Kind::Signed) => &[Add, Sub, Min, Max, And, Or, Xor, Nand, Not],
            (_, Kind::Unsigned) => &[Add, Sub, Min, Max, And, Or, Xor, Nand, Not, Inc, Dec],
            _ => &[Add, AddFlushing, Sub, Min, Max, Mul, Div],
        };
        let typeless = (ty == Type("u32")).then_some(Fence);
        [&[Load, Store, Swap, Exchange, ExchangeWeak, Update, Wait], own, typeless.as_slice()]
            .concat()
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
        let mut methods = Vec::new();
        for (ty, op) in Type::all().flat_map(|ty| Op::all(ty).into_iter().map(move |op| (ty, op))) {
            let fetches = !matches!(op, Op::Store | Op::Fence);
            let method = Self { op, ty, fetches, contended: false };
            methods.push(method);
            if Op::REDUCTIONS.contains(&op) && ty != Type::POINTER {
                let store = Self { fetches: false, ..method };
                methods.extend([store, Self { contended: true, ..store }]);
            } else if op != Op::Update {
                continue;
            }
            methods.push(Self { contended: true, ..method });
        }
        methods
    }

    /// Every ordering that it takes, each with the ordering of a failed exchange.
    pub fn orderings(self) -> Vec<(Ordering, Ordering)> {
        const ALL: &[Ordering] = &[Relaxed, Acquire, Release, AcqRel, SeqCst];
        const LOADS: &[Ordering] = &[Relaxed, Acquire, SeqCst];
        let (orders, failures): (&[_], &[_]) = match self.op {
            _ if self.contended => (&[Relaxed], &[Relaxed]),
            Op::Load | Op::Wait => (LOADS, &[Relaxed]),
            Op::Exchange | Op::ExchangeWeak | Op::Update => (ALL, LOADS),
            Op::Fence => (&ALL[1..], &[Relaxed]),
            _ if self.fetches => (ALL, &[Relaxed]),
            _ => (&[Relaxed, Release, SeqCst], &[Relaxed]),
        };
        orders.iter().flat_map(|&order| failures.iter().map(move |&other| (order, other))).collect()
    }
}

/// One cell of the matrix. It displays as a name for its kernel.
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
        let name = match self.method.op {
            Op::Exchange => "compare_exchange",
            Op::ExchangeWeak => "compare_exchange_weak",
            Op::Wait => "try_wait",
            Op::AddFlushing if self.method.fetches => "fetch_add_flushing",
            Op::AddFlushing => "store_add_flushing",
            Op::PtrAdd => "fetch_ptr_add",
            Op::PtrSub => "fetch_ptr_sub",
            Op::ByteAdd => "fetch_byte_add",
            Op::ByteSub => "fetch_byte_sub",
            op @ (Op::Load | Op::Store | Op::Swap | Op::Update | Op::Fence) => &format!("{op:?}"),
            op if self.method.fetches => &format!("fetch_{op:?}"),
            op => &format!("store_{op:?}"),
        };
        name.to_lowercase()
    }

    /// The call on `cell`, with the operands `x` and `y`.
    pub fn call(self) -> String {
        let (name, Self { method, order, failure, scope, .. }) = (self.name(), self);
        let arguments = match method.op {
            Op::Update if method.contended => return "cell.contended().update(|_| x)".into(),
            _ if method.contended => return format!("cell.contended().{name}(x)"),
            Op::Fence => return format!("fence::<{scope}>({order:?})"),
            Op::Load | Op::Not => format!("{order:?}"),
            Op::Exchange | Op::ExchangeWeak => format!("x, y, {order:?}, {failure:?}"),
            Op::Update => format!("{order:?}, {failure:?}, |_| x"),
            Op::Wait => format!("x, {order:?}, 2"),
            Op::Store | Op::Swap => format!("x, {order:?}"),
            _ if method.ty == Type::POINTER => format!("x.addr(), {order:?}"),
            _ => format!("x, {order:?}"),
        };
        format!("cell.{name}({arguments})")
    }

    /// Statements that take the operands from `io[0]` and `io[1]`, and put the result of `call` in
    /// `io[2]`, or in `io[3]` if it is an `Err`.
    pub fn statements(self, call: &str) -> String {
        let keep = match self.method.op {
            Op::Exchange | Op::ExchangeWeak | Op::Wait => {
                "match result { Ok(old) => io[2] = old, Err(old) => io[3] = old }"
            }
            _ if self.method.fetches => "io[2] = result;",
            _ => "",
        };
        format!("let [x, y, ..] = *io; let result = {call}; {keep}")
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
