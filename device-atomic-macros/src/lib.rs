//! The `#[kernel]` attribute. Use it through the feature `kernel` of `device-atomic`, which
//! documents it.

mod builds;
mod expand;
mod freshness;
mod options;
mod signature;

use options::Options;
use proc_macro::TokenStream;
use signature::Kernel;
use syn::parse::Parser;

#[allow(missing_docs, reason = "device-atomic documents its re-export")]
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    let parsed = Options::parse.parse(options).and_then(|options| {
        let kernel: Kernel = syn::parse(function.clone())?;
        Ok((options, kernel))
    });
    match parsed {
        Ok((options, kernel)) => {
            let mut code = expand::kernel(&options, &kernel, function.into());
            if let Err(why) = freshness::check() {
                code.extend(syn::Error::new(kernel.name.span(), why).into_compile_error());
            }
            code.into()
        }
        // The function stays, so that its callers get no errors of their own.
        Err(error) => TokenStream::from_iter([error.into_compile_error().into(), function]),
    }
}
