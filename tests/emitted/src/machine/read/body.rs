//! Reads a function's body. Each pair of braces is a scope for registers, variables and labels.

use super::Reader;
use super::declaration::Declaration;
use super::tokens::{Tokens, literal};
use crate::machine::code::{Function, Instruction, Operand, Slot, Special};
use crate::machine::mnemonic::Mnemonic;
use anyhow::{Context, Result, bail};
use std::collections::HashMap;
use std::iter;
use std::sync::Arc;

/// Reads up to the brace that ends the function.
pub fn read<'a>(
    reader: &mut Reader<'a>,
    tokens: &mut Tokens<'a>,
    parameters: &[Declaration<'a>],
    results: &[Declaration<'a>],
) -> Result<Function> {
    let (function, names, statements) = Default::default();
    let mut body = Body { reader, function, parents: vec![None], names, statements };
    body.function.parameters = parameters.iter().map(|each| body.slot(0, each)).collect();
    body.function.results = results.iter().map(|each| body.slot(0, each)).collect();
    // A jump can name a label that comes later, so all the names are gathered first.
    body.gather(tokens)?;
    for (scope, statement) in std::mem::take(&mut body.statements) {
        let instruction = body.instruction(scope, statement);
        body.function.code.push(instruction.with_context(|| statement.0.join(" "))?);
    }
    Ok(body.function)
}

enum Name<'a> {
    Operand(Operand),
    /// `%r<10>` declares `%r0` to `%r9`. This is the index of the first.
    Registers(usize),
    /// The labels of a `.branchtargets`.
    Targets(Tokens<'a>),
}

struct Body<'r, 'a> {
    reader: &'r mut Reader<'a>,
    function: Function,
    /// The scope that encloses each scope.
    parents: Vec<Option<usize>>,
    names: HashMap<(usize, &'a str), Name<'a>>,
    statements: Vec<(usize, Tokens<'a>)>,
}

impl<'a> Body<'_, 'a> {
    fn gather(&mut self, tokens: &mut Tokens<'a>) -> Result<()> {
        let mut scope = 0;
        loop {
            match *tokens.0 {
                ["{", ..] => {
                    tokens.take()?;
                    self.parents.push(Some(scope));
                    scope = self.parents.len() - 1;
                }
                ["}", ..] => {
                    tokens.take()?;
                    let Some(parent) = self.parents[scope] else { return Ok(()) };
                    scope = parent;
                }
                [label, ":", ..] => {
                    tokens.until(":")?;
                    let name = match tokens.skip(".branchtargets") {
                        true => Name::Targets(tokens.until(";")?),
                        false => Name::Operand(Operand::Constant(self.statements.len() as u128)),
                    };
                    self.names.insert((scope, label), name);
                }
                _ => self.statement(scope, tokens.until(";")?)?,
            }
        }
    }

    fn statement(&mut self, scope: usize, mut tokens: Tokens<'a>) -> Result<()> {
        match tokens.peek() {
            None | Some(".pragma" | ".callprototype") => {}
            Some(".reg") => {
                for item in tokens.0[2..].split(|&token| token == ",") {
                    let first = self.function.registers;
                    let (name, count) = match item {
                        [_, "<", count, ">"] => (Name::Registers(first), count.parse()?),
                        _ => (Name::Operand(Operand::Register(first)), 1),
                    };
                    self.names.insert((scope, item[0]), name);
                    self.function.registers += count;
                }
            }
            Some(".local" | ".param") => drop(self.slot(scope, &Declaration::parse(&mut tokens)?)),
            Some(".global" | ".const" | ".shared") => {
                let declaration = Declaration::parse(&mut tokens)?;
                let address = Operand::Constant(self.reader.variable(&declaration, tokens)?.into());
                self.names.insert((scope, declaration.name), Name::Operand(address));
            }
            _ => self.statements.push((scope, tokens)),
        }
        Ok(())
    }

    /// Gives a parameter or a local variable its bytes in the function's stack frame.
    fn slot(&mut self, scope: usize, declaration: &Declaration<'a>) -> Slot {
        let offset = self.function.frame_size.next_multiple_of(declaration.alignment);
        let slot = Slot { offset, size: declaration.size().unwrap_or(0) };
        self.function.frame_size = offset + slot.size;
        self.names.insert((scope, declaration.name), Name::Operand(Operand::Slot(slot)));
        slot
    }

    fn instruction(&mut self, scope: usize, mut tokens: Tokens<'a>) -> Result<Instruction> {
        let guard = tokens.skip("@").then(|| self.operand(scope, &mut tokens)).transpose()?;
        let text = tokens.take()?;
        let decoded = self.reader.mnemonics.entry(text);
        let mnemonic = decoded.or_insert_with(|| Arc::new(Mnemonic::decode(text))).clone();
        Ok(Instruction { guard, mnemonic, operands: self.list(scope, tokens)? })
    }

    fn list(&self, scope: usize, mut tokens: Tokens<'a>) -> Result<Vec<Operand>> {
        let mut operands = Vec::new();
        while tokens.peek().is_some() {
            if !operands.is_empty() {
                tokens.expect(",")?;
            }
            operands.push(self.operand(scope, &mut tokens)?);
        }
        Ok(operands)
    }

    fn operand(&self, scope: usize, tokens: &mut Tokens<'a>) -> Result<Operand> {
        let first = match tokens.take()? {
            "{" => Operand::List(self.list(scope, tokens.until("}")?)?),
            "(" => Operand::List(self.list(scope, tokens.until(")")?)?),
            "[" => self.operand(scope, &mut tokens.until("]")?)?,
            "!" => Operand::Not(self.operand(scope, tokens)?.into()),
            "-" => Operand::Constant(tokens.number()?.wrapping_neg()),
            "_" => Operand::List(Vec::new()),
            word => self.resolve(scope, word)?,
        };
        Ok(if tokens.skip("+") {
            Operand::Offset(first.into(), tokens.number()?)
        } else if tokens.skip("|") {
            Operand::WithPredicate([first, self.operand(scope, tokens)?].into())
        } else {
            first
        })
    }

    fn resolve(&self, scope: usize, word: &'a str) -> Result<Operand> {
        if let Some(value) = literal(word) {
            return Ok(Operand::Constant(value));
        }
        let stem = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
        for scope in iter::successors(Some(scope), |&scope| self.parents[scope]) {
            match self.names.get(&(scope, word)) {
                Some(Name::Operand(operand)) => return Ok(operand.clone()),
                Some(&Name::Targets(labels)) => return self.list(scope, labels).map(Operand::List),
                _ => {}
            }
            if let Some(Name::Registers(first)) = self.names.get(&(scope, stem)) {
                return Ok(Operand::Register(first + word[stem.len()..].parse::<usize>()?));
            }
        }
        match (self.reader.symbols.get(word), Special::named(word)) {
            (Some(&address), _) => Ok(Operand::Constant(address.into())),
            (_, Some(special)) => Ok(Operand::Special(special)),
            _ => bail!("`{word}` is not declared"),
        }
    }
}
