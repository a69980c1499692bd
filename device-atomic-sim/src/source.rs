//! Places in the user's source, and the terms of its language.

use crate::Scope;
use core::panic::Location;

/// Where a thread takes a step. Only the front end's [`Sources`] know what the number means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site(pub u32);

/// Turns sites into places. It is asked only for a report.
pub trait Sources {
    /// The place in the user's own code.
    fn place(&self, site: Site) -> Place;

    /// The language that the kernel was written in.
    fn language(&self) -> Language;
}

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// The path, as the compiler wrote it.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, or 0 if it is not known.
    pub column: u32,
}

impl From<&Location<'_>> for Place {
    fn from(location: &Location<'_>) -> Self {
        Self { file: location.file().to_owned(), line: location.line(), column: location.column() }
    }
}

/// The language in whose terms a report gives its fix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// Rust, with `device-atomic`.
    Rust,
    /// CUDA C++.
    Cuda,
}

impl Language {
    /// One of two phrases.
    pub(crate) fn pick<T>(self, rust: T, cuda: T) -> T {
        if self == Self::Rust { rust } else { cuda }
    }

    pub(crate) fn barrier(self) -> &'static str {
        self.pick("a barrier", "`__syncthreads()`")
    }

    pub(crate) fn scope(self, scope: Scope) -> String {
        let name = format!("{scope:?}");
        let cuda = format!("{} scope", name.to_lowercase());
        self.pick(format!("`scope::{name}`"), cuda)
    }
}
