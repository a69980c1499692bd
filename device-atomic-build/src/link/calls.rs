//! Ends the basic block after a call, to avoid a fault of ptxas 12.9 and 13.0.
//!
//! For sm_90, ptxas tests once in each basic block whether the warp has diverged, and then trusts the
//! answer across a call. But lanes can return from a call at different times. A barrier after it then
//! counts the whole warp as arrived, and the block goes on without the late lanes.

use std::collections::HashSet;

/// A branch that is never taken, and that ptxas cannot remove.
const BOUNDARY: &str = "\t{ .reg .u32 %width; .reg .pred %never; mov.u32 %width, %ntid.x; \
                        setp.eq.u32 %never, %width, 0; @%never trap; }\n";

/// Adds a [`BOUNDARY`] after each call that lanes could leave at different times, in each function
/// that has a barrier or a warp instruction.
pub fn end_blocks(ptx: &str) -> String {
    let functions = || ptx.split_inclusive("// -- End function");
    let harmless: HashSet<_> = functions().filter_map(harmless_name).collect();
    let mut result = String::with_capacity(ptx.len());
    for function in functions() {
        let (synchronizes, mut may_diverge) = (function.contains(".sync"), false);
        for line in function.split_inclusive('\n') {
            result += line;
            let statement = line.trim_start();
            if statement.starts_with("{ // callseq") {
                may_diverge = true;
            } else if statement.starts_with("} // callseq") && synchronizes && may_diverge {
                result += BOUNDARY;
            } else if may_diverge && words(statement).any(|word| harmless.contains(word)) {
                may_diverge = false;
            }
        }
    }
    result
}

/// The name of the function in `text`, if that never returns, or if it has no branch and
/// no call. The first kind is a panic, and the second declares shared memory.
fn harmless_name(text: &str) -> Option<&str> {
    let (_, body) = text.split_once("// -- Begin function ")?;
    let has = |opcodes: &[&str]| {
        words(body).any(|word| word.split('.').next().is_some_and(|it| opcodes.contains(&it)))
    };
    words(body).next().filter(|_| !(has(&["ret"]) && has(&["bra", "brx", "call"])))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', '\t', '\n', ',', ';', '(', ')']).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::{BOUNDARY, end_blocks};

    fn function(name: &str, body: &str) -> String {
        format!(".func {name}() // -- Begin function {name}\n{{\n{body}\n// -- End function\n}}\n")
    }

    #[test]
    fn only_a_call_that_can_diverge_ends_a_block_and_only_where_it_matters() {
        let callees = [
            function("loops", "{\n}\n$L: @%p1 bra $L;\n\tret;"),
            function("wraps", "\tcall.uni loops, ();\n\tret;"),
            function("straight", "\tret;"),
            function("panics", "$L: @%p1 bra $L;\n\ttrap;"),
        ];
        let barrier = "barrier.sync 0;";
        for (callee, after, ends) in [
            ("loops", barrier, true),
            ("wraps", "shfl.sync.idx.b32 %r1, %r1, 0, 31, -1;", true),
            ("%rd1", barrier, true),
            ("straight", barrier, false),
            ("panics", barrier, false),
            ("loops", "", false),
        ] {
            let call = format!("\t{{ // callseq 0, 0\n\tcall {callee}, ();\n\t}} // callseq 0\n");
            let ptx =
                |boundary| callees.concat() + &function("k", &format!("{call}{boundary}{after}"));
            assert_eq!(end_blocks(&ptx("")), ptx(if ends { BOUNDARY } else { "" }), "{callee}");
        }
    }
}
