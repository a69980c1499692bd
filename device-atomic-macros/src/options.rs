//! The options in `#[kernel(...)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::meta::ParseNestedMeta;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Error, Expr, LitStr, Path, Result};

#[derive(Default)]
pub struct Options {
    /// The size that every block must have, along x, y and z.
    pub block: Option<Expr>,
    pub max_threads: Option<Expr>,
    pub min_blocks: Option<Expr>,
    /// The name to export the entry point under.
    pub name: Option<LitStr>,
    /// The path of device-atomic.
    library: Option<Path>,
}

impl Options {
    pub fn parse(input: ParseStream) -> Result<Self> {
        let mut options = Self::default();
        syn::meta::parser(|option| options.add(&option)).parse2(input.parse()?)?;
        options.check().map(|()| options)
    }

    pub fn library(&self) -> TokenStream {
        self.library.as_ref().map_or_else(|| quote!(::device_atomic), |path| quote!(#path))
    }

    fn add(&mut self, option: &ParseNestedMeta) -> Result<()> {
        match option.path.get_ident().map(ToString::to_string).as_deref() {
            Some("block") => set(&mut self.block, option),
            Some("max_threads") => set(&mut self.max_threads, option),
            Some("min_blocks") => set(&mut self.min_blocks, option),
            Some("name") => set(&mut self.name, option),
            Some("crate") => set(&mut self.library, option),
            _ => Err(option.error(
                "the options of a kernel are `block`, `max_threads`, `min_blocks`, `name` and `crate`",
            )),
        }
    }

    fn check(&self) -> Result<()> {
        if let Some(Expr::Array(axes)) = &self.block {
            if !(1..=3).contains(&axes.elems.len()) {
                return Err(Error::new_spanned(axes, "a block has one, two or three axes"));
            }
        }
        match (&self.block, &self.max_threads, &self.min_blocks) {
            (Some(_), Some(threads), _) => {
                let why = "`block` already fixes the number of threads; remove `max_threads`";
                return Err(Error::new_spanned(threads, why));
            }
            (None, None, Some(blocks)) => {
                let why = "`min_blocks` needs the size of a block; add `block` or `max_threads`";
                return Err(Error::new_spanned(blocks, why));
            }
            _ => {}
        }
        match &self.name {
            Some(name) if !is_exportable(&name.value()) => Err(Error::new_spanned(
                name,
                "an exported name starts with an ASCII letter, and goes on with letters, digits and `_`",
            )),
            _ => Ok(()),
        }
    }
}

fn set<T: Parse>(slot: &mut Option<T>, option: &ParseNestedMeta) -> Result<()> {
    if slot.is_some() {
        return Err(option.error("this option is given twice; remove one"));
    }
    *slot = Some(option.value()?.parse()?);
    Ok(())
}

/// LLVM aborts on a name that PTX cannot spell.
fn is_exportable(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}
