//! The PTX that runs one form, with a thread for each case.

use crate::form::Form;
use device_atomic_sim::ptx::arithmetic::type_size;

/// The oldest card that has every form.
pub const SM: u32 = 90;

pub const BLOCK: usize = 256;

/// A module whose kernel `form_I` runs `forms[I]`. It takes the cases and a place for the results.
pub fn module(forms: &[&Form]) -> String {
    let kernels: String = forms.iter().enumerate().map(|(i, form)| kernel(i, form)).collect();
    format!(".version 8.4\n.target sm_{SM}\n.address_size 64\n{kernels}")
}

/// The width of an operand's register. It is 1 for a predicate.
pub fn width(operand: &str) -> usize {
    if operand == "pred" { 1 } else { type_size(operand).map_or(32, |bytes| 8 * bytes.max(2)) }
}

fn declare(register: &str, operand: &str) -> String {
    match width(operand) {
        1 => format!(".reg .pred {register};\n"),
        width => format!(".reg .b{width} {register};\n"),
    }
}

fn kernel(index: usize, form: &Form) -> String {
    let loads: String = form.sources.iter().enumerate().map(|(i, kind)| load(i, kind)).collect();
    let body = match form.opcode() {
        "atom" | "red" => atomic(form),
        "redux" => across_lanes(form),
        _ => plain(form),
    };
    let widen = match width(&form.result) {
        1 => "selp.u64 first, 1, 0, d;".into(),
        width => format!("cvt.u64.u{width} first, d;"),
    };
    let result = declare("d", &form.result);
    format!(
        ".entry form_{index}(.param .u64 cases, .param .u64 results) {{
.reg .b64 in, out, first, second;
.reg .b32 thread, id, t, u, v;
.reg .pred q;
{result}mov.u32 thread, %tid.x;
mov.u32 id, %ctaid.x;
mad.lo.u32 id, id, {BLOCK}, thread;
ld.param.u64 in, [cases];
ld.param.u64 out, [results];
mad.wide.u32 in, id, 32, in;
mad.wide.u32 out, id, 16, out;
mov.b64 second, 0;
{loads}{body}
{widen}
st.global.v2.b64 [out], {{first, second}};
ret;
}}
"
    )
}

fn load(index: usize, kind: &str) -> String {
    let (register, place) = (format!("s{index}"), format!("[in+{}]", 8 * index));
    let low_bit = format!("ld.global.b32 t, {place};\nand.b32 t, t, 1;");
    declare(&register, kind)
        + &match kind {
            "pred" => format!("{low_bit}\nsetp.ne.u32 {register}, t, 0;\n"),
            "carry" => format!("{low_bit}\nadd.cc.u32 t, t, 0xffffffff;\n"),
            _ => format!("ld.global.b{} {register}, {place};\n", width(kind)),
        }
}

fn plain(form: &Form) -> String {
    let operand = |(index, kind): (usize, &String)| match kind.as_str() {
        "carry" => String::new(),
        literal if literal.starts_with("0x") => format!(", {literal}"),
        _ => format!(", s{index}"),
    };
    let sources: String = form.sources.iter().enumerate().map(operand).collect();
    let (results, second) = match (form.has_two_predicates(), form.has("cc")) {
        (true, _) => ("d|q", "selp.u64 second, 1, 0, q;"),
        (_, true) => ("d", "addc.u32 t, 0, 0;\ncvt.u64.u32 second, t;"),
        _ => ("d", ""),
    };
    format!("{} {results}{sources};\n{second}", form.mnemonic)
}

/// Stores the old value in a cell of the thread's own, applies the operand, and reads the cell.
fn atomic(form: &Form) -> String {
    let (mnemonic, width) = (&form.mnemonic, width(&form.result));
    let (space, cell) = if form.has("global") { ("global", "out") } else { ("shared", "t") };
    let (old, operand) = if form.has("v2") { ("{d, spare}", "{s1, s1}") } else { ("d", "s1") };
    let old = if form.opcode() == "atom" { format!("{old}, ") } else { String::new() };
    format!(
        ".shared .b64 cells[{BLOCK}];
.reg .b{width} spare;
mov.u32 t, cells;
mad.lo.u32 t, thread, 8, t;
st.volatile.{space}.b{width} [{cell}], s0;
{mnemonic} {old}[{cell}], {operand};
ld.volatile.{space}.b{width} d, [{cell}];"
    )
}

/// Two neighbouring lanes reduce the even one's case, and then the odd one's.
fn across_lanes(form: &Form) -> String {
    let mnemonic = &form.mnemonic;
    format!(
        "shfl.sync.bfly.b32 s1, s1, 1, 31, -1;
and.b32 t, thread, 1;
setp.eq.u32 q, t, 0;
and.b32 t, thread, 30;
shl.b32 t, 3, t;
selp.b32 u, s0, s1, q;
selp.b32 v, s1, s0, q;
{mnemonic} u, u, t;
{mnemonic} v, v, t;
selp.b32 d, u, v, q;"
    )
}
