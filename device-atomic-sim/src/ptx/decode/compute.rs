//! Instructions that only compute: arithmetic, moves, and conversions between address spaces.

use super::operand::{Operand, mask};
use super::{Decoder, Mnemonic, unknown};
use crate::ptx::arithmetic::{self, Operation, type_size};
use crate::ptx::code::{Op, Register, Space, Special};
use crate::ptx::memory::address;
use crate::ptx::read::Result;
use std::sync::Arc;

impl<'a> Decoder<'a> {
    pub(super) fn compute(
        &mut self,
        mnemonic: Mnemonic<'_>,
        operands: &[Operand<'a>],
    ) -> Result<()> {
        let [target, operands @ ..] = operands else { return unknown() };
        if let ("mov", [source]) = (mnemonic.opcode(), operands) {
            if mnemonic.has("b128")
                || [target, source].iter().any(|it| matches!(it, Operand::List(_)))
            {
                return self.move_vector(mnemonic, target, source);
            }
        }
        if mnemonic.opcode() == "createpolicy" {
            // A cache policy is a hint, so any value does.
            let result = self.result(target)?;
            self.assign(result, &[], bitwise(|_, _, _, _| 0));
            return Ok(());
        }
        let mut sources = Vec::with_capacity(4);
        for operand in operands {
            sources.push(self.source(mnemonic, operand)?);
        }
        if matches!(mnemonic.opcode(), "addc" | "subc" | "madc") {
            sources.push(self.carry);
        }
        if sources.len() > 4 {
            return unknown();
        }
        let key = (mnemonic.0.to_owned(), sources.len());
        let known = self
            .operations
            .entry(key)
            .or_insert_with(|| arithmetic::operation(mnemonic.0, sources.len()));
        let Some(Operation { formula, is_bitwise }) = known else { return unknown() };
        let operation = Operation { formula: formula.clone(), is_bitwise: *is_bitwise };

        if !mnemonic.has("cc") && !matches!(target, Operand::Pair(..)) {
            let result = self.result(target)?;
            self.assign(result, &sources, operation);
            return Ok(());
        }
        // Either result may also be a source, so the second one waits in a register of its own.
        let [result, predicate] = self.results(target)?;
        let Some(second) = arithmetic::second_result(mnemonic.0, sources.len()) else {
            return unknown();
        };
        let kept = self.temporary();
        self.assign((kept, 1), &sources, second);
        self.assign(result, &sources, operation);
        let flag = if mnemonic.has("cc") { (self.carry, 1) } else { predicate };
        self.assign(flag, &[kept], bitwise(|value, _, _, _| value));
        Ok(())
    }

    /// A `mov` that packs, unpacks or copies several registers.
    fn move_vector(
        &mut self,
        mnemonic: Mnemonic<'_>,
        target: &Operand<'a>,
        source: &Operand<'a>,
    ) -> Result<()> {
        let sources = self.sources(mnemonic, source)?;
        let results = match self.halves(target) {
            Some(halves) => halves.map(|half| (half, 64)).into(),
            None => {
                target.elements().iter().map(|it| self.result(it)).collect::<Result<Vec<_>>>()?
            }
        };
        let Some(size) = mnemonic.words().find_map(type_size) else { return unknown() };
        let parts = results.len().max(sources.len());
        if results.len() == sources.len() {
            let kept: Vec<_> =
                sources.iter().map(|&it| self.derive_bits(&[it], |a, _, _, _| a)).collect();
            for (result, source) in results.into_iter().zip(kept) {
                self.assign(result, &[source], bitwise(|value, _, _, _| value));
            }
            return Ok(());
        }
        let (few, bits) = (results.len().min(sources.len()), 8 * size as u32 / parts as u32);
        if !matches!(parts, 2 | 4) || few != size.div_ceil(8) {
            return unknown();
        }
        let (each, part) = (parts / few, mask(bits));
        if results.len() == few {
            for (result, parts) in results.into_iter().zip(sources.chunks(each)) {
                let pack = move |a: u64, b: u64, c: u64, d: u64| {
                    let high = if each == 4 {
                        (c & part) << (2 * bits) | (d & part) << (3 * bits)
                    } else {
                        0
                    };
                    a & part | (b & part) << bits | high
                };
                self.assign(result, parts, bitwise(pack));
            }
        } else {
            for (nth, result) in results.into_iter().enumerate() {
                let shift = (nth % each) as u32 * bits;
                self.assign(
                    result,
                    &[sources[nth / each]],
                    bitwise(move |a, _, _, _| a >> shift & part),
                );
            }
        }
        Ok(())
    }

    pub(super) fn convert_address(
        &mut self,
        mnemonic: Mnemonic<'_>,
        operands: &[Operand<'a>],
    ) -> Result<()> {
        let [target, source, rest @ ..] = operands else { return unknown() };
        let (result, source) = (self.result(target)?, self.source(mnemonic, source)?);
        let space = self.space(mnemonic, None);
        let window = match space {
            Space::Local => self.special(Special::LocalWindow),
            Space::Global => self.constant(0),
            _ if mnemonic.opcode() == "cvta" && space == Space::Generic => self.constant(0),
            _ => self.special(Special::SharedWindow),
        };
        let rank = match rest {
            [rank] => self.source(mnemonic, rank)?,
            _ => window,
        };
        let convert: fn(u64, u64, u64) -> u64 = match (mnemonic.opcode(), space) {
            ("cvta", Space::Generic | Space::Global) => |address, _, _| address,
            ("cvta", Space::Local) if mnemonic.has("to") => |generic, _, _| generic & 0xffff_ffff,
            ("cvta", Space::Local) => |local, window, _| window | local & 0xffff_ffff,
            ("cvta", _) if mnemonic.has("to") => {
                |generic, window, _| address::to_shared(generic, window)
            }
            ("cvta", _) => |shared, window, _| address::from_shared(shared, window),
            ("isspacep", _) if mnemonic.has("const") => |_, _, _| 0,
            ("isspacep", Space::Generic) => |generic, _, _| address::is_parameter(generic).into(),
            ("isspacep", Space::Global) => {
                |generic, _, _| (address::space(generic) == Space::Global).into()
            }
            ("isspacep", Space::Local) => {
                |generic, _, _| (address::space(generic) == Space::Local).into()
            }
            ("isspacep", Space::Cluster) => {
                |generic, _, _| (address::space(generic) == Space::Cluster).into()
            }
            ("isspacep", Space::Shared) => {
                |generic, window, _| address::is_own_shared(generic, window).into()
            }
            ("mapa", _) => |shared, _, rank| address::with_rank(shared, rank),
            _ => |shared, window, _| {
                address::rank(shared).or(address::rank(window)).unwrap_or(0).into()
            },
        };
        let formula = Arc::new(move |a, b, c, _| convert(a, b, c));
        self.assign(result, &[source, window, rank], Operation { formula, is_bitwise: false });
        Ok(())
    }

    /// A new register that holds `formula` of `sources`.
    pub(super) fn derive(
        &mut self,
        sources: &[Register],
        formula: impl Fn(u64, u64, u64, u64) -> u64 + Send + Sync + 'static,
    ) -> Register {
        let result = self.temporary();
        self.assign(
            (result, 64),
            sources,
            Operation { formula: Arc::new(formula), is_bitwise: false },
        );
        result
    }

    fn derive_bits(
        &mut self,
        sources: &[Register],
        formula: fn(u64, u64, u64, u64) -> u64,
    ) -> Register {
        let result = self.temporary();
        self.assign((result, 64), sources, bitwise(formula));
        result
    }

    pub(super) fn assign(
        &mut self,
        (result, bits): (Register, u32),
        sources: &[Register],
        operation: Operation,
    ) {
        let mut all = [self.constant(0); 4];
        all[..sources.len()].copy_from_slice(sources);
        let Operation { formula, is_bitwise } = operation;
        self.emit(Op::Compute { formula, mask: mask(bits), is_bitwise }, &[result], &all);
    }
}

pub fn bitwise(formula: impl Fn(u64, u64, u64, u64) -> u64 + Send + Sync + 'static) -> Operation {
    Operation { formula: Arc::new(formula), is_bitwise: true }
}
