//! The LLVM IR that `src/platform/amdgcn` calls: scoped atomics, fences and shared arrays.
//!
//! These atomics never tell LLVM that their memory is coarse-grained or local to this GPU. A scope
//! says which threads take part, so it implies nothing about where the memory is.

const SCOPES: [&str; 5] = ["singlethread", "wavefront", "workgroup", "agent", "system"];
/// Each address space, with LLVM's number for it.
const SPACES: [(&str, u32); 3] = [("generic", 0), ("global", 1), ("shared", 3)];
const ORDERS: [&str; 5] = ["monotonic", "acquire", "release", "acq_rel", "seq_cst"];

/// The order must match `Action::number` in the platform. The last thirteen are the variants of
/// `Op`.
#[rustfmt::skip]
const ACTIONS: [&str; 20] = [
    "load", "store", "cmpxchg monotonic", "cmpxchg acquire", "cmpxchg seq_cst", "fadd", "fadd flushing",
    "xchg", "add", "sub", "and", "or", "xor", "nand", "umin", "umax", "min", "max", "uinc_wrap", "udec_wrap",
];

/// How many shared arrays there are of each size.
const COPIES: usize = 64;

const DEFINE: &str = "define linkonce_odr hidden";

/// The functions for every width, space and scope, and the fences.
pub fn atomics() -> String {
    let mut text = String::new();
    for scope in SCOPES {
        text += &fence(scope);
        for bits in [8, 16, 32, 64] {
            text.extend(SPACES.map(|space| access(bits, space, scope)));
        }
    }
    text
}

fn syncscope(scope: &str) -> String {
    if scope == "system" { String::new() } else { format!("syncscope(\"{scope}\")") }
}

/// Writes a `switch` on `%value`, whose last case is also the default. Each case is a number and
/// its code. A `#` in the code is replaced with a suffix that makes the case's names unique.
fn switch(value: &str, name: &str, cases: impl Iterator<Item = (usize, String)>) -> String {
    let (mut table, mut blocks, mut last) = (String::new(), String::new(), String::new());
    for (number, code) in cases {
        last = format!("{name}.{number}");
        table += &format!(" i32 {number}, label %{last}");
        blocks += &format!("{last}:\n{}\n", code.replace('#', &last));
    }
    format!("switch i32 %{value}, label %{last} [{table} ]\n{blocks}")
}

fn fence(scope: &str) -> String {
    let code = |order| format!("fence {} {order}\nret void", syncscope(scope));
    let cases = switch("order", "order", ORDERS.map(code).into_iter().enumerate().skip(1));
    format!("{DEFINE} void @device_atomic.fence.{scope}(i32 %order) alwaysinline {{\n{cases}}}\n")
}

fn access(bits: u32, (space, number): (&str, u32), scope: &str) -> String {
    let pointer = format!("ptr addrspace({number})");
    let by_order = |(index, action): (usize, &str)| {
        let code = ORDERS.map(|order| instruction(action, bits, &pointer, scope, order));
        let cases = code.into_iter().enumerate().filter_map(|(order, code)| Some((order, code?)));
        let mut cases = cases.peekable();
        cases.peek()?;
        Some((index, switch("order", &format!("order.{index}"), cases)))
    };
    let cases = switch("action", "action", ACTIONS.into_iter().enumerate().filter_map(by_order));
    let cast = if number == 0 { "bitcast" } else { "addrspacecast" };
    format!(
        "{DEFINE} i64 @device_atomic.access.i{bits}.{space}.{scope}\
         (ptr %ptr, i32 %action, i32 %order, i64 %operand, i64 %current) alwaysinline {{
%cell = {cast} ptr %ptr to {pointer}
%value = {narrow} i64 %operand to i{bits}
%expected = {narrow} i64 %current to i{bits}
{cases}}}\n",
        narrow = if bits == 64 { "bitcast" } else { "trunc" },
    )
}

/// Writes one atomic on `%cell`, and returns its result. Gives `None` if LLVM has no such atomic.
fn instruction(action: &str, bits: u32, pointer: &str, scope: &str, order: &str) -> Option<String> {
    let (int, float) = (format!("i{bits}"), if bits == 64 { "double" } else { "float" });
    let (cell, align) = (format!("{pointer} %cell"), format!("align {}", bits / 8));
    let how = format!("{} {order}", syncscope(scope));
    let code = match (action.split_once(' ').unwrap_or((action, "")), order) {
        (("load", _), "release" | "acq_rel") | (("store", _), "acquire" | "acq_rel") => {
            return None;
        }
        (("fadd", _), _) if bits < 32 => return None,
        (("load", _), _) => format!("%old.# = load atomic {int}, {cell} {how}, {align}"),
        (("store", _), _) => {
            return Some(format!("store atomic {int} %value, {cell} {how}, {align}\nret i64 0"));
        }
        (("cmpxchg", failure), _) => format!(
            "%pair.# = cmpxchg {cell}, {int} %expected, {int} %value {how} {failure}, {align}
%old.# = extractvalue {{ {int}, i1 }} %pair.#, 0"
        ),
        (("fadd", mode), _) => format!(
            "%addend.# = bitcast {int} %value to {float}
%float.# = atomicrmw fadd {cell}, {float} %addend.# {how}, {align}{}
%old.# = bitcast {float} %float.# to {int}",
            if mode == "flushing" { ", !amdgpu.ignore.denormal.mode !{}" } else { "" }
        ),
        _ => format!("%old.# = atomicrmw {action} {cell}, {int} %value {how}, {align}"),
    };
    let widen = if bits == 64 { "bitcast" } else { "zext" };
    Some(format!("{code}\n%wide.# = {widen} {int} %old.# to i64\nret i64 %wide.#"))
}

/// The sizes of the shared arrays, in bytes. There are four sizes between one power of two and the
/// next. Each has 32 extra bytes for a guard word, so that a user's array of 2^n bytes wastes
/// little. The largest fills 64 KiB, which is the least shared memory that a supported GPU has.
fn sizes() -> Vec<usize> {
    let steps = (6..16).flat_map(|power| (4..8).map(move |quarters| (quarters << power) / 4 + 32));
    [16, 32, 64].into_iter().chain(steps).chain([(1 << 16) - 32]).collect()
}

/// Declares the shared arrays, and a function that returns one by index. Each array has 8 extra
/// bytes that record which call site owns it.
pub fn shared_arrays() -> String {
    let sizes: Vec<_> = sizes().into_iter().flat_map(|size| [size + 8; COPIES]).collect();
    let declare = |(index, size)| {
        format!("@array.{index} = internal addrspace(3) global [{size} x i8] undef, align 16\n")
    };
    let arrays: String = sizes.iter().enumerate().map(declare).collect();
    let find = |index| format!("ret ptr addrspacecast (ptr addrspace(3) @array.{index} to ptr)");
    let cases = switch("index", "index", (0..sizes.len()).map(|index| (index, find(index))));
    format!("{arrays}{DEFINE} ptr @device_atomic.shared(i32 %index) alwaysinline {{\n{cases}}}\n")
}

/// The Rust constants that describe the [`shared_arrays`].
pub fn shared_constants() -> String {
    format!("const SIZES: &[usize] = &{:?};\nconst COPIES: usize = {COPIES};\n", sizes())
}
