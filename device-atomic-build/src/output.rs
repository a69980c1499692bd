//! The files and variables that host code gets.

use crate::architecture::{Architecture, Vendor};
use crate::options::Options;
use crate::script::{self, text};
use anyhow::{Result, ensure};
use std::cmp::Reverse;
use std::path::{Path, PathBuf};

/// The folder in `OUT_DIR` that holds all of our files.
pub const FOLDER: &str = "device-atomic-build";

/// Not PTX, so no driver loads it.
const SKIPPED: &str =
    "these kernels were skipped; build again without DEVICE_ATOMIC_SKIP_KERNELS and DOCS_RS";

pub struct Output<'a> {
    prefix: &'a str,
    folder: PathBuf,
    /// Whether the kernels are those of the script's own package, so that `#[kernel]` can use them.
    is_own: bool,
}

impl<'a> Output<'a> {
    pub fn new(options: &'a Options, out_dir: &Path) -> Result<Self> {
        let prefix = &options.prefix;
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        ensure!(
            !prefix.is_empty() && prefix.chars().all(is_plain),
            "the prefix {prefix:?} must be made of letters, digits and `_`"
        );
        let folder = out_dir.join(FOLDER).join("kernels").join(prefix);
        Ok(Self { prefix, folder, is_own: options.kernel_crate.is_none() })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Sets the variables, once every architecture has been built.
    pub fn publish(&self, architectures: &[Architecture]) -> Result<()> {
        let (mut builds, mut code_objects) = (Vec::new(), String::new());
        for architecture in architectures {
            let (name, file) = (&architecture.name, self.file(architecture));
            match &architecture.vendor {
                Vendor::Nvidia { runs_on, .. } => builds
                    .extend(runs_on.iter().map(|range| (runs_on[0].clone(), range, file.clone()))),
                Vendor::Amd => {
                    code_objects += &format!("({name:?}, include_bytes!({:?})), ", text(&file)?)
                }
            }
        }
        // The newest and narrowest suits a GPU best.
        builds.sort_by_key(|(first, range, _)| (Reverse(*first.start()), *range.end()));
        let mut rows = String::new();
        for (_, runs_on, file) in &builds {
            rows += &format!("({runs_on:?}, include_str!({:?})), ", text(file)?);
        }
        let names: Vec<_> = architectures.iter().map(|it| it.name.as_str()).collect();
        let otherwise = format!(
            "this GPU cannot run kernels built for {}; add its architecture with `Kernels::architectures` or DEVICE_ATOMIC_ARCHITECTURES",
            names.join(", ")
        );
        let oldest = builds.pop().map_or_else(|| self.note(&otherwise), |(.., file)| Ok(file))?;
        self.set_variables(&oldest, [&rows, &code_objects], &otherwise)
    }

    /// Sets the variables for a build with no kernels, so that the code which names them compiles.
    pub fn stand_in(&self) -> Result<()> {
        self.set_variables(&self.note(SKIPPED)?, ["", ""], SKIPPED)
    }

    /// A file that stands in for PTX, and says why there is none.
    fn note(&self, why: &str) -> Result<PathBuf> {
        let note = self.folder.join("skipped.txt");
        script::write(&note, why).map(|_| note)
    }

    /// Where the kernels for one architecture go.
    pub fn file(&self, architecture: &Architecture) -> PathBuf {
        self.folder.join(&architecture.name).with_extension(architecture.extension())
    }

    fn set_variables(
        &self,
        ptx: &Path,
        [rows, code_objects]: [&str; 2],
        otherwise: &str,
    ) -> Result<()> {
        let lookup = self.folder.join("lookup.rs");
        let source = format!(
            "/// The PTX that best suits a GPU. `sm` is 90 for compute capability 9.0.
///
/// # Errors
///
/// If the GPU can run none of the builds, or if the kernels were skipped.
#[allow(dead_code)]
#[inline(always)]
pub fn ptx_for(sm: u32) -> ::core::result::Result<&'static str, &'static str> {{
    const BUILDS: &[(::core::ops::RangeInclusive<u32>, &str)] = &[{rows}];
    BUILDS.iter().find(|build| build.0.contains(&sm)).map(|build| build.1).ok_or({otherwise:?})
}}

/// The code object for an AMD GPU. `name` is HIP's `gcnArchName`, such as `gfx942:xnack-`.
///
/// # Errors
///
/// If there is no build for the GPU, or if the kernels were skipped.
#[allow(dead_code)]
pub fn code_object_for(name: &str) -> ::core::result::Result<&'static [u8], &'static str> {{
    const BUILDS: &[(&str, &[u8])] = &[{code_objects}];
    let gpu = name.split(':').next();
    BUILDS.iter().find(|build| gpu == Some(build.0)).map(|build| build.1).ok_or({otherwise:?})
}}
"
        );
        script::write(&lookup, source)?;
        println!("cargo::rustc-env={}_PTX={}", self.prefix, text(ptx)?);
        println!("cargo::rustc-env={}_LOOKUP={}", self.prefix, text(&lookup)?);
        if self.is_own {
            println!("cargo::rustc-env=DEVICE_ATOMIC_KERNELS={}", text(&lookup)?);
        }
        Ok(())
    }
}
