//! Checks the code that the library compiles to, with no GPU. `docs/testing.md` says how.
#![cfg(test)]

#[cfg(target_os = "linux")]
mod amd;
mod case;
mod errors;
mod fast_paths;
mod generic;
mod host;
mod machine;
mod matrix;
mod number;
mod scratch;
mod slices;
mod threads;
