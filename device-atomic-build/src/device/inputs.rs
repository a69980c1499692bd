//! The files and variables that the kernels were made from.
//!
//! rustc lists those of each crate in a dep-info file, which it writes beside the crate. Those of
//! a build script are its `rerun-if` lines, which Cargo shows under `-vv` when the script runs.

use crate::graph::Package;
use crate::host::manifests;
use crate::script::{self, digest, directive, strings};
use anyhow::Result;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

pub struct Inputs {
    /// The target folder of the kernels' build.
    target_dir: PathBuf,
    pub files: BTreeSet<PathBuf>,
    pub variables: BTreeSet<String>,
    /// The `rerun-if` lines that scripts have printed, by Cargo's label for the package.
    printed: BTreeMap<String, String>,
    /// The newest build script program of each package.
    programs: BTreeMap<Package, PathBuf>,
}

impl Inputs {
    pub fn new(target_dir: &Path) -> Self {
        let (files, variables, printed, programs) = Default::default();
        Self { target_dir: target_dir.into(), files, variables, printed, programs }
    }

    /// Takes a line such as `[name 1.0.0] cargo::rerun-if-changed=file`.
    pub fn add_line(&mut self, line: &str) {
        let Some((label, line)) = line.split_once("] ") else { return };
        if directive(line).is_some_and(|(key, _)| key.starts_with("rerun-if-")) {
            let printed = self.printed.entry(label.trim_start_matches('[').into()).or_default();
            *printed += &format!("{line}\n");
        }
    }

    /// Takes one of Cargo's JSON messages.
    pub fn add_message(&mut self, message: &Value) -> Result<()> {
        let package = message["package_id"].as_str().and_then(Package::parse);
        match (message["reason"].as_str(), package) {
            (Some("compiler-artifact"), Some(package)) => self.add_crate(package, message),
            (Some("build-script-executed"), Some(package)) => self.add_script(&package, message)?,
            _ => {}
        }
        Ok(())
    }

    fn add_crate(&mut self, package: Package, message: &Value) {
        let outputs: Vec<_> = strings(&message["filenames"]).map(Path::new).collect();
        let mut candidates: Vec<_> = outputs.iter().flat_map(|it| dep_info_beside(it)).collect();
        if let (true, Some(program)) =
            (message["target"]["kind"][0] == "custom-build", outputs.first())
        {
            // Cargo renames a script's program, but gives it a folder of its own.
            candidates = script::entries(program.parent().unwrap_or(program));
            candidates.retain(|file| file.extension().is_some_and(|end| end == "d"));
            self.programs.insert(package.clone(), program.into());
        }
        let texts: Vec<_> =
            candidates.iter().filter_map(|it| fs::read_to_string(it).ok()).collect();
        if texts.is_empty() {
            // Cargo takes a missing file to have changed, so the script will run on every build.
            self.files.insert("the inputs of the kernels are unknown".into());
        }
        for line in texts.iter().flat_map(|text| text.lines()) {
            if let Some(variable) = line.strip_prefix("# env-dep:") {
                self.variables.extend(variable.split('=').next().map(String::from));
            } else if let (Some(file), Some(folder)) = (source_file(line), package.folder()) {
                self.files.insert(folder.join(file));
            }
        }
        self.files.extend(package.folder().into_iter().flat_map(|folder| manifests(folder)));
    }

    fn add_script(&mut self, package: &Package, message: &Value) -> Result<()> {
        // A script that is up to date prints nothing, so its lines are kept from its last run.
        let program = self.programs.get(package).and_then(|it| it.metadata().ok()?.modified().ok());
        let kept = self.target_dir.join("watched").join(digest(message["out_dir"].as_str()));
        let version = format!("{}\n", digest(program));
        if let Some(lines) = self.printed.get(&format!("{} {}", package.name, package.version)) {
            script::write(&kept, format!("{version}{lines}"))?;
        }
        let lines = fs::read_to_string(kept).unwrap_or_default();
        for line in lines.lines() {
            match (directive(line), package.folder()) {
                (Some(("rerun-if-env-changed", name)), _) => {
                    self.variables.insert(name.into());
                }
                (Some((_, file)), Some(folder)) if lines.starts_with(&version) => {
                    self.files.insert(folder.join(file));
                }
                _ => {}
            }
        }
        // A script that watches nothing depends on its whole package.
        if let Some(folder) = package.folder().filter(|_| !lines.starts_with(&version)) {
            self.files.extend(script::package_sources(folder, &self.target_dir));
        }
        Ok(())
    }

    /// Makes Cargo run the script again when any of them changes. Files in `out_dir`, and in the
    /// kernels' target folder, are results of this build and not inputs.
    pub fn watch(&self, out_dir: &Path) -> Result<()> {
        self.variables.iter().for_each(|name| script::watch_variable(name));
        let is_input =
            |file: &&PathBuf| !file.starts_with(&self.target_dir) && !file.starts_with(out_dir);
        self.files.iter().filter(is_input).try_for_each(|file| script::watch(file))
    }
}

/// rustc writes `NAME.d` beside `libNAME.rmeta`, `libNAME.so` or `NAME.dll`.
fn dep_info_beside(output: &Path) -> Option<PathBuf> {
    let name = output.file_stem()?.to_str()?;
    let name = if output.extension()? == "dll" { name } else { name.strip_prefix("lib")? };
    Some(output.with_file_name(format!("{name}.d")))
}

/// A dep-info file has an empty rule for each source. It escapes spaces and nothing else.
fn source_file(line: &str) -> Option<String> {
    line.strip_suffix(':').filter(|_| !line.starts_with('#')).map(|path| path.replace("\\ ", " "))
}

#[cfg(test)]
mod tests {
    #[test]
    fn dep_info_keeps_spaces_and_windows_paths() {
        let text = "C:\\k.d: C:\\a\\ b\\é.rs\n\nC:\\a\\ b\\é.rs:\n# env-dep:A=b:\n";
        let files: Vec<_> = text.lines().filter_map(super::source_file).collect();
        assert_eq!(files, ["C:\\a b\\é.rs"]);
    }
}
