//! The code that `#[kernel]` adds beside a function.
//!
//! For a kernel `double` that is an empty enum, also named `double`, which holds:
//!
//! - `__DECLARATION`, the kernel's identity, bounds and layouts;
//! - on a host, `launch` and `range`;
//! - on a GPU, the entry point.
//!
//! A module could not name the types that are local to the function's own scope, as an enum can.

use crate::builds;
use crate::options::Options;
use crate::signature::{Grid, Input, Kernel, Parameter};
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::Expr;
use syn::ext::IdentExt;

/// How many times the entry point halves each raw parameter. It is `DEPTH` in device-atomic.
const DEPTH: u32 = 3;

struct Expansion<'a> {
    options: &'a Options,
    kernel: &'a Kernel,
    library: TokenStream,
}

/// `function` is the kernel as the user wrote it.
pub fn kernel(options: &Options, kernel: &Kernel, function: TokenStream) -> TokenStream {
    let expansion = Expansion { options, kernel, library: options.library() };
    let Kernel { visibility, name, .. } = kernel;
    // Only in the entry point itself does LLVM know that a buffer is in global memory.
    let inline = (!kernel.has_inline).then(|| quote!(#[inline(always)]));
    let doc = format!("Launches the kernel `{}`.", name.unraw());
    let (declaration, host, entry) = (expansion.declaration(), expansion.host(), expansion.entry());
    quote! {
        #inline
        #function

        #[doc = #doc]
        #[allow(dead_code, non_camel_case_types)]
        #visibility enum #name {}

        #[allow(dead_code, deprecated)]
        impl #name { #declaration }
        #host
        #entry
    }
}

impl Expansion<'_> {
    /// A variable that clashes with none of the user's parameters, and does not hide the function.
    fn local(&self, name: &str) -> Ident {
        let suffix = if self.kernel.name.unraw() == name { "_" } else { "" };
        format_ident!("{name}{suffix}", span = Span::mixed_site())
    }

    /// The variable that holds the raw form of `parameter`.
    fn raw_name(&self, parameter: &Parameter) -> Ident {
        self.local(&format!("raw_{}", parameter.name.unraw()))
    }

    /// `<T as Parameter<Mode>>`. All of it is at the start of the user's type. If that is no
    /// parameter, most uses of it then give the same error, which rustc shows once.
    fn as_parameter(&self, parameter: &Parameter) -> TokenStream {
        let (library, Parameter { ty, span, .. }) = (&self.library, parameter);
        if let Some(grid) = parameter.grid {
            let path = match grid {
                Grid::Plain => quote!(launch::Grid),
                Grid::Scatter => quote!(scatter::GridScatter),
            };
            return locate(quote!(<#library::#path<'_> as #library::kernel::Parameter>), *span);
        }
        let mode = if parameter.is_reference { quote!(ByReference) } else { quote!(ByValue) };
        locate(quote!(<#ty as #library::kernel::Parameter<#library::kernel::#mode>>), *span)
    }

    /// The type that crosses to the device for `parameter`.
    fn raw(&self, parameter: &Parameter) -> TokenStream {
        let as_parameter = self.as_parameter(parameter);
        quote_spanned!(parameter.span=> #as_parameter::Raw)
    }

    fn declaration(&self) -> TokenStream {
        let Self { options, kernel, library } = self;
        let (name, digest) = (kernel.name.unraw().to_string(), kernel.digest);
        let block = options.block.as_ref().map(|block| match block {
            Expr::Array(axes) => {
                let given = axes.elems.iter().map(|size| quote!(#size));
                let sizes = given.chain([quote!(1), quote!(1)]).take(3);
                quote!(.block([#(#sizes),*]))
            }
            size => quote!(.block([#size, 1, 1])),
        });
        let max_threads = options.max_threads.as_ref().map(|count| quote!(.max_threads(#count)));
        // A scatter has a multiprocessor to itself, so it wants a large block and all the registers.
        // This size leaves 80 for each thread. With 1,024 threads it would spill them.
        let largest = (kernel.scatters() && block.is_none()).then(|| quote!(.max_threads(768)));
        let max_threads = max_threads.or(largest);
        let min_blocks = options.min_blocks.as_ref().map(|count| quote!(.min_blocks(#count)));
        let min_blocks = min_blocks.or_else(|| kernel.scatters().then(|| quote!(.min_blocks(1))));
        let parameters = kernel.parameters().map(|parameter| {
            let (name, raw) = (parameter.name.unraw().to_string(), self.raw(parameter));
            locate(quote!(#library::kernel::__Declared::new::<#raw>(#name)), parameter.span)
        });
        quote! {
            const __DECLARATION: #library::kernel::__Declaration = #library::kernel::__Declaration::new(
                ::core::concat!(::core::module_path!(), "::", #name),
                ::core::option_env!("CARGO_PKG_VERSION"),
                [::core::line!(), ::core::column!()],
                #digest,
                #library::kernel::__Bounds::NONE #block #max_threads #min_blocks,
                &[#(#parameters),*],
            );
        }
    }

    /// Statements that call the function, given the variable `item` and one for each raw parameter.
    fn call(&self) -> TokenStream {
        // With this span, a parameter of the same name does not hide the function.
        let (mut name, item) = (self.kernel.name.clone(), self.local("item"));
        name.set_span(name.span().resolved_at(Span::mixed_site()));
        let arguments = self.kernel.inputs.iter().map(|input| match input {
            Input::Item(span) => locate(quote!(#item), *span),
            Input::Parameter(parameter) => {
                let (as_parameter, raw) = (self.as_parameter(parameter), self.raw_name(parameter));
                let borrow = parameter.is_reference.then(|| quote!(&));
                quote_spanned!(parameter.span=> #borrow #as_parameter::receive(#raw, &#item))
            }
        });
        // `#[target_feature]`, or another macro, can make a function unsafe to call.
        let is_safe = (!self.kernel.is_unsafe).then(|| {
            let blanks = self.kernel.inputs.iter().map(|_| quote!(_));
            quote!(let _: fn(#(#blanks),*) = #name;)
        });
        quote!(#is_safe #name(#(#arguments),*))
    }

    fn host(&self) -> TokenStream {
        let Self { kernel, library, .. } = self;
        let Kernel { visibility, name, .. } = kernel;
        let [executor, shape, launch, item] =
            ["executor", "shape", "launch", "item"].map(|name| self.local(name));
        let taken = || kernel.parameters().filter(|parameter| parameter.grid.is_none());
        let names = taken().map(|parameter| &parameter.name);
        let is_cooperative = kernel.parameters().any(|parameter| parameter.grid.is_some());
        let scatters = kernel.scatters();
        let raws: Vec<_> = kernel.parameters().map(|parameter| self.raw_name(parameter)).collect();
        let arguments = taken().map(|parameter| {
            let as_parameter = self.as_parameter(parameter);
            quote_spanned!(parameter.span=> #as_parameter::Argument<'_>)
        });
        let sent = kernel.parameters().map(|parameter| {
            let as_parameter = self.as_parameter(parameter);
            let name = if parameter.grid.is_some() { &shape } else { &parameter.name };
            quote_spanned!(parameter.span=> #as_parameter::send(#name, &mut #launch))
        });
        let call = self.call();
        let safety = kernel.is_unsafe.then(|| {
            quote! {
                ///
                /// # Safety
                ///
                /// Every thread of the launch must meet the function's own conditions.
                #visibility unsafe
            }
        });
        let qualifiers = safety.unwrap_or_else(|| quote!(#visibility));
        let ptx_for = builds::ptx_for();
        let methods = quote! {
            /// Runs the kernel on `executor`, in every thread of `shape`.
            ///
            /// # Errors
            ///
            /// If the executor cannot run the kernel with this shape and these arguments. The launch
            /// may return before the kernel ends, and a panic then comes from the next call that waits.
            #qualifiers fn launch(
                #executor: &#library::Executor,
                #shape: impl ::core::convert::Into<#library::executor::Shape>,
                #(#names: #arguments),*
            ) -> ::core::result::Result<(), #library::executor::Error> {
                let #shape: #library::executor::Shape = #shape.into();
                #[allow(unused_mut)]
                let mut #launch = #library::executor::Launch::__new(#executor, Self::__kernel());
                #(
                    let #raws = #sent;
                    let #raws = #launch.__sent(#raws)?;
                )*
                unsafe { #launch.__run(#shape, &[#(&#raws),*], move |#item| { #call }) }
            }

            /// The blocks and threads that a launch of `shape` would have on `executor`.
            ///
            /// # Errors
            ///
            /// If the executor cannot run the kernel with this shape.
            #visibility fn range(
                #executor: &#library::Executor,
                #shape: impl ::core::convert::Into<#library::executor::Shape>,
            ) -> ::core::result::Result<#library::launch::NdRange, #library::executor::Error> {
                #library::executor::Launch::__new(#executor, Self::__kernel()).__range(#shape.into())
            }

            #[inline(never)]
            fn __kernel() -> &'static #library::executor::__Kernel {
                static KERNEL: #library::executor::__Kernel = #library::executor::__Kernel {
                    declaration: #name::__DECLARATION,
                    is_cooperative: #is_cooperative,
                    scatters: #scatters,
                    ptx_for: <#library::executor::__Kernel as #library::executor::__Builds<#name>>::ptx_for,
                };
                &KERNEL
            }
        };
        quote! {
            #library::__on_host! {
                #[allow(dead_code, deprecated, clippy::too_many_arguments)]
                impl #name { #methods }

                #[doc(hidden)]
                impl #library::executor::__Builds<#name> for #library::executor::__Kernel { #ptx_for }
            }
        }
    }

    fn entry(&self) -> TokenStream {
        let Self { options, kernel, library } = self;
        let name = &kernel.name;
        let mut pieces = Vec::new();
        let raws: Vec<_> = kernel
            .parameters()
            .map(|parameter| self.join(&self.raw(parameter), DEPTH, &mut pieces))
            .collect();
        let (item, call) = (self.local("item"), self.call());
        let names = kernel.parameters().map(|parameter| self.raw_name(parameter));
        let numbers = 0..6 + raws.len();
        let note = format!("// device-atomic kernel {{}}{}", " {}".repeat(numbers.len()));
        let export = options.name.as_ref().map(|name| quote!(as #name));
        quote! {
            #library::__entry! {
                #name #export (#(#pieces),*) {
                    let #item = #library::launch::Item::__in_block(#name::__DECLARATION.bounds.required_block());
                    #(let #names = #raws;)*
                    unsafe { #call }
                }
                #note #(#numbers)*
            }
        }
    }

    /// Adds the entry point's parameters for the raw type `ty` to `pieces`, and returns an
    /// expression that puts them together again.
    fn join(&self, ty: &TokenStream, depth: u32, pieces: &mut Vec<TokenStream>) -> TokenStream {
        let library = &self.library;
        if depth == 0 {
            let piece = self.local(&format!("piece_{}", pieces.len()));
            pieces.push(quote!(#piece: #ty));
            return quote!(#piece);
        }
        let raw = quote!(<#ty as #library::kernel::Raw>);
        let left = self.join(&quote!(#raw::__Left), depth - 1, pieces);
        let right = self.join(&quote!(#raw::__Right), depth - 1, pieces);
        quote!(#library::kernel::Raw::__join(#left, #right))
    }
}

/// `tokens`, with errors in them shown at `span`. Their names still mean what they did.
fn locate(tokens: TokenStream, span: Span) -> TokenStream {
    let moved = |mut token: TokenTree| {
        let span = token.span().located_at(span);
        if let TokenTree::Group(group) = &token {
            token = Group::new(group.delimiter(), locate(group.stream(), span)).into();
        }
        token.set_span(span);
        token
    };
    tokens.into_iter().map(moved).collect()
}
