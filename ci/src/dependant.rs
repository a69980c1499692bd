//! Building `ci/dependant`, to see what the library's build script finds.

use crate::{capture, root, shell};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use xshell::{Cmd, cmd};

/// Packages a crate as for a registry, and unpacks it as `folder`.
pub fn unpack(package: &str, folder: &Path) -> Result<()> {
    let sh = shell()?;
    sh.remove_path(folder)?;
    sh.create_dir(folder)?;
    let scratch = sh.create_temp_dir()?;
    let scratch = scratch.path();
    capture(cmd!(
        sh,
        "cargo package --package {package} --allow-dirty --no-verify --target-dir {scratch}"
    ))?;
    let files = sh.read_dir(scratch.join("package"))?;
    let archive = files.iter().find(|file| file.extension().is_some_and(|end| end == "crate"));
    let archive = archive.context("Cargo made no package")?;
    // `--touch`, or Cargo would take the files for those that it built last time.
    capture(cmd!(
        sh,
        "tar --extract --touch --strip-components=1 --file {archive} --directory {folder}"
    ))
    .map(drop)
}

/// Puts the files that users get in `folder/device-atomic`, with a crate that uses them beside it.
/// Returns that crate's folder.
pub fn copy_to(folder: &Path) -> Result<PathBuf> {
    let (sh, dependant) = (shell()?, folder.join("dependant"));
    unpack("device-atomic", &folder.join("device-atomic"))?;
    for file in ["Cargo.toml", "build.rs", "src/lib.rs", "src/main.rs"] {
        let mut text = sh.read_file(root().join("ci/dependant").join(file))?;
        if file == "Cargo.toml" {
            text = text.replace("../..", "../device-atomic") + "[workspace]\n";
        }
        sh.write_file(dependant.join(file), text)?;
    }
    // The versions that the repository is tested with.
    sh.copy_file("Cargo.lock", &dependant)?;
    Ok(dependant)
}

/// One line of the library's `BUILD.probes`.
#[derive(Debug, PartialEq, Eq)]
pub struct Probe {
    /// The compiler or pass.
    pub compiler: String,
    /// What it was asked.
    pub question: String,
    /// `Yes`, `No` or `Unknown`.
    pub answer: String,
}

/// What a successful build shows of the library's build script.
pub struct Probed {
    /// Cargo's own messages.
    pub log: String,
    /// The `DEP_DEVICE_ATOMIC_*` variables, by the rest of their names.
    pub exported: BTreeMap<String, String>,
    /// The Rust source of `BUILD`, which for a GPU cannot be run and printed.
    build: String,
}

impl Probed {
    /// Runs a Cargo command that builds the dependant. A failure carries the compiler's messages.
    pub fn by(cargo: Cmd) -> Result<Self> {
        let output = cargo
            .args(["--verbose", "--message-format=json-render-diagnostics"])
            .ignore_status()
            .output()?;
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        ensure!(output.status.success(), "{log}");
        let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
        let scripts =
            messages.flatten().filter(|message| message["reason"] == "build-script-executed");

        let (mut build, mut exported) = (None, BTreeMap::new());
        for script in scripts {
            let out_dir = Path::new(script["out_dir"].as_str().context("a script has a folder")?);
            build = build.or(fs::read_to_string(out_dir.join("build_info.rs")).ok());
            let variables: Vec<(String, String)> = serde_json::from_value(script["env"].clone())?;
            exported.extend(variables.into_iter().filter_map(|(name, value)| {
                Some((name.strip_prefix("DEP_DEVICE_ATOMIC_")?.to_owned(), value))
            }));
        }
        Ok(Self { log, exported, build: build.context("the build script wrote no `BUILD`")? })
    }

    /// A field of `BUILD` as it is spelled in Rust: `Backend::Ptx`, `Some(90)`, a string's text.
    pub fn field(&self, name: &str) -> &str {
        field(&self.build, name)
    }

    /// Every question and its answer.
    pub fn probes(&self) -> Vec<Probe> {
        let parse = |text| Probe {
            compiler: field(text, "compiler").into(),
            question: field(text, "question").into(),
            answer: field(text, "answer").trim_start_matches("Answer::").into(),
        };
        self.build.split("Probe {").skip(1).map(parse).collect()
    }

    /// One compiler's answers, in the order asked.
    pub fn answers(&self, compiler: &str) -> Vec<String> {
        self.probes()
            .into_iter()
            .filter(|probe| probe.compiler == compiler)
            .map(|probe| probe.answer)
            .collect()
    }

    /// The folder of the C++ header.
    pub fn include(&self) -> Result<&Path> {
        Ok(Path::new(self.exported.get("INCLUDE").context("the header was not exported")?))
    }
}

fn field<'a>(source: &'a str, name: &str) -> &'a str {
    let (_, rest) = source.split_once(&format!(" {name}: ")).unwrap_or_default();
    match rest.strip_prefix('"') {
        Some(text) => text.split('"').next(),
        None => rest.split([',', ' ']).next(),
    }
    .unwrap_or_default()
}
