//! Generates each function of the AMD matrix, in Rust and in HIP. A function performs one operation
//! at every ordering.

use operations::{Kind, Method, Op, Precision};

/// Each type's name in Rust, its name in C++, and the C++ integer type that loads and exchanges it.
const TYPES: [(Kind, [&str; 3]); 8] = [
    (Kind::Unsigned, ["u8", "unsigned char", "unsigned char"]),
    (Kind::Signed, ["i16", "short", "short"]),
    (Kind::Unsigned, ["u32", "unsigned", "unsigned"]),
    (Kind::Signed, ["i32", "int", "int"]),
    (Kind::Unsigned, ["u64", "unsigned long", "unsigned long"]),
    (Kind::Signed, ["i64", "long", "long"]),
    (Kind::Float(Precision::F32), ["f32", "float", "unsigned"]),
    (Kind::Float(Precision::F64), ["f64", "double", "unsigned long"]),
];

/// Each scope's name in the crate, its suffix in `__MEMORY_SCOPE_*`, and its name in Clang's fence.
const SCOPES: [[&str; 3]; 6] = [
    ["Thread", "SINGLE", "singlethread"],
    ["Warp", "WVFRNT", "wavefront"],
    ["Block", "WRKGRP", "workgroup"],
    ["Cluster", "DEVICE", "agent"],
    ["Device", "DEVICE", "agent"],
    ["System", "SYSTEM", ""],
];

/// Each address space's name in the crate, and its number in LLVM.
const SPACES: [(&str, u32); 3] = [("Generic", 0), ("Global", 1), ("Shared", 3)];

const ORDERS: [[&str; 2]; 5] = [
    ["Relaxed", "RELAXED"],
    ["Acquire", "ACQUIRE"],
    ["Release", "RELEASE"],
    ["AcqRel", "ACQ_REL"],
    ["SeqCst", "SEQ_CST"],
];

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub method: Method,
    pub types: [&'static str; 3],
    pub scope: [&'static str; 3],
    pub space: (&'static str, u32),
}

impl Case {
    /// Every method that Clang has a builtin for, on every type, at every scope. The address space
    /// rotates with the scope, so that each method of each type is tested in all three.
    pub fn all() -> Vec<Self> {
        let methods = TYPES.into_iter().flat_map(|(kind, types)| {
            let is_in_clang =
                move |method: &Method| !method.contended && has_builtin(method.op, kind, types[0]);
            Method::all(kind).filter(is_in_clang).map(move |method| (method, types))
        });
        let cases = methods.enumerate().flat_map(|(turn, (method, types))| {
            SCOPES.into_iter().enumerate().map(move |(index, scope)| Self {
                method,
                types,
                scope,
                space: SPACES[(turn + index) % SPACES.len()],
            })
        });
        cases.collect()
    }

    /// The orderings to test, as pairs of indices in [`ORDERS`]. The second of a pair is the
    /// failure ordering, which only a compare-exchange uses.
    fn orders(self) -> &'static [(usize, usize)] {
        match self.method.op {
            Op::Load => &[(0, 0), (1, 0), (4, 0)],
            Op::Fence => &[(1, 0), (2, 0), (3, 0), (4, 0)],
            Op::CompareExchange | Op::CompareExchangeWeak => {
                &[(0, 0), (0, 1), (1, 0), (2, 0), (3, 1), (0, 4), (4, 0)]
            }
            _ if !self.method.fetches => &[(0, 0), (2, 0), (4, 0)],
            _ => &[(0, 0), (1, 0), (2, 0), (3, 0), (4, 0)],
        }
    }

    /// The suffix that the method's name and the builtin's share, such as `add`.
    fn name(self) -> String {
        format!("{:?}", self.method.op).to_lowercase()
    }

    pub fn rust(self, number: usize) -> String {
        let Self { method, types: [rust, ..], scope: [scope, ..], space: (space, _) } = self;
        let name = self.name();
        let step = |&(order, failure): &(usize, usize)| {
            let (order, failure) = (ORDERS[order][0], ORDERS[failure][0]);
            let compare_exchange = |name| {
                format!("v = cell.{name}(v, w, {order}, {failure}).unwrap_or_else(|old| old);")
            };
            match method.op {
                Op::Load => format!("v = cell.load({order});"),
                Op::Store => format!("cell.store(v, {order});"),
                Op::Swap => format!("v = cell.swap(v, {order});"),
                Op::CompareExchange => compare_exchange("compare_exchange"),
                Op::CompareExchangeWeak => compare_exchange("compare_exchange_weak"),
                // The store keeps LLVM from merging the fences.
                Op::Fence => format!("fence::<scope::{scope}>({order}); cell.store(v, Relaxed);"),
                Op::Not => format!("v = cell.fetch_not({order});"),
                _ if method.fetches => format!("v = cell.fetch_{name}(v, {order});"),
                _ => format!("cell.store_{name}(v, {order});"),
            }
        };
        let body: String = self.orders().iter().map(step).collect();
        format!(
            "#[unsafe(no_mangle)] extern \"C\" fn case{number}(ptr: *mut {rust}, mut v: {rust}, w: {rust}) -> {rust} {{
                let cell = unsafe {{ DeviceAtomic::<{rust}>::from_ptr(ptr).assume::<scope::{scope}, space::{space}>() }};
                {body} v
            }}\n"
        )
    }

    pub fn hip(self, number: usize) -> String {
        let Self { method, types: [rust, value, bits], scope: [_, scope, fence], space } = self;
        let (name, is_float) = (self.name(), value != bits);
        let value = if method.op.is_arithmetic() { value } else { bits };
        let step = |&(order, failure): &(usize, usize)| {
            let [order, failure] = [order, failure].map(|it| format!("__ATOMIC_{}", ORDERS[it][1]));
            let scope = format!("__MEMORY_SCOPE_{scope}");
            let call = |name: &str, operand| {
                format!("__scoped_atomic_{name}(cell, {operand} {order}, {scope});")
            };
            let keep = if method.fetches { "v = " } else { "" };
            keep.to_owned()
                + &match method.op {
                    Op::Load => call("load_n", ""),
                    Op::Store => call("store_n", "v,"),
                    Op::Swap => call("exchange_n", "v,"),
                    Op::CompareExchange | Op::CompareExchangeWeak => format!(
                        "(__scoped_atomic_compare_exchange_n(cell, &v, w, false, {order}, {failure}, {scope}), v);"
                    ),
                    Op::Fence => format!(
                        "__builtin_amdgcn_fence({order}, {fence:?}); __scoped_atomic_store_n(cell, v, __ATOMIC_RELAXED, {scope});"
                    ),
                    Op::Not => call("fetch_xor", "-1,"),
                    Op::Inc | Op::Dec => {
                        format!(
                            "__builtin_amdgcn_atomic_{name}{}(cell, v, {order}, {fence:?});",
                            &rust[1..]
                        )
                    }
                    // No GPU subtracts floats atomically, so the library adds the negation.
                    Op::Sub if is_float => call("fetch_add", "-v,"),
                    _ => call(&format!("fetch_{name}"), "v,"),
                }
        };
        let body: String = self.orders().iter().map(step).collect();
        format!(
            "extern \"C\" __attribute__((device, used)) {value} case{number}({value}* ptr, {value} v, {value} w) {{
                auto cell = ({value} __attribute__((address_space({})))*)ptr;
                {body} return v;
            }}\n",
            space.1
        )
    }
}

/// Whether Clang has a builtin to compare with. docs/amd.md lists the operations that have none.
fn has_builtin(op: Op, kind: Kind, rust: &str) -> bool {
    use Op::*;
    match op {
        Load | Store | Swap | CompareExchange | CompareExchangeWeak | Add | Sub => true,
        And | Or | Xor | Nand | Not => true,
        // A fence has no type.
        Fence => rust == "u32",
        Inc | Dec => matches!(rust, "u32" | "u64"),
        // Clang's float min and max do not promise that -0.0 < +0.0.
        Min | Max => !matches!(kind, Kind::Float(_)),
        // These are made of the operations above, by code that all platforms share.
        Update | TryUpdate | Wait | Mul | Div | Neg | Abs | Minimum | Maximum => false,
        BitSet | BitClear | BitToggle | PtrAdd | PtrSub | ByteAdd | ByteSub => false,
        // Clang 19 cannot allow flushing for a single add.
        AddFlushing => false,
    }
}
