//! Branches, calls, and the ends of a thread.

use super::operand::Operand;
use super::{Decoder, Mnemonic, Name, unknown};
use crate::ptx::code::{Call, Op};
use crate::ptx::read::Result;
use core::ops::Range;

impl<'a> Decoder<'a> {
    pub(super) fn control(
        &mut self,
        mnemonic: Mnemonic<'_>,
        operands: &[Operand<'a>],
    ) -> Result<()> {
        let (op, source) = match (mnemonic.opcode(), operands) {
            ("bra", [Operand::Name(label)]) => (Op::Jump(self.target(label)), None),
            ("brx", [index, Operand::Name(list)]) => match self.lookup(list) {
                Some(Name::Targets(targets)) => (Op::JumpByIndex(targets.into()), Some(index)),
                _ => return Err(format!("`{list}` is not a list of labels")),
            },
            ("call", [Operand::List(results), function, rest @ ..]) => {
                (self.call(results, rest)?, Some(function))
            }
            ("call", [function, rest @ ..]) => (self.call(&[], rest)?, Some(function)),
            ("ret", []) => (Op::Return, None),
            ("exit", []) => (Op::Exit, None),
            ("trap" | "brkpt", []) => (Op::Trap, None),
            ("nanosleep", [time]) => (Op::Sleep, Some(time)),
            _ => return unknown(),
        };
        let source = source.map(|source| self.source(mnemonic, source)).transpose()?;
        self.emit(op, &[], source.as_slice());
        Ok(())
    }

    fn call(&mut self, results: &[Operand<'a>], rest: &[Operand<'a>]) -> Result<Op> {
        let arguments = match rest {
            [Operand::List(arguments), ..] => &arguments[..],
            _ => &[],
        };
        let (arguments, results) = (self.parameters(arguments)?, self.parameters(results)?);
        Ok(Op::Call(Box::new(Call { arguments, results })))
    }

    fn parameters(&self, operands: &[Operand<'a>]) -> Result<Vec<Range<usize>>> {
        let bytes = |operand: &Operand<'a>| match operand {
            Operand::Name(name) => match self.lookup(name) {
                Some(Name::Local(bytes)) => Some(bytes),
                _ => None,
            },
            _ => None,
        };
        let all: Option<_> = operands.iter().map(bytes).collect();
        all.ok_or_else(|| "the checker knows only calls that pass `.param` variables".into())
    }
}
