//! Finding the PTX that the package's build script made.

use proc_macro2::TokenStream;
use quote::quote;
use std::env;

/// The build script sets this to a file that defines `ptx_for`.
const LOOKUP: &str = "DEVICE_ATOMIC_KERNELS";

const NO_SCRIPT: &str = "its package builds no kernels; add a build.rs that calls \
    `device_atomic_build::Kernels::new().build()`, or use `Executor::cpu()`";

/// An expression of type `fn(u32) -> Result<&'static str, &'static str>`. It gives the PTX that
/// best suits a compute capability, or says why there is none.
pub fn ptx_for() -> TokenStream {
    match env::var_os(LOOKUP) {
        Some(_) => quote!({
            mod builds {
                ::core::include!(::core::env!(#LOOKUP));
            }
            builds::ptx_for
        }),
        None => quote!(|_| ::core::result::Result::Err(#NO_SCRIPT)),
    }
}
