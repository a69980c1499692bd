//! Loads, stores, atomics, `mbarrier` objects and asynchronous copies.

use super::compute::bitwise;
use super::operand::{Operand, mask};
use super::sync::{ordering, scope};
use super::{Decoder, Mnemonic, Name, unknown};
use crate::Scope;
use crate::ptx::arithmetic::{reduction, type_size};
use crate::ptx::code::{Access, Action, Code, Mbarrier, Op, Register, Space, Special};
use crate::ptx::memory::{address, mbarrier};
use crate::ptx::read::{Number::Integer, Result, Symbol};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use rustc_hash::FxHashSet;

/// A load into a register of this name says that the program expects any bits at all. The library
/// makes such loads, and the manual describes them.
const FROZEN: &str = "%frozen";

impl<'a> Decoder<'a> {
    /// The space that an instruction names. Constants and an entry point's parameters have generic
    /// addresses, and a function's parameters are in its frame.
    pub(super) fn space(&self, mnemonic: Mnemonic<'_>, address: Option<&Operand<'a>>) -> Space {
        let named = match address {
            Some(Operand::Address(Some(name), _)) => self.lookup(name),
            _ => None,
        };
        let is_in_frame = matches!(named, Some(Name::Local(_)));
        let space = mnemonic.words().find_map(|word| match word {
            "global" | "const" => Some(Space::Global),
            "shared" | "shared::cta" => Some(Space::Shared),
            "shared::cluster" => Some(Space::Cluster),
            "local" => Some(Space::Local),
            "param" | "param::func" if is_in_frame || !self.function.is_entry => Some(Space::Local),
            _ => None,
        });
        // A variable's name in an instruction with no space stands for its generic address.
        space.unwrap_or(match named {
            Some(Name::Local(_)) => Space::Local,
            Some(Name::Symbol(Symbol::Shared(_))) => Space::Shared,
            _ => Space::Generic,
        })
    }

    pub(super) fn access(
        &mut self,
        mnemonic: Mnemonic<'_>,
        operands: &[Operand<'a>],
    ) -> Result<()> {
        let opcode = mnemonic.opcode();
        let (target, operands) = match (opcode, operands) {
            _ if mnemonic.has("async") || mnemonic.has("bulk") => return unknown(),
            ("st" | "red", _) => (None, operands),
            (_, [target, rest @ ..]) => (Some(target), rest),
            _ => return unknown(),
        };
        let [address, values @ ..] = operands else { return unknown() };
        let (action, inputs) = match opcode {
            "ld" | "ldu" => (Action::Load, 0),
            "st" => (Action::Store, 1),
            _ if mnemonic.has("cas") => (Action::CompareExchange, 2),
            _ if mnemonic.has("exch") => (Action::Swap, 1),
            _ => match [false, true].map(|is_global| reduction(mnemonic.0, is_global)) {
                [Some(shared), Some(global)] => {
                    let is_red = opcode == "red";
                    (Action::Update { steps: [shared, global], is_red, is_used: true }, 1)
                }
                _ => return unknown(),
            },
        };
        let Some(kind) = mnemonic.words().rfind(|word| type_size(word).is_some()) else {
            return unknown();
        };
        let lanes = mnemonic.pick(&[("v2", 2), ("v4", 4), ("v8", 8)]).unwrap_or(1);
        let bytes = lanes * type_size(kind).unwrap_or(0);
        let (size, count) = if kind == "b128" { (8, 2) } else { (bytes / lanes, lanes) };

        let (base, offset) = self.address(address)?;
        let mut sources = vec![base];
        // An operand after these is a cache policy.
        for value in values.iter().take(inputs) {
            sources.extend(self.sources(mnemonic, value)?);
        }
        let results = match target.map(|target| (self.halves(target), target.elements())) {
            Some((Some(halves), _)) => halves.map(|half| (half, 64)).into(),
            Some((None, elements)) => {
                elements.iter().map(|it| self.result(it)).collect::<Result<_>>()?
            }
            None => Vec::new(),
        };
        if bytes > 16
            || sources.len() != 1 + inputs * count
            || target.is_some() && results.len() != count
        {
            return unknown();
        }

        let is_volatile = mnemonic.has("volatile") || mnemonic.has("mmio");
        let strong = match (ordering(mnemonic), action) {
            _ if is_volatile => Some((Relaxed, Scope::System)),
            (None, Action::Load | Action::Store) => None,
            (order, _) => {
                Some((order.unwrap_or(Relaxed), scope(mnemonic).unwrap_or(Scope::Device)))
            }
        };
        let access = Access {
            action,
            space: self.space(mnemonic, Some(address)),
            offset,
            size: size as u8,
            count: count as u8,
            is_signed: kind.starts_with('s'),
            mask: mask(results.iter().map(|result| result.1).min().unwrap_or(64)),
            strong,
            is_volatile,
            freezes: matches!(target, Some(Operand::Name(FROZEN))),
            precedes_atomic: false,
        };
        let results: Vec<_> = results.iter().map(|result| result.0).collect();
        self.emit(Op::Access(Box::new(access)), &results, &sources);
        Ok(())
    }

    pub(super) fn mbarrier(
        &mut self,
        mnemonic: Mnemonic<'_>,
        operands: &[Operand<'a>],
    ) -> Result<()> {
        let operation = mnemonic.words().nth(1).unwrap_or_default();
        let (target, operands) = match operands {
            [target @ Operand::Name(_), rest @ ..] => (Some(self.result(target)?), rest),
            _ => (None, operands),
        };
        let [object, rest @ ..] = operands else { return unknown() };
        let given = rest.first().map(|operand| self.source(mnemonic, operand)).transpose()?;
        let (zero, one) = (self.constant(0), self.constant(1));
        let arrive = Action::Mbarrier(Mbarrier::Arrive { drops: operation == "arrive_drop" });
        let (action, sources) = match (operation, target, given) {
            ("pending_count", Some(target), _) => {
                let state = self.source(mnemonic, object)?;
                self.assign(target, &[state], bitwise(|state, _, _, _| mbarrier::pending(state)));
                return Ok(());
            }
            ("init", _, Some(count)) => {
                (Action::Store, vec![self.derive(&[count], |count, _, _, _| mbarrier::new(count))])
            }
            ("inval", ..) => (Action::Store, vec![zero]),
            ("arrive" | "arrive_drop", _, Some(bytes)) if mnemonic.has("expect_tx") => {
                (arrive, vec![one, bytes])
            }
            ("arrive" | "arrive_drop", ..) => (arrive, vec![given.unwrap_or(one), zero]),
            ("expect_tx", _, Some(bytes)) => (arrive, vec![zero, bytes]),
            ("complete_tx", _, Some(bytes)) => {
                (arrive, vec![zero, self.derive(&[bytes], |bytes, _, _, _| bytes.wrapping_neg())])
            }
            ("test_wait" | "try_wait", Some(_), Some(phase)) => {
                let shift = if mnemonic.has("parity") { 0 } else { mbarrier::PHASE };
                let phase = self.derive(&[phase], move |state, _, _, _| state >> shift);
                (Action::Mbarrier(Mbarrier::Test), vec![phase])
            }
            _ => return unknown(),
        };
        self.use_mbarrier(mnemonic, object, action, target.map(|target| target.0), &sources)
    }

    fn use_mbarrier(
        &mut self,
        mnemonic: Mnemonic<'_>,
        object: &Operand<'a>,
        action: Action,
        result: Option<Register>,
        sources: &[Register],
    ) -> Result<()> {
        let order = match action {
            Action::Mbarrier(Mbarrier::Test) => Some(Acquire),
            Action::Mbarrier(_) => Some(Release),
            _ => None,
        };
        let strong = order.map(|order| {
            (ordering(mnemonic).unwrap_or(order), scope(mnemonic).unwrap_or(Scope::Block))
        });
        let ((base, offset), space) = (self.address(object)?, self.space(mnemonic, Some(object)));
        let (size, count, mask) = (8, 1, u64::MAX);
        let (is_signed, is_volatile, freezes, precedes_atomic) = Default::default();
        let access = Access {
            action,
            space,
            offset,
            size,
            count,
            is_signed,
            mask,
            strong,
            is_volatile,
            freezes,
            precedes_atomic,
        };
        self.emit(Op::Access(Box::new(access)), result.as_slice(), &[&[base], sources].concat());
        Ok(())
    }

    pub(super) fn copy(&mut self, mnemonic: Mnemonic<'_>, operands: &[Operand<'a>]) -> Result<()> {
        let words: Vec<_> = mnemonic.words().skip(1).take(2).collect();
        match (&words[..], operands) {
            (["async", "commit_group"], []) => self.emit(Op::CommitCopies, &[], &[]),
            (["async", "wait_all"], []) => self.emit(Op::AwaitCopies(None), &[], &[]),
            (["async", "wait_group"], &[Operand::Number(Integer(groups))]) => {
                self.emit(Op::AwaitCopies(Some(groups as u32)), &[], &[]);
            }
            (["async", "mbarrier"], [object]) => {
                // The copies complete at once. Without `.noinc` the arrival is added to the count too.
                self.emit(Op::AwaitCopies(None), &[], &[]);
                let sources = [self.constant(mnemonic.has("noinc").into()), self.constant(0)];
                let arrive = Action::Mbarrier(Mbarrier::Arrive { drops: false });
                self.use_mbarrier(mnemonic, object, arrive, None, &sources)?;
            }
            (
                ["async", "ca" | "cg"],
                [to, from, Operand::Number(Integer(bytes @ (4 | 8 | 16))), rest @ ..],
            ) => {
                let (to, window) =
                    (self.source(mnemonic, to)?, self.special(Special::SharedWindow));
                let to =
                    self.derive(&[to, window], |to, window, _, _| address::from_shared(to, window));
                let (from, bytes) = (self.source(mnemonic, from)?, *bytes);
                let policies = usize::from(mnemonic.has("L2::cache_hint"));
                let read = match rest[..rest.len().saturating_sub(policies)].first() {
                    None => self.constant(bytes),
                    Some(Operand::Name(name)) if self.register(name)?.1 == 1 => {
                        let ignores = self.register(name)?.0;
                        self.derive(&[ignores], move |ignores, _, _, _| bytes * (1 - ignores))
                    }
                    Some(size) => self.source(mnemonic, size)?,
                };
                self.emit(Op::StartCopy { bytes: bytes as u8 }, &[], &[to, from, read]);
            }
            _ => return unknown(),
        }
        Ok(())
    }
}

/// Notes what can be told of each access from the rest of its function, which has this many
/// `registers`.
pub fn annotate(code: &mut Code, registers: u32) {
    let (mut is_read, mut updated) = (vec![false; registers as usize], FxHashSet::default());
    for instruction in &code.instructions {
        let (_, sources) = instruction.operands(code);
        sources.iter().for_each(|&source| is_read[source as usize] = true);
        if let Op::Access(access) = &instruction.op {
            if matches!(access.action, Action::Update { .. } | Action::CompareExchange) {
                updated.insert((sources[0], access.offset));
            }
        }
    }
    for instruction in &mut code.instructions {
        let Op::Access(access) = &mut instruction.op else { continue };
        let operands = &code.operands[instruction.first as usize..];
        let (results, sources) = operands.split_at(instruction.results.into());
        match &mut access.action {
            Action::Update { is_used, .. } => {
                *is_used = results.iter().any(|&it| is_read[it as usize])
            }
            Action::Load => access.precedes_atomic = updated.contains(&(sources[0], access.offset)),
            _ => {}
        }
    }
}
