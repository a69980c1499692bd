//! A PTX module, and the instructions in its text.

use anyhow::{Context, Result};
use device_atomic_sim::ptx;
use std::path::Path;
use std::sync::Arc;

pub struct Module(pub(super) Arc<ptx::Module>);

pub struct Function {
    pub name: String,
    pub mnemonics: Vec<Mnemonic>,
}

/// Such as `atom.acquire.gpu.global.add.u32`.
pub struct Mnemonic {
    pub text: String,
}

impl Module {
    pub fn read(file: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(file)?;
        Self::parse(&text).with_context(|| format!("cannot read {}", file.display()))
    }

    pub fn parse(text: &str) -> Result<Self> {
        Ok(Self(ptx::Module::parse(text)?.into()))
    }

    /// The function `name`, and then every function that it can call by name, at any depth.
    pub fn reached_from(&self, name: &str) -> Result<Vec<Function>> {
        let function = |(name, texts): (&str, Vec<String>)| {
            let mnemonics = texts.into_iter().map(|text| Mnemonic { text }).collect();
            Function { name: name.into(), mnemonics }
        };
        Ok(self.0.listing(name)?.into_iter().map(function).collect())
    }
}

impl Mnemonic {
    /// The first of `words` that is in it.
    pub fn find<'w>(&self, words: &[&'w str]) -> Option<&'w str> {
        words.iter().copied().find(|&word| self.has(word))
    }

    pub fn has(&self, word: &str) -> bool {
        self.text.split('.').any(|own| own == word)
    }

    pub fn is_fence(&self) -> bool {
        self.find(&["fence", "membar"]).is_some()
    }

    pub fn is_atomic(&self) -> bool {
        self.text.starts_with("atom.") || self.text.starts_with("red.")
    }

    /// Whether it is an access that PTX defines only on global and shared memory.
    pub fn is_strong(&self) -> bool {
        self.is_atomic() || self.find(&["volatile", "relaxed", "acquire", "release"]).is_some()
    }
}
