//! Gives the kernels the files and variables that the script gave to the host's code.
//!
//! Cargo runs the script again for the GPU, so that it can set cfgs by target. That run may
//! generate other values than the host's did, such as a random seed. The host's then replace them.

use super::{digest, entries, package_folder, required, text};
use crate::output::FOLDER;
use anyhow::{Result, bail};
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};

/// Tells the kernels' build where the host's results are described.
pub const VARIABLE: &str = "DEVICE_ATOMIC_HOST_RESULTS";

/// What the host's run of the script produced.
pub struct Results {
    /// The file that describes them. It changes whenever they do.
    pub file: PathBuf,
    package: PathBuf,
    pub out_dir: PathBuf,
    variables: Vec<String>,
}

impl Results {
    /// Describes the results of this run.
    pub fn save(variables: &[String]) -> Result<Self> {
        let out_dir = PathBuf::from(required("OUT_DIR")?);
        let files = generated(&out_dir).into_iter();
        let contents: Vec<_> =
            files.map(|it| digest((fs::read(out_dir.join(&it)).ok(), it))).collect();
        let description = json!({
            "package": text(&package_folder()?)?,
            "out_dir": text(&out_dir)?,
            "variables": variables,
            "files": digest(contents),
        });
        let file = out_dir.join(FOLDER).join("results.json");
        super::write(&file, description.to_string())?;
        Self::load(&file)
    }

    pub fn load(file: &Path) -> Result<Self> {
        let description: Value = serde_json::from_str(&super::read(file)?)?;
        let path = |key: &str| PathBuf::from(description[key].as_str().unwrap_or_default());
        Ok(Self {
            file: file.into(),
            package: path("package"),
            out_dir: path("out_dir"),
            variables: super::strings(&description["variables"]).map(String::from).collect(),
        })
    }

    /// In the script's run for the GPU, replaces its results with the host's.
    pub fn adopt() -> Result<()> {
        let Some(file) = super::setting(VARIABLE) else { return Ok(()) };
        let host = Self::load(file.as_ref())?;
        // The script of a dependency that has kernels of its own comes here too.
        if host.package != package_folder()? {
            return Ok(());
        }
        super::watch(&host.file)?;
        let out_dir = PathBuf::from(required("OUT_DIR")?);
        for file in generated(&host.out_dir) {
            super::copy(&host.out_dir.join(&file), &out_dir.join(&file))?;
        }
        host.variables.iter().for_each(|variable| println!("cargo::rustc-env={variable}"));
        Ok(())
    }

    /// Fails if the script's run for the GPU, which Cargo's `message` describes, kept results that
    /// differ from the host's. That happens if it returned before it called `build`.
    pub fn ensure_adopted(&self, message: &Value) -> Result<()> {
        let out_dir = Path::new(message["out_dir"].as_str().unwrap_or_default());
        let differs = |file: &PathBuf| {
            let host = || fs::read(self.out_dir.join(file)).ok();
            fs::read(out_dir.join(file)).is_ok_and(|device| Some(device) != host())
        };
        let files = generated(&self.out_dir).into_iter().filter(differs);
        let mut differences = files.map(|file| format!("the file {}", file.display()));

        let device = message["env"].as_array().map_or(&[][..], Vec::as_slice);
        let host: std::collections::BTreeMap<_, _> =
            self.variables.iter().filter_map(|variable| variable.split_once('=')).collect();
        let differs = |(name, value): &(&str, &str)| {
            let last = device.iter().rfind(|pair| pair[0] == *name);
            let value = value.replace(&*self.out_dir.to_string_lossy(), &out_dir.to_string_lossy());
            last.is_some_and(|pair| pair[1] != value && pair[1] != host[name])
        };
        let variable = host.clone().into_iter().find(differs);
        match differences.next().or(variable.map(|(name, _)| format!("the variable {name}"))) {
            None => Ok(()),
            Some(difference) => bail!(
                "the build script made {difference} differently for the host and for the GPU. \
                 Call `build` for every target, and it gives the host's results to both"
            ),
        }
    }
}

/// The files that the user's script wrote in `out_dir`, relative to it.
fn generated(out_dir: &Path) -> Vec<PathBuf> {
    let (mut files, mut pending) = (Vec::new(), entries(out_dir));
    pending.retain(|entry| !entry.ends_with(FOLDER));
    while let Some(path) = pending.pop() {
        if path.is_file() {
            files.extend(path.strip_prefix(out_dir).map(PathBuf::from));
        } else if !path.is_symlink() {
            pending.extend(entries(&path));
        }
    }
    files
}
