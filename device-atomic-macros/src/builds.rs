//! Finding the PTX that the package's build script made.

use proc_macro2::TokenStream;
use quote::quote;
use std::env;

/// The build script sets this to a file that defines `ptx_for`.
const LOOKUP: &str = "DEVICE_ATOMIC_KERNELS";

const NO_SCRIPT: &str = "its package builds no kernels; add a build.rs that calls \
    `device_atomic_build::Kernels::new().build()`, or use `Executor::cpu()`";

/// A function that gives the PTX that best suits a compute capability, or says why there is none.
pub fn ptx_for() -> TokenStream {
    let body = match env::var_os(LOOKUP) {
        Some(_) => quote! {
            mod builds {
                ::core::include!(::core::env!(#LOOKUP));
            }
            builds::ptx_for(_sm)
        },
        None => quote!(::core::result::Result::Err(#NO_SCRIPT)),
    };
    quote! {
        // Inlining would copy the PTX into each caller's crate.
        #[inline(never)]
        fn ptx_for(_sm: u32) -> ::core::result::Result<&'static str, &'static str> {
            #body
        }
    }
}
