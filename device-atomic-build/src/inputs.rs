//! The files and variables that kernels were made from, by Cargo's and rustc's own records.

use crate::script;
use anyhow::{Context, Result};
use cargo_metadata::{Artifact, BuildScript, Message};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

pub struct Inputs {
    /// What is under this folder is the build's own output.
    target_dir: PathBuf,
    files: BTreeSet<PathBuf>,
    variables: BTreeSet<String>,
}

impl Inputs {
    pub fn new(target_dir: &Path) -> Self {
        Self { target_dir: target_dir.into(), files: BTreeSet::new(), variables: BTreeSet::new() }
    }

    /// Adds the inputs of the build that made `kernels`.
    pub fn add(&mut self, kernels: &Path, messages: &[Message]) -> Result<()> {
        // This lists the sources of all local packages, and the files that their scripts watch.
        let dep_info = kernels.with_extension("d");
        let rule = fs::read_to_string(&dep_info);
        let rule = rule.with_context(|| format!("cannot read {}", dep_info.display()))?;
        self.files.extend(prerequisites(&rule));

        let artifacts = messages.iter().filter_map(|message| match message {
            Message::CompilerArtifact(artifact) => Some(artifact),
            _ => None,
        });
        let local: Vec<_> =
            artifacts.filter(|it| it.package_id.repr.starts_with("path+")).collect();
        self.files.extend(local.iter().map(|artifact| artifact.manifest_path.clone().into()));
        self.add_variables_of_sources(&kernels.with_file_name("deps"), &local);
        for message in messages {
            if let Message::BuildScriptExecuted(script) = message {
                let package = local.iter().find(|it| it.package_id == script.package_id);
                self.add_script(script, package.and_then(|it| it.manifest_path.parent()));
            }
        }
        Ok(())
    }

    /// rustc lists what `env!` read in a dep-info file of its own, `CRATE-HASH.d`.
    fn add_variables_of_sources(&mut self, deps: &Path, crates: &[&Artifact]) {
        for file in entries(deps).filter(|file| file.extension().is_some_and(|end| end == "d")) {
            let name = file.file_name().and_then(|name| name.to_str()?.split('-').next());
            if crates.iter().any(|artifact| Some(&*artifact.target.name) == name) {
                let text = fs::read_to_string(file).unwrap_or_default();
                let reads = text.lines().filter_map(|line| line.strip_prefix("# env-dep:"));
                self.variables.extend(reads.flat_map(|it| it.split('=').next()).map(String::from));
            }
        }
    }

    /// Cargo keeps what a script printed beside its `OUT_DIR`.
    fn add_script(&mut self, script: &BuildScript, local_folder: Option<impl AsRef<Path>>) {
        let Ok(printed) = fs::read_to_string(script.out_dir.with_file_name("output")) else {
            return;
        };
        let directives = printed.lines().filter_map(|line| line.strip_prefix("cargo:"));
        let watches: Vec<_> = directives
            .filter_map(|line| line.trim_start_matches(':').strip_prefix("rerun-if-"))
            .collect();
        let variables = watches.iter().filter_map(|watch| watch.strip_prefix("env-changed="));
        self.variables.extend(variables.map(String::from));

        // A script that watches nothing depends on its whole package.
        if let Some(folder) = local_folder.filter(|_| watches.is_empty()) {
            let is_source =
                |entry: &PathBuf| !entry.ends_with(".git") && !self.target_dir.starts_with(entry);
            self.files.extend(entries(folder.as_ref()).filter(is_source));
        }
    }

    /// Has the script run again when any of them changes.
    pub fn watch(self) -> Result<()> {
        self.variables.iter().for_each(|name| println!("cargo::rerun-if-env-changed={name}"));
        let mut sources = self.files.iter().filter(|file| !file.starts_with(&self.target_dir));
        sources.try_for_each(|file| script::watch(file))
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Cargo's dep-info is one rule that escapes spaces and nothing else. Parsers of Make's syntax
/// misread its Windows paths.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let rule = rule.trim_end_matches('\n').replace("\\ ", "\0");
    rule.split(' ').skip(1).map(|path| path.replace('\0', " ").into()).collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    #[test]
    fn dep_info_keeps_spaces_and_windows_paths() {
        let paths = super::prerequisites("C:\\a\\ b\\k.ptx: C:\\a\\ b\\é.rs \\\\host\\c.rs\n");
        assert_eq!(paths, ["C:\\a b\\é.rs", "\\\\host\\c.rs"].map(Path::new));
    }
}
