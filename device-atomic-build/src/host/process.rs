//! The Cargo process that is building this package.
//!
//! Cargo does not tell a build script which project it builds, or with which flags. The operating
//! system does.

use crate::recheck::FROM_MACRO;
use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

/// Between Cargo and this process there may be rustc, its wrappers and a few shells.
const MAX_DEPTH: usize = 8;

pub struct Process {
    /// Without the program's name.
    pub arguments: Vec<OsString>,
    pub folder: PathBuf,
    pub variables: BTreeMap<String, String>,
}

/// The Cargo that started this process, or the rustc that this process works for.
pub static CARGO: LazyLock<Option<Process>> = LazyLock::new(|| {
    let mut system = System::new();
    let id = among_ancestors(&mut system).or_else(|| behind_compile_server(&mut system))?;
    let cargo = system.process(id)?;
    Some(Process {
        arguments: cargo.cmd().get(1..)?.to_vec(),
        folder: cargo.cwd()?.into(),
        variables: variables(cargo).map(|(name, value)| (name.into(), value.into())).collect(),
    })
});

fn among_ancestors(system: &mut System) -> Option<Pid> {
    let mut id = sysinfo::get_current_pid().ok()?;
    for _ in 0..MAX_DEPTH {
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, details());
        let process = system.process(id)?;
        if is_cargo(process) {
            return Some(id);
        }
        id = process.parent()?;
    }
    None
}

/// sccache runs rustc in a server, which is no descendant of Cargo. Its client is Cargo's child,
/// and has the `OUT_DIR` in which `#[kernel]` found this script's record.
fn behind_compile_server(system: &mut System) -> Option<Pid> {
    let record = PathBuf::from(env::var_os(FROM_MACRO)?);
    system.refresh_processes_specifics(ProcessesToUpdate::All, false, details());
    let is_client = |process: &&sysinfo::Process| {
        variables(process).any(|(name, value)| name == "OUT_DIR" && record.starts_with(value))
    };
    let mut parents = system.processes().values().filter(is_client).filter_map(|it| it.parent());
    parents.find(|&id| system.process(id).is_some_and(is_cargo))
}

fn details() -> ProcessRefreshKind {
    let (details, always) = (ProcessRefreshKind::nothing().without_tasks(), UpdateKind::Always);
    details.with_cmd(always).with_cwd(always).with_environ(always).with_exe(always)
}

/// Some distributions rename the program, as Nix does.
fn is_cargo(process: &sysinfo::Process) -> bool {
    Path::new(process.name()).file_stem().is_some_and(|name| name == "cargo")
        || env::var_os("CARGO").is_some_and(|cargo| process.exe() == Some(cargo.as_ref()))
}

fn variables(process: &sysinfo::Process) -> impl Iterator<Item = (&str, &str)> {
    process.environ().iter().filter_map(|variable| variable.to_str()?.split_once('='))
}
