//! Reads the PTX that LLVM and nvcc print, and resolves every name in it.

mod body;
mod declaration;
mod tokens;

use super::code::{Function, Module};
use super::memory::{Allocation, Memory, UNDEFINED};
use super::mnemonic::Mnemonic;
use anyhow::{Context, Result, bail};
use declaration::Declaration;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use tokens::Tokens;

impl Module {
    pub fn read(file: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(file)?;
        Self::parse(&text).with_context(|| format!("cannot read {}", file.display()))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let all = tokens::split(text);
        let (mut tokens, mut reader) = (Tokens(&all), Reader::default());
        reader.module.shared.push(Allocation::default());
        while let Some(token) = tokens.peek() {
            match token {
                ".version" | ".target" | ".address_size" => tokens.0 = &tokens.0[2..],
                ".visible" | ".extern" | ".weak" | ";" => tokens.0 = &tokens.0[1..],
                ".entry" | ".func" => reader.function(&mut tokens)?,
                _ => {
                    let declaration = Declaration::parse(&mut tokens)?;
                    let address = reader.variable(&declaration, tokens.until(";")?)?;
                    reader.symbols.insert(declaration.name, address);
                }
            }
        }
        Ok(reader.module)
    }
}

#[derive(Default)]
struct Reader<'a> {
    module: Module,
    /// The address of each variable, within its space, and the index of each function.
    symbols: HashMap<&'a str, u64>,
    mnemonics: HashMap<&'a str, Arc<Mnemonic>>,
}

impl<'a> Reader<'a> {
    /// Reads a function's prototype, and its body if it has one.
    fn function(&mut self, tokens: &mut Tokens<'a>) -> Result<()> {
        tokens.take()?;
        let results = Declaration::parse_list(tokens)?;
        let name = tokens.take()?;
        let parameters = Declaration::parse_list(tokens)?;
        let functions = &mut self.module.functions;
        let index = *self.symbols.entry(name).or_insert_with(|| {
            functions.push(Function { name: name.into(), ..Function::default() });
            functions.len() as u64 - 1
        }) as usize;
        self.module.indices.insert(name.into(), index);
        loop {
            match tokens.take()? {
                ";" => return Ok(()),
                "{" => break,
                // A directive such as `.noreturn` or `.maxntid 256, 1, 1`.
                _ => {}
            }
        }
        let function = body::read(self, tokens, &parameters, &results);
        self.module.functions[index] =
            Function { name: name.into(), ..function.with_context(|| format!("in `{name}`"))? };
        Ok(())
    }

    /// Makes a variable in global or shared memory, and returns its address there.
    fn variable(&mut self, declaration: &Declaration, initializer: Tokens) -> Result<u64> {
        let Declaration { space, alignment, .. } = *declaration;
        let arena = match space {
            ".global" | ".const" => {
                let bytes = self.initial_bytes(declaration, initializer)?;
                return Ok(self.module.global.push(Allocation { alignment, bytes }));
            }
            ".shared" => &mut self.module.shared,
            _ => bail!("the machine has no `{space}` variables"),
        };
        Ok(match declaration.size() {
            Some(size) => arena.push(Allocation { alignment, bytes: vec![UNDEFINED as u8; size] }),
            // Every array with no size is the dynamic shared memory.
            None => arena.align_first(alignment),
        })
    }

    fn initial_bytes(&self, declaration: &Declaration, initializer: Tokens) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for element in initializer.0.split(|token| matches!(*token, "=" | "{" | "," | "}")) {
            if !element.is_empty() {
                bytes.extend(&self.constant(element)?.to_le_bytes()[..declaration.element]);
            }
        }
        bytes.resize(declaration.size().unwrap_or(bytes.len()), 0);
        Ok(bytes)
    }

    fn constant(&self, tokens: &[&str]) -> Result<u128> {
        const { assert!(Memory::Global.base() == 0) };
        Ok(match tokens {
            ["generic", "(", name, ")"] | [name] if self.symbols.contains_key(name) => {
                self.symbols[name].into()
            }
            [mask, "(", address @ .., ")"] => {
                let mask = self.constant(&[mask])?;
                (self.constant(address)? & mask) >> mask.trailing_zeros()
            }
            [address @ .., "+", offset] => self.constant(address)? + self.constant(&[offset])?,
            _ => Tokens(tokens).number()?,
        })
    }
}
