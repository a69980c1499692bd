//! Reading a kernel's signature, and refusing one that no GPU could be launched with.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Attribute, Error, FnArg, GenericParam, Pat, Result, ReturnType, Safety};
use syn::{Signature, Type, Visibility};

const GENERIC: &str = "a kernel cannot be generic, as its GPU code is built before any launch; \
    keep this as a generic function, and call it from a plain `#[kernel]` for each instance";

const MUTABLE: &str = "every thread gets the same parameters, so none can be `&mut`; take \
    `Output<T>` for each thread's own share of a buffer, or `&[DeviceAtomic<T>]` to share it";

pub struct Kernel {
    pub visibility: Visibility,
    pub name: Ident,
    pub is_unsafe: bool,
    /// Whether the function has an `#[inline]` attribute of its own.
    pub has_inline: bool,
    pub inputs: Vec<Input>,
    /// A hash of the function's signature and body.
    pub digest: u64,
}

pub enum Input {
    /// The thread's `Item`, for which a launch takes nothing.
    Item(Span),
    Parameter(Parameter),
}

/// A parameter for which the host sends something.
pub struct Parameter {
    pub name: Ident,
    /// The type without its `&`, and with `'_` for each lifetime.
    pub ty: TokenStream,
    pub is_reference: bool,
    /// Set if it is the launch's own grid, for which a launch takes no argument.
    pub grid: Option<Grid>,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Grid {
    Plain,
    Scatter,
}

impl Kernel {
    /// In the order in which they are sent. A grid is last, since its memory depends on the buffers.
    pub fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        let all = self.inputs.iter().filter_map(|input| match input {
            Input::Item(_) => None,
            Input::Parameter(parameter) => Some(parameter),
        });
        all.clone().filter(|it| it.grid.is_none()).chain(all.filter(|it| it.grid.is_some()))
    }

    pub fn scatters(&self) -> bool {
        self.parameters().any(|parameter| parameter.grid == Some(Grid::Scatter))
    }
}

impl Parse for Kernel {
    fn parse(input: ParseStream) -> Result<Self> {
        let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
        if !input.peek(syn::Token![fn]) && input.fork().parse::<Signature>().is_err() {
            return Err(input.error("`#[kernel]` goes on a function"));
        }
        let digest = digest(0, input.fork().parse()?);
        let signature: Signature = input.parse()?;
        // The body is left to rustc, which gives better errors.
        input.parse::<TokenStream>()?;
        check(&signature)?;
        Ok(Self {
            visibility,
            is_unsafe: matches!(signature.safety, Safety::Unsafe(_)),
            has_inline: attributes.iter().any(|attribute| attribute.path().is_ident("inline")),
            inputs: signature.inputs.iter().enumerate().map(read_input).collect::<Result<_>>()?,
            name: signature.ident,
            digest,
        })
    }
}

/// Adds `tokens` to a hash. The GPU's code may come from another release of Rust, so this uses
/// neither the standard hasher nor the compiler's way of printing a whole stream.
fn digest(hash: u64, tokens: TokenStream) -> u64 {
    const FNV_PRIME: u64 = 0x100_0000_01b3;
    let add = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(FNV_PRIME);
    tokens.into_iter().fold(hash, |hash, token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
            digest(hash, group.stream())
        }
        TokenTree::Group(group) => add(digest(add(hash, b'('), group.stream()), b')'),
        token => token.to_string().bytes().fold(add(hash, b' '), add),
    })
}

fn check(signature: &Signature) -> Result<()> {
    let mut generics = signature.generics.params.iter();
    if let Some(generic) = generics.find(|it| !matches!(it, GenericParam::Lifetime(_))) {
        return Err(Error::new_spanned(generic, GENERIC));
    }
    if let Some(keyword) = signature.asyncness {
        return Err(Error::new_spanned(keyword, "a kernel cannot be `async`"));
    }
    match &signature.output {
        ReturnType::Default => Ok(()),
        ReturnType::Type(_, ty) => match bare(ty) {
            Type::Tuple(unit) if unit.elems.is_empty() => Ok(()),
            _ => Err(Error::new_spanned(
                ty,
                "a kernel returns nothing; write its result to an `Output<T>` or a `&DeviceAtomic<T>`",
            )),
        },
    }
}

fn read_input((position, input): (usize, &FnArg)) -> Result<Input> {
    let FnArg::Typed(input) = input else {
        return Err(Error::new_spanned(input, "a kernel is a free function, and has no `self`"));
    };
    if let Some(cfg) = input.attrs.iter().find(|attribute| attribute.path().is_ident("cfg")) {
        let why =
            "the host and the GPU must agree on a kernel's parameters, so none can have a `cfg`";
        return Err(Error::new_spanned(cfg, why));
    }
    let (ty, is_reference) = match bare(&input.ty) {
        Type::Path(ty) if ty.path.segments.last().is_some_and(|last| last.ident == "Item") => {
            return Ok(Input::Item(ty.span()));
        }
        Type::Reference(reference) if reference.mutability.is_some() => {
            return Err(Error::new_spanned(reference, MUTABLE));
        }
        Type::Reference(reference) => (&*reference.elem, true),
        ty => (ty, false),
    };
    check_tokens(input.ty.to_token_stream())?;
    let name = match &*input.pat {
        Pat::Ident(pattern) => pattern.ident.clone(),
        _ => format_ident!("argument_{position}", span = Span::mixed_site()),
    };
    let (span, ty) = (ty.span(), erase_lifetimes(ty.to_token_stream()));
    Ok(Input::Parameter(Parameter { name, ty, is_reference, grid: grid(&input.ty), span }))
}

/// A macro sees only names. A user's own `Grid` is told apart by a path such as `self::Grid`.
fn grid(ty: &Type) -> Option<Grid> {
    let Type::Path(ty) = bare(ty) else { return None };
    let mut names = ty.path.segments.iter().rev().map(|segment| &segment.ident);
    let (grid, home) = match names.next()? {
        name if name == "Grid" => (Grid::Plain, "launch"),
        name if name == "GridScatter" => (Grid::Scatter, "scatter"),
        _ => return None,
    };
    names.next().is_none_or(|module| module == home || module == "prelude").then_some(grid)
}

/// `ty` without parentheses, or the invisible group that a `macro_rules!` puts round it.
fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(group) => bare(&group.elem),
        _ => ty,
    }
}

/// Refuses `impl Trait` and `'static` anywhere in a type. rustc would too, but less clearly.
fn check_tokens(tokens: TokenStream) -> Result<()> {
    tokens.into_iter().try_for_each(|token| match token {
        TokenTree::Group(group) => check_tokens(group.stream()),
        TokenTree::Ident(word) if word == "impl" => Err(Error::new(word.span(), GENERIC)),
        TokenTree::Ident(word) if word == "static" => Err(Error::new(
            word.span(),
            "a kernel borrows a buffer only until it returns; remove `'static`",
        )),
        _ => Ok(()),
    })
}

/// The generated functions do not declare the kernel's lifetimes.
fn erase_lifetimes(tokens: TokenStream) -> TokenStream {
    let mut is_lifetime = false;
    let erase = |token: TokenTree| {
        let is_tick = matches!(&token, TokenTree::Punct(mark) if mark.as_char() == '\'');
        match (std::mem::replace(&mut is_lifetime, is_tick), token) {
            (true, token) => Ident::new("_", token.span()).into(),
            (false, TokenTree::Group(group)) => {
                let mut erased = Group::new(group.delimiter(), erase_lifetimes(group.stream()));
                erased.set_span(group.span());
                erased.into()
            }
            (false, token) => token,
        }
    };
    tokens.into_iter().map(erase).collect()
}
