//! The files and variables that host code gets.

use crate::architecture::{Architecture, Vendor};
use crate::script::{self, text};
use anyhow::{Result, ensure};
use std::cmp::Reverse;
use std::path::{Path, PathBuf};

/// Not PTX, so no driver loads it.
const SKIPPED: &str =
    "these kernels were skipped; build again without DEVICE_ATOMIC_SKIP_KERNELS and DOCS_RS";

pub struct Output<'a> {
    prefix: &'a str,
    folder: PathBuf,
}

impl<'a> Output<'a> {
    pub fn new(prefix: &'a str) -> Result<Self> {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        ensure!(
            !prefix.is_empty() && prefix.chars().all(is_plain),
            "the prefix {prefix:?} must be made of letters, digits and `_`"
        );
        println!("cargo::rustc-check-cfg=cfg(kernels_skipped)");
        Ok(Self { prefix, folder: Path::new(&script::required("OUT_DIR")?).join(prefix) })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Copies one architecture's kernels out of the shared folder.
    pub fn keep(&self, architecture: &Architecture, kernels: &Path) -> Result<()> {
        script::copy(kernels, &self.file(architecture))
    }

    /// Sets the variables, once every architecture has been kept.
    pub fn publish(&self, architectures: &[Architecture]) -> Result<()> {
        let (mut builds, mut code_objects) = (Vec::new(), String::new());
        for architecture in architectures {
            let (name, file) = (&architecture.name, self.file(architecture));
            match &architecture.vendor {
                Vendor::Nvidia { runs_on, .. } => builds.push((runs_on, file)),
                Vendor::Amd => {
                    code_objects += &format!("({name:?}, include_bytes!({:?})), ", text(&file)?)
                }
            }
        }
        // The newest and narrowest suits a GPU best.
        builds.sort_by_key(|(runs_on, _)| (Reverse(runs_on.start()), runs_on.end()));
        let mut rows = String::new();
        for (runs_on, file) in &builds {
            rows += &format!("({runs_on:?}, include_str!({:?})), ", text(file)?);
        }
        let names: Vec<_> = architectures.iter().map(|it| it.name.as_str()).collect();
        let otherwise = format!("this GPU cannot run kernels built for {}", names.join(", "));
        let oldest = builds.pop().map_or_else(|| self.note(&otherwise), |(_, file)| Ok(file))?;
        self.set_variables(&oldest, [&rows, &code_objects], &otherwise)
    }

    /// Sets the variables for a build with no kernels, so that the code which names them compiles.
    pub fn stand_in(&self) -> Result<()> {
        self.set_variables(&self.note(SKIPPED)?, ["", ""], SKIPPED)
    }

    /// A file that stands in for PTX, and says why there is none.
    fn note(&self, why: &str) -> Result<PathBuf> {
        let note = self.folder.join("skipped.txt");
        script::write(&note, why).map(|()| note)
    }

    fn file(&self, architecture: &Architecture) -> PathBuf {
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
        println!("cargo::rustc-env=DEVICE_ATOMIC_KERNELS={}", text(&lookup)?);
        Ok(())
    }
}
