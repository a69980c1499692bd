//! The library to build, and its features.

use crate::options::Options;
use crate::script::{self, required};
use anyhow::{Context, Result};
use cargo_metadata::{DependencyKind, MetadataCommand};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub struct Package {
    pub name: String,
    pub version: String,
    pub folder: PathBuf,
    /// All that are on, `default` included.
    pub features: BTreeSet<String>,
}

impl Package {
    pub fn find(options: &Options) -> Result<Self> {
        // `CARGO_FEATURE_*` loses the spelling: `a-b` and `A_b` are one variable there.
        let features = required("CARGO_CFG_FEATURE")?;
        let features = features.split(',').filter(|name| !name.is_empty()).map(String::from);
        let own = Self {
            name: required("CARGO_PKG_NAME")?,
            version: required("CARGO_PKG_VERSION")?,
            folder: script::package_folder()?,
            features: features.collect(),
        };
        let mut package = match &options.kernel_crate {
            Some(folder) => own.kernel_crate(&own.folder.join(folder))?,
            None => own,
        };
        for name in &options.without_features {
            // The other features that `default` turned on are in the list by their own names.
            package.features.retain(|feature| feature != name && feature != "default");
        }
        Ok(package)
    }

    /// The package in `folder`, with the features that this one's build gives it.
    fn kernel_crate(&self, folder: &Path) -> Result<Self> {
        let (own, kernels) = (read(&self.folder)?, read(folder)?);
        script::watch(own.manifest_path.as_ref())?;
        let folder = kernels.manifest_path.parent().context("a manifest is in a folder")?;
        let mut declarations = own
            .dependencies
            .iter()
            .filter(|dependency| {
                dependency.kind == DependencyKind::Normal && dependency.name == *kernels.name
            })
            .peekable();

        let mut features = BTreeSet::new();
        if declarations.peek().is_none() {
            features.extend(self.features.iter().map(String::as_str));
            features.extend((!own.features.contains_key("default")).then_some("default"));
        }
        for declaration in declarations {
            features.extend(declaration.features.iter().map(String::as_str));
            features.extend(declaration.uses_default_features.then_some("default"));
            let key = declaration.rename.as_ref().unwrap_or(&declaration.name);
            let entries = self.features.iter().filter_map(|name| own.features.get(name)).flatten();
            features.extend(entries.filter_map(|entry| {
                let (dependency, feature) = entry.split_once('/')?;
                (dependency.trim_end_matches('?') == key).then_some(feature)
            }));
        }
        features.retain(|&name| kernels.features.contains_key(name));
        Ok(Self {
            name: kernels.name.to_string(),
            version: kernels.version.to_string(),
            folder: folder.into(),
            features: features.into_iter().map(String::from).collect(),
        })
    }
}

/// With `--no-deps`, Cargo resolves nothing and writes no lock file.
fn read(folder: &Path) -> Result<cargo_metadata::Package> {
    let missing = || format!("there is no package in {}", folder.display());
    let manifest = folder.join("Cargo.toml");
    let real = manifest.canonicalize().with_context(missing)?;
    let workspace = MetadataCommand::new().manifest_path(&manifest).no_deps().exec()?;
    let mut packages = workspace.packages.into_iter();
    packages
        .find(|package| package.manifest_path.canonicalize().is_ok_and(|path| path == real))
        .with_context(missing)
}
