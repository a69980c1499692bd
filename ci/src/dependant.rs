//! Building `ci/dependant`, to see what the library's build script finds.

use crate::{capture, root, shell};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use xshell::{Cmd, cmd};

/// The packages that a user's project depends on. Each comes after those that it needs.
pub const LIBRARIES: [&str; 4] =
    ["device-atomic-build", "device-atomic-macros", "device-atomic-sim", "device-atomic"];

/// Packages a crate as for a registry, and unpacks it as `folder`.
///
/// It gets no lock file, as making one would look for device-atomic-macros in the registry.
pub fn unpack(package: &str, folder: &Path) -> Result<()> {
    let sh = shell()?;
    sh.remove_path(folder)?;
    sh.create_dir(folder)?;
    let scratch = sh.create_temp_dir()?;
    let scratch = scratch.path();
    capture(cmd!(
        sh,
        "cargo package --package {package} --allow-dirty --no-verify --exclude-lockfile --target-dir {scratch}"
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
            text = text.replace("../..", "../device-atomic");
        }
        sh.write_file(dependant.join(file), text)?;
    }
    // The versions that the repository is tested with.
    sh.copy_file("Cargo.lock", &dependant)?;
    Ok(dependant)
}

/// What one build script left for its crate.
pub struct Script {
    /// The package's name.
    pub package: String,
    /// Its `OUT_DIR`.
    pub out_dir: PathBuf,
    /// The variables that it set with `rustc-env`.
    pub variables: Vec<(String, String)>,
}

/// Runs a Cargo command, and returns its build scripts' results and its log. A failure carries the
/// compiler's messages.
pub fn script_messages(cargo: Cmd) -> Result<(Vec<Script>, String)> {
    let output = cargo.arg("--message-format=json-render-diagnostics").ignore_status().output()?;
    let log = String::from_utf8_lossy(&output.stderr).into_owned();
    ensure!(output.status.success(), "{log}");
    let read = |message: Value| {
        let id = message["package_id"].as_str().context("a script has a package")?;
        Ok(Script {
            package: package_name(id).into(),
            out_dir: message["out_dir"].as_str().context("a script has a folder")?.into(),
            variables: serde_json::from_value(message["env"].clone())?,
        })
    };
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let scripts = messages.flatten().filter(|message| message["reason"] == "build-script-executed");
    Ok((scripts.map(read).collect::<Result<_>>()?, log))
}

/// A package's ID is `URL#NAME@VERSION`, or `URL#VERSION` if the URL ends with the name.
fn package_name(id: &str) -> &str {
    let (url, fragment) = id.rsplit_once('#').unwrap_or((id, ""));
    let folder = url.rsplit('/').next().unwrap_or(url);
    fragment.split_once('@').map_or(folder, |(name, _version)| name)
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
        let (scripts, log) = script_messages(cargo.arg("--verbose"))?;
        let (mut build, mut exported) = (None, BTreeMap::new());
        for Script { out_dir, variables, .. } in scripts {
            build = build.or(fs::read_to_string(out_dir.join("build_info.rs")).ok());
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
