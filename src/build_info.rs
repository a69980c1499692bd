//! What the build script found and chose.

use core::fmt;

/// What the build script found and chose for this target.
///
/// ```
/// use device_atomic::{BUILD, Backend};
///
/// println!("{BUILD}");
/// assert_ne!(BUILD.backend, Backend::Ptx);
/// ```
pub const BUILD: BuildInfo = include!(concat!(env!("OUT_DIR"), "/build_info.rs"));

/// The type of [`BUILD`]. It displays as a short report, which also lists what each compiler was found
/// to support. That text is for people to read, and may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BuildInfo {
    /// The backend in use.
    pub backend: Backend,
    /// Why it was chosen.
    pub reason: &'static str,
    /// The target triple.
    pub target: &'static str,
    /// On a GPU, the architecture: 90 for sm_90.
    pub sm: Option<u32>,
    /// On a GPU, the PTX version: 84 for 8.4.
    pub ptx: Option<u32>,
    probes: &'static [Probe],
}

/// How operations are carried out.
///
/// `--cfg device_atomic_backend="cas"` (or `intrinsic`, `ptx`) in a target's rustflags overrides
/// the choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// The host compiler's atomics, with a compare-exchange loop for what they lack.
    Intrinsic,
    /// Every operation built from the target's load and compare-exchange.
    Cas,
    /// Inline PTX, with a compare-exchange loop for what it lacks.
    Ptx,
    /// LLVM's scoped atomics for an AMD GPU. It is compiled only: no test has run it on a card.
    Amdgcn,
}

/// A question that a compiler was asked, by having it compile a small program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Probe {
    /// Which compiler, or which pass of it.
    compiler: &'static str,
    /// The question, for people to read.
    question: &'static str,
    /// What it answered.
    answer: Answer,
}

/// The outcome of a [`Probe`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(dead_code, reason = "a build may not have every answer")]
enum Answer {
    /// The compiler can do it.
    Yes,
    /// The compiler works, but cannot do this.
    No,
    /// The compiler could not be asked.
    Unknown,
}

impl fmt::Display for BuildInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "backend: {} ({})\ntarget: {}", self.backend, self.reason, self.target)?;
        if let (Some(sm), Some(ptx)) = (self.sm, self.ptx) {
            write!(f, ", sm_{sm}, PTX {}.{}", ptx / 10, ptx % 10)?;
        }
        self.probes.iter().try_for_each(|probe| write!(f, "\n{probe}"))?;
        if cfg!(device_atomic_no_core_ordering) {
            f.write_str(
                "\nwarning: `core::sync::atomic` loses orderings here; keep it out of your kernels",
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Intrinsic => "intrinsic",
            Self::Cas => "cas",
            Self::Ptx => "ptx",
            Self::Amdgcn => "amdgcn",
        })
    }
}

impl fmt::Display for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}: {}", self.compiler, self.question, self.answer)
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Yes => "yes",
            Self::No => "no",
            Self::Unknown => "could not ask",
        })
    }
}
