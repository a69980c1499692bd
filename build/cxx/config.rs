//! The text of `device_atomic_config.hpp`.

use super::compiler::Pass;
use super::{Replies, Reply, questions};

const PREAMBLE: &str = "\
// Written by device-atomic's build script. Each block holds for the compiler that was asked,
// and for no other.
";

pub fn header(replies: &Replies) -> String {
    let blocks = replies.iter().map(|(pass, reply)| match reply {
        Ok(reply) => {
            comment(*pass, &format!("asked `{}`", reply.program.display())) + &block(*pass, reply)
        }
        Err(reason) => comment(*pass, &format!("could not ask: {reason}")),
    });
    [PREAMBLE.into()].into_iter().chain(blocks).collect::<Vec<_>>().join("\n")
}

/// Writes a one-line comment. It is ASCII, so that it is valid in any code page, and it has no
/// final backslash, which would continue it on the next line.
fn comment(pass: Pass, text: &str) -> String {
    let text = text.replace(|letter: char| !matches!(letter, ' '..='~'), "?");
    format!("// {}: {}\n", pass.name(), text.trim_end_matches(['\\', ' ']))
}

fn block(pass: Pass, reply: &Reply) -> String {
    let not = if pass == Pass::NvccDevice { "" } else { "!" };
    let mut block = format!("#if {not}defined(__CUDA_ARCH__)");
    for (name, value) in &reply.identity {
        block += &match value {
            Some(value) => format!(" \\\n    && defined({name}) && {name} == {value}"),
            None => format!(" \\\n    && !defined({name})"),
        };
    }
    block += "\n#define DEVICE_ATOMIC_PROBED\n";
    for (question, &yes) in questions(pass).iter().zip(&reply.answers) {
        let directive = if yes { "define" } else { "undef" };
        block += &format!("#{directive} DEVICE_ATOMIC_HAS_{}\n", question.probe.to_uppercase());
    }
    block + "#endif\n"
}
