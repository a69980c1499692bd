//! An instruction's operands, and the registers that they become.

use super::{Decoder, Mnemonic, Name};
use crate::ptx::arithmetic::{float_literal, type_size};
use crate::ptx::code::{FRAME, MODULE, Op, Register, Special};
use crate::ptx::memory::FUNCTIONS;
use crate::ptx::read::{Number, Result, Symbol, Tokens};

/// The most operands in a list.
const MAX_LIST: usize = 1024;

/// An operand as it is written.
#[derive(Clone)]
pub enum Operand<'a> {
    Name(&'a str),
    Number(Number),
    /// `!p`
    Not(&'a str),
    /// `d|p`
    Pair(&'a str, &'a str),
    /// `[a+8]` or `a+8`. `[8]` has no name.
    Address(Option<&'a str>, u64),
    /// `{a, b}` or `(a, b)`
    List(Vec<Self>),
}

impl<'a> Operand<'a> {
    /// Reads the operands of an instruction.
    pub fn list(tokens: &mut Tokens<'a>) -> Result<Vec<Self>> {
        Self::until(tokens, ";")
    }

    fn until(tokens: &mut Tokens<'a>, end: &str) -> Result<Vec<Self>> {
        let mut operands = Vec::new();
        while !tokens.eat(end) {
            operands.push(match tokens.peek() {
                "{" if end == ";" => {
                    tokens.take().and_then(|_| Self::until(tokens, "}")).map(Self::List)
                }
                "(" if end == ";" => {
                    tokens.take().and_then(|_| Self::until(tokens, ")")).map(Self::List)
                }
                _ => Self::single(tokens),
            }?);
            if operands.len() > MAX_LIST {
                return Err("it has too many operands".into());
            }
            if tokens.peek() != end {
                tokens.expect(",")?;
            }
        }
        Ok(operands)
    }

    fn single(tokens: &mut Tokens<'a>) -> Result<Self> {
        if tokens.is_at_number() {
            return tokens.number().map(Self::Number);
        }
        Ok(match tokens.take()? {
            "!" => Self::Not(tokens.take()?),
            "[" => {
                let (name, start) = match tokens.is_at_number() {
                    true => (None, tokens.integer()?),
                    false => (Some(tokens.take()?), 0),
                };
                let offset = tokens.addend()?.wrapping_add(start);
                tokens.expect("]")?;
                Self::Address(name, offset)
            }
            name if tokens.eat("|") => Self::Pair(name, tokens.take()?),
            name if tokens.peek() == "+" => Self::Address(Some(name), tokens.addend()?),
            name => Self::Name(name),
        })
    }

    /// The members of a list, or else the operand itself.
    pub fn elements(&self) -> &[Self] {
        match self {
            Self::List(elements) => elements,
            _ => core::slice::from_ref(self),
        }
    }
}

/// The bits of a register that is this wide.
pub fn mask(bits: u32) -> u64 {
    u64::MAX >> (64 - bits.clamp(1, 64))
}

impl<'a> Decoder<'a> {
    pub(super) fn lookup(&self, name: &str) -> Option<Name> {
        let family = name.trim_end_matches(|last: char| last.is_ascii_digit());
        let number: Option<u32> = name[family.len()..].parse().ok();
        let local = self.scopes.iter().rev().find_map(|scope| {
            let member =
                scope.families.get(family).zip(number).filter(|&(it, number)| number < it.1);
            let member = member.map(|(&(first, _, bits), number)| {
                Name::Register(first + number * bits.div_ceil(64), bits)
            });
            member.or_else(|| scope.names.get(name).cloned())
        });
        local.or_else(|| self.module.symbols.get(name).copied().map(Name::Symbol))
    }

    /// A declared register, and its width.
    pub(super) fn register(&self, name: &str) -> Result<(Register, u32)> {
        match self.lookup(name) {
            Some(Name::Register(register, bits)) => Ok((register, bits)),
            _ => Err(format!("`{name}` is not a register")),
        }
    }

    pub(super) fn temporary(&mut self) -> Register {
        self.registers += 1;
        self.registers - 1
    }

    pub(super) fn constant(&mut self, value: u64) -> Register {
        *self.constants.entry(value).or_insert_with(|| {
            self.registers += 1;
            self.registers - 1
        })
    }

    pub(super) fn special(&mut self, special: Special) -> Register {
        let result = self.temporary();
        self.emit(Op::Special(special), &[result], &[]);
        result
    }

    /// The register that an operand names as a result, and its width.
    pub(super) fn result(&mut self, operand: &Operand<'a>) -> Result<(Register, u32)> {
        match operand {
            Operand::Name("_") => Ok((self.temporary(), 64)),
            Operand::Name(name) => self.register(name),
            _ => Err("a result must be a register".into()),
        }
    }

    /// The results `d|p`. A predicate that is left out goes to a register of its own.
    pub(super) fn results(&mut self, operand: &Operand<'a>) -> Result<[(Register, u32); 2]> {
        let (value, predicate) = match *operand {
            Operand::Pair(value, predicate) => (&Operand::Name(value), predicate),
            _ => (operand, "_"),
        };
        Ok([self.result(value)?, self.result(&Operand::Name(predicate))?])
    }

    /// A register that holds the value of an operand.
    pub(super) fn source(
        &mut self,
        mnemonic: Mnemonic<'_>,
        operand: &Operand<'a>,
    ) -> Result<Register> {
        match *operand {
            Operand::Number(number) => Ok(self.constant(literal(mnemonic, number))),
            Operand::Not(name) => {
                let predicate = self.register(name)?.0;
                Ok(self.derive(&[predicate], |predicate, _, _, _| predicate ^ 1))
            }
            Operand::Name(_) | Operand::Address(..) => {
                let (base, offset) = self.address(operand)?;
                let offset = (offset != 0).then(|| self.constant(offset));
                Ok(offset
                    .map_or(base, |it| self.derive(&[base, it], |a, b, _, _| a.wrapping_add(b))))
            }
            _ => Err("an operand has the wrong form".into()),
        }
    }

    /// A register and a number, whose sum is the address or the value that `operand` names.
    pub(super) fn address(&mut self, operand: &Operand<'a>) -> Result<(Register, u64)> {
        let (name, offset) = match *operand {
            Operand::Name(name) => (name, 0),
            Operand::Address(Some(name), offset) => (name, offset),
            Operand::Address(None, address) => return Ok((self.constant(address), 0)),
            _ => return Err("an address has the wrong form".into()),
        };
        let meaning = self.lookup(name);
        if let Some(Name::Symbol(symbol)) = meaning {
            self.code.references.push(symbol);
        }
        let known = match meaning {
            Some(Name::Register(register, _)) => return Ok((register, offset)),
            Some(Name::Local(bytes)) => {
                return Ok((FRAME, offset.wrapping_add(bytes.start as u64)));
            }
            Some(Name::Symbol(Symbol::Variable(index))) => {
                return Ok((MODULE, offset.wrapping_add(self.module.variables[index].offset)));
            }
            Some(Name::Parameter(address)) => address,
            Some(Name::Symbol(Symbol::Shared(index))) => {
                self.module.shared.variables[index].address.into()
            }
            Some(Name::Symbol(Symbol::Function(index))) => FUNCTIONS + index as u64,
            Some(Name::Targets(_)) | None => {
                let special =
                    Special::named(name).ok_or_else(|| format!("`{name}` is not known"))?;
                return Ok((self.special(special), offset));
            }
        };
        Ok((self.constant(known.wrapping_add(offset)), 0))
    }

    /// The registers of a vector, or the two halves of a 128-bit register.
    pub(super) fn sources(
        &mut self,
        mnemonic: Mnemonic<'_>,
        operand: &Operand<'a>,
    ) -> Result<Vec<Register>> {
        match self.halves(operand) {
            Some(halves) => Ok(halves.into()),
            None => operand.elements().iter().map(|it| self.source(mnemonic, it)).collect(),
        }
    }

    pub(super) fn halves(&self, operand: &Operand<'a>) -> Option<[Register; 2]> {
        let Operand::Name(name) = operand else { return None };
        let (low, bits) = self.register(name).ok()?;
        (bits == 128).then_some([low, low + 1])
    }
}

/// The bits of a literal, in the type of the instruction's sources.
fn literal(mnemonic: Mnemonic<'_>, number: Number) -> u64 {
    let kind = mnemonic.words().rfind(|word| type_size(word).is_some()).unwrap_or_default();
    match number {
        Number::Integer(value) => value,
        Number::Single(bits) if kind == "f64" => f64::from(f32::from_bits(bits)).to_bits(),
        Number::Single(bits) => bits.into(),
        Number::Double(value) if kind.ends_with("64") => value.to_bits(),
        Number::Double(value) => float_literal(mnemonic.0, value),
    }
}
